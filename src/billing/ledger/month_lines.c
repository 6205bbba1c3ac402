#include "billing/ledger/month_lines.h"

#include "billing/ledger/ledger_diff.h"
#include "billing/ledger/month_lines.sql.h"
#include "billing/money.h"

static bool is_restated(const struct billing_month *closed)
{
    return closed->last_posting != closed->last_count;
}

int64_t month_fingerprint(struct store *store, const struct billing_month *closed)
{
    struct terms terms;
    struct times changes = {0};
    terms_of_posting(&terms, store, closed, closed->last_posting);
    terms_add_changes(&terms, &changes);
    int64_t fingerprint = billable_fingerprint(store, closed->window, &changes);
    free(changes.of.items);
    terms_release(&terms);
    return fingerprint;
}

bool needs_recount(struct store *store, const struct billing_month *closed)
{
    return is_restated(closed) || !known(closed->fingerprint) ||
           closed->fingerprint != month_fingerprint(store, closed);
}

static struct line_key correction_of(const struct billing_month *closed, int64_t billed_in)
{
    return (struct line_key){.month = (int32_t)billed_in, .corrects = (int32_t)closed->number};
}

static void charge_change(void *context, const struct billable_usage *run, int64_t sign)
{
    struct pricer *pricer = context;
    pricer->sign = sign;
    pricer_charge(pricer, run);
}

/* Charges all that is known of a month's runs now, including those that were billed and then forgotten. */
static void charge_month(struct pricer *pricer, struct store *store, const struct billing_month *month)
{
    if (!month->is_detached) {
        pricer_charge_history(pricer, store);
        return;
    }
    struct ledger ledger;
    ledger_open(&ledger, store);
    ledger_visit(&ledger, month->number, month->last_count, pricer_charge, pricer);
    ledger_diff(&ledger, month, charge_change, pricer);
    ledger_close(&ledger);
}

void usage_lines(struct store *store, const struct terms *terms, const struct billing_month *month,
                 struct window window, struct map *lines)
{
    struct map usage = NO_LINES;
    struct pricer pricer;
    pricer_init(&pricer, terms, window, (struct line_key){.month = (int32_t)month->number}, sink_into_lines(&usage));
    charge_month(&pricer, store, month);
    pricer_release(&pricer);
    lines_round(&usage);
    lines_add(lines, &usage, 1);
    map_release(&usage);
}

bool correction_lines(struct store *store, const struct billing_month *closed, int64_t billed_in, struct map *lines)
{
    struct map recount = NO_LINES, billed = NO_LINES;
    struct terms terms;
    struct pricer pricer;
    terms_of_recount(&terms, store, closed);
    pricer_init(&pricer, &terms, closed->window, correction_of(closed, billed_in), sink_into_lines(&recount));
    charge_month(&pricer, store, closed);
    bool used_todays_card = pricer.used_last_card;
    pricer_release(&pricer);
    terms_release(&terms);
    for (size_t i = 0; i < recount.count && closed->waives_unknown; i++)
        line_waive_unknown(map_at(&recount, i));
    lines_round(&recount);
    lines_load_billed(store, closed->number, correction_of(closed, billed_in), &billed);
    lines_add(lines, &recount, 1);
    lines_add(lines, &billed, -1);
    map_release(&recount);
    map_release(&billed);
    return used_todays_card;
}

void credit_lines(struct store *store, const struct terms *terms, const struct billing_month *month, struct map *lines)
{
    for (sqlite3_stmt *row = db_query(&store->db, sql_credits, "i", month->number); db_next(&store->db, row);) {
        struct line_key key = {.price = UNKNOWN,
                               .month = (int32_t)month->number,
                               .credit = (uint32_t)db_integer(row, 0),
                               .cluster = symbol_of(db_bytes(row, 1)),
                               .account = symbol_of(db_bytes(row, 2)),
                               .currency = symbol_of(db_bytes(row, 5))};
        struct portion centers[MAX_PORTIONS] = {{symbol_of(db_bytes(row, 3)), WHOLE_SHARE}};
        struct allotment shares[MAX_PORTIONS];
        int64_t cents = -db_integer(row, 4);
        size_t count =
            centers[0].label ? 1 : center_map_split(&terms->map, key.account, month->window.until - 1, centers);
        for (size_t i = 0; i < count; i++)
            shares[i].exact = (wide_int)cents * centers[i].weight;
        allot(shares, count, WHOLE_SHARE, cents);
        for (size_t i = 0; i < count; i++) {
            key.cost_center = centers[i].label;
            struct invoice_line *line = map_put(lines, &key);
            line->tally = (struct line_tally){0, UNKNOWN, line->tally.cents + shares[i].rounded};
        }
    }
}

