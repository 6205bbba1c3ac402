/* Finds the rows of a rate card that never apply, such as one with a misspelled partition. */
#include "billing/pricing/billable_usage.h"
#include "billing/terms/unused_rates.sql.h"
#include "usage/aggregate.h"

static const char *const selector_names[SELECTOR_COUNT] = {"account", "QOS", "GPU type", "partition", "cluster"};

struct rate_use {
    struct card card;
    int64_t time;          /* of the usage that is being visited */
    bool *is_used;         /* for each row */
    struct map seen_names; /* a set of pairs: a selector, and a name that some run has for it, in lower case */
};

static void mark_used_rates(void *context, const struct billable_usage *sum)
{
    struct rate_use *use = context;
    struct gpu_share gpus[MAX_PORTIONS];
    for (size_t type = gpu_mix_shares(sum->names[BY_GPU_MIX], gpus); type--;) {
        struct term_key key = rate_key_of(sum->names, 0, gpus[type].type);
        for (uint32_t i = 0; i < SELECTOR_COUNT; i++)
            map_put(&use->seen_names, (uint32_t[]){i, symbol_in_lower_case(symbol_slice(key.names[i]))});
        for (size_t i = 0; i < use->card.priced.count; i++) {
            key.names[RATE_RESOURCE] = *(symbol *)map_at(&use->card.priced, i);
            const struct term *rate = card_find(&use->card, key, use->time);
            if (rate && sum->totals[resource_named(symbol_slice(key.names[RATE_RESOURCE]))])
                use->is_used[rate - use->card.edition.rows.items] = true;
        }
    }
}

/* Why a row never applies; NULL if it has applied, or begins after the history. */
static const char *why_unused(struct store *store, const struct rate_use *use, const struct term *rate,
                              struct window extent, struct arena *arena)
{
    const char *resource = symbol_text(rate->names[RATE_RESOURCE]);
    for (uint32_t i = 0; i < SELECTOR_COUNT; i++)
        if (rate->names[i] && !map_find(&use->seen_names, (uint32_t[]){i, rate->names[i]}))
            return arena_format(arena, "no run has the %s '%s'", selector_names[i], symbol_text(rate->names[i]));
    if (strchr(resource, '/') && !db_run(&store->db, sql_is_allocated, "t", resource))
        return arena_format(arena, "no run has the TRES '%s'", resource);
    if (use->is_used[rate - use->card.edition.rows.items] || rate->validity.since >= extent.until)
        return NULL;
    return rate->validity.until <= extent.since ? "it ends before the first run"
                                                : "no run matches it that a more specific or later row does not take";
}

void note_unused_rates(struct store *store, const struct edition *edition, struct table *table)
{
    struct rate_use use = {.is_used = allocate(edition->rows.count, sizeof(bool)), .seen_names = SET_OF(uint32_t[2])};
    struct window extent = history_extent(store);
    struct times changes = {0};
    card_init(&use.card, edition);
    card_follow_renames(&use.card, store, INT64_MAX);
    edition_add_changes(edition, &changes);
    for (int64_t until, since = extent.since; since < extent.until; since = until) {
        until = next_change(&changes, since, extent.until);
        use.time = since;
        billable_sum(store, (struct window){since, until}, 0, mark_used_rates, &use);
    }
    for (size_t i = 0; known(extent.since) && i < edition->rows.count; i++) {
        const struct term *rate = &edition->rows.items[i];
        const char *why = why_unused(store, &use, rate, extent, &table->arena);
        if (why)
            table_add_note(table, "The %s rate in line %" PRId64 " never applies: %s.",
                           symbol_text(rate->names[RATE_RESOURCE]), rate->line, why);
    }
    free(changes.of.items);
    free(use.is_used);
    map_release(&use.seen_names);
    card_release(&use.card);
}
