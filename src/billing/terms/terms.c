#include "billing/terms/terms.h"

#include "billing/terms/terms.sql.h"

struct billing_month month_load(struct store *store, int64_t number)
{
    struct db *db = &store->db;
    sqlite3_stmt *row = db_query(db, sql_closed_month, "i", number);
    if (!db_next(db, row))
        return (struct billing_month){
            .number = number,
            .window = {known_or(db_run(db, sql_end_of_closed, "i", number - 1), month_start(number)),
                       known_or(db_run(db, sql_start_of_closed, "i", number + 1), month_start(number + 1))}};
    struct billing_month month = {.number = number,
                                  .window = {db_integer(row, 0), db_integer(row, 1)},
                                  .is_closed = true,
                                  .timezone = symbol_of(db_bytes(row, 2)),
                                  .fingerprint = db_integer(row, 3),
                                  .is_detached = db_integer(row, 4),
                                  .closing = db_integer(row, 5),
                                  .last_count = db_integer(row, 6),
                                  .last_posting = db_integer(row, 7),
                                  .waives_unknown = db_integer(row, 8)};
    sqlite3_reset(row);
    return month;
}

int64_t first_open_month_after(struct store *store, int64_t number)
{
    while (known(db_run(&store->db, sql_start_of_closed, "i", ++number)))
        continue;
    return number;
}

static void add_card(struct terms *terms, struct store *store, int64_t edition, int64_t posted_at,
                     const struct zone *zone)
{
    struct dated_card *added = ARRAY_PUSH(terms->cards);
    *added = (struct dated_card){.edition = edition, .posted_at = posted_at};
    card_load(&added->card, store, edition, zone);
}

void terms_of_today(struct terms *terms, struct store *store)
{
    *terms = (struct terms){.map_edition = edition_in_force(store, &center_map_kind),
                            .charge = symbol_of(slice_of(store_setting(store, "charge", "sum"))),
                            .refund_states = symbol_of(slice_of(store_setting(store, "refund-states", "none")))};
    add_card(terms, store, edition_in_force(store, &card_kind), UNKNOWN, NULL);
    center_map_load(&terms->map, store, terms->map_edition, NULL);
}

/* The dates of a closed month's cards and maps stay in the zone in which it was closed. */
static void load_terms(struct terms *terms, struct store *store, const struct billing_month *month, int64_t posting,
                       bool adds_todays_card)
{
    const char *zone_name = symbol_text(month->timezone);
    struct zone *zone = strcmp(zone_name, zone_in_use()) == 0 ? NULL : zone_load(zone_name);
    *terms = (struct terms){0};
    for (sqlite3_stmt *row = db_query(&store->db, sql_terms, "ii", month->number, posting); db_next(&store->db, row);) {
        if (!terms->cards.count) {
            terms->map_edition = db_integer(row, 2);
            terms->charge = symbol_of(db_bytes(row, 3));
            terms->refund_states = symbol_of(db_bytes(row, 4));
        }
        add_card(terms, store, db_integer(row, 0), db_integer(row, 1), zone);
    }
    if (adds_todays_card)
        add_card(terms, store, edition_in_force(store, &card_kind), clock_now(), zone);
    center_map_load(&terms->map, store, terms->map_edition, zone);
    free(zone);
}

void terms_of_posting(struct terms *terms, struct store *store, const struct billing_month *month, int64_t posting)
{
    load_terms(terms, store, month, posting, false);
}

void terms_of_recount(struct terms *terms, struct store *store, const struct billing_month *month)
{
    load_terms(terms, store, month, month->last_posting, true);
}

void terms_add_changes(const struct terms *terms, struct times *changes)
{
    for (size_t i = 0; i < terms->cards.count; i++)
        card_add_changes(&terms->cards.items[i].card, changes);
    center_map_add_changes(&terms->map, changes);
}

void terms_release(struct terms *terms)
{
    for (size_t i = 0; i < terms->cards.count; i++)
        card_release(&terms->cards.items[i].card);
    free(terms->cards.items);
    center_map_release(&terms->map);
}