void month_lines(struct store *store, const struct billing_month *month, struct map *lines)
{
    if (month->is_closed) {
        lines_load(store, month->number, lines);
        return;
    }
    struct terms terms;
    terms_of_today(&terms, store);
    usage_lines(store, &terms, month, month->window, lines);
    credit_lines(store, &terms, month, lines);
    terms_release(&terms);
    for (struct billing_month before = *month; (before = month_load(store, before.number - 1)).is_closed;)
        if (needs_recount(store, &before))
            correction_lines(store, &before, month->number, lines);
}

/* A count of a closed month after its first. */
struct correction {
    struct billing_month closed;
    int64_t billed_in;
    int64_t posting; /* UNKNOWN while it is not posted */
    int64_t counted; /* the posting that counted it before */
    bool is_restated;
};

/* Charges, or takes back, all the runs that stood billed before the correction. */
static void charge_billed_runs(struct ledger *ledger, const struct correction *correction, const struct terms *terms,
                               int64_t sign, struct charge_sink sink)
{
    struct pricer pricer;
    pricer_init(&pricer, terms, correction->closed.window, correction_of(&correction->closed, correction->billed_in),
                sink);
    pricer.sign = sign;
    ledger_visit(ledger, correction->closed.number, correction->counted, pricer_charge, &pricer);
    pricer_release(&pricer);
}

static void charge_correction(struct ledger *ledger, const struct correction *correction, struct charge_sink sink)
{
    const struct billing_month *closed = &correction->closed;
    struct terms terms, earlier;
    struct pricer pricer;
    if (known(correction->posting))
        terms_of_posting(&terms, ledger->store, closed, correction->posting);
    else
        terms_of_recount(&terms, ledger->store, closed);
    if (correction->is_restated) {
        terms_of_posting(&earlier, ledger->store, closed, correction->counted);
        charge_billed_runs(ledger, correction, &earlier, -1, sink);
        charge_billed_runs(ledger, correction, &terms, 1, sink);
        terms_release(&earlier);
    }
    pricer_init(&pricer, &terms, closed->window, correction_of(closed, correction->billed_in), sink);
    if (known(correction->posting))
        ledger_visit_posting(ledger, closed->number, correction->posting, charge_change, &pricer);
    else
        ledger_diff(ledger, closed, charge_change, &pricer);
    pricer_release(&pricer);
    terms_release(&terms);
}

static void charge_corrections(struct ledger *ledger, const struct billing_month *month, struct charge_sink sink)
{
    struct store *store = ledger->store;
    for (sqlite3_stmt *row = db_query(&store->db, sql_corrections_billed_in, "i", month->number);
         db_next(&store->db, row);)
        charge_correction(ledger,
                          &(struct correction){month_load(store, db_integer(row, 0)), month->number, db_integer(row, 1),
                                               db_integer(row, 2), db_integer(row, 3)},
                          sink);
    for (struct billing_month before = *month;
         !month->is_closed && (before = month_load(store, before.number - 1)).is_closed;)
        if (needs_recount(store, &before))
            charge_correction(
                ledger, &(struct correction){before, month->number, UNKNOWN, before.last_count, is_restated(&before)},
                sink);
}

void month_charges(struct store *store, const struct billing_month *month, bool with_corrections,
                   struct charge_sink sink)
{
    struct ledger ledger;
    struct terms terms;
    struct pricer pricer;
    ledger_open(&ledger, store);
    if (month->is_closed)
        terms_of_posting(&terms, store, month, month->closing);
    else
        terms_of_today(&terms, store);
    pricer_init(&pricer, &terms, month->window, (struct line_key){.month = (int32_t)month->number}, sink);
    if (month->is_closed)
        ledger_visit(&ledger, month->number, month->closing, pricer_charge, &pricer);
    else
        pricer_charge_history(&pricer, store);
    pricer_release(&pricer);
    terms_release(&terms);
    if (with_corrections)
        charge_corrections(&ledger, month, sink);
    ledger_close(&ledger);
}
