#include "billing/ledger/posting.h"

#include "billing/ledger/ledger_diff.h"
#include "billing/ledger/month_lines.h"
#include "billing/ledger/posting.sql.h"
#include "doctor/doctor.h"

static int64_t post_terms(struct store *store, int64_t month, const char *action, int64_t billed_in,
                          const struct terms *terms, struct slice remark)
{
    db_run(&store->db, sql_post, "itiitsiiss", month, action, billed_in, clock_now(), store_operator(), remark,
           terms->cards.items[0].edition, terms->map_edition, symbol_slice(terms->charge),
           symbol_slice(terms->refund_states));
    return sqlite3_last_insert_rowid(store->db.handle);
}

static bool check_priced(const struct map *lines, const char *verb, int64_t month, struct error *error)
{
    struct unpriced_list list = NOTHING_UNPRICED;
    for (size_t i = 0; i < lines->count; i++)
        if (line_is_unpriced(map_at(lines, i)))
            unpriced_list_add(&list, map_at(lines, i));
    const char *words = unpriced_list_finish(&list, true);
    return !words || fail(error, "cannot %s %s while usage is unpriced: %s", verb, label_of_month(month).text, words);
}

/* The posting says what went unbilled, and the months of those runs waive it in every recount. */
static void waive_unknown(struct store *store, struct map *lines, int64_t posting)
{
    struct unpriced_list list = NOTHING_UNPRICED;
    for (size_t i = 0; i < lines->count; i++) {
        struct invoice_line *line = map_at(lines, i);
        if (!line_waive_unknown(line))
            continue;
        unpriced_list_add(&list, &line->key);
        db_run(&store->db, sql_waive, "i", (int64_t)(line->key.corrects ? line->key.corrects : line->key.month));
    }
    const char *words = unpriced_list_finish(&list, false);
    if (words)
        db_run(&store->db, sql_remark_waiver, "ti", words, posting);
    lines_tidy(lines);
}

/* Says what looks incomplete, and adds it to `remark`. */
static void find_incomplete(struct store *store, const struct billing_month *month, struct buffer *remark)
{
    struct table findings = EMPTY_TABLE;
    size_t problems = doctor_check(store, month->window, NULL, DOCTOR_COMPLETENESS, &findings);
    for (size_t i = 0; i < findings.rows.count; i++) {
        struct value values[FINDING_COLUMNS];
        table_row(&findings, findings.rows.items[i], values);
        say("%s %s", i < problems ? "Incomplete:" : "Note:", values[FINDING_TEXT].text.data);
        if (i < problems && values[FINDING_FIX].type == VALUE_TEXT)
            say("  %s", values[FINDING_FIX].text.data);
        if (i < problems)
            buffer_format(remark, "%s %s", i ? "" : "It looked incomplete:", values[FINDING_TEXT].text.data);
    }
    table_release(&findings);
}

/* Notes that the month is billed for its usage as that is now. */
static void settle(struct store *store, int64_t number)
{
    struct billing_month closed = month_load(store, number);
    db_run(&store->db, sql_settle, "ii", month_fingerprint(store, &closed), number);
}

static void post_correction(struct ledger *ledger, const struct billing_month *closed, int64_t billed_in,
                            struct map *lines)
{
    struct store *store = ledger->store;
    struct ledger_writer writer;
    bool used_todays_card = correction_lines(store, closed, billed_in, lines);
    db_run(&store->db, sql_post, "itiittiitt", closed->number, "correct", billed_in, clock_now(), store_operator(),
           NULL, used_todays_card ? edition_in_force(store, &card_kind) : UNKNOWN, UNKNOWN, NULL, NULL);
    ledger_writer_init(&writer, ledger, sqlite3_last_insert_rowid(store->db.handle));
    ledger_diff(ledger, closed, ledger_write, &writer);
    ledger_writer_finish(&writer);
    db_run(&store->db, sql_bill_restatements, "ii", billed_in, closed->number);
    settle(store, closed->number);
}

static void record_run(void *writer, const struct billable_usage *run)
{
    ledger_write(writer, run, 1);
}

static void record_runs(struct ledger *ledger, const struct billing_month *month, int64_t posting)
{
    struct ledger_writer writer;
    ledger_writer_init(&writer, ledger, posting);
    billable_scan(ledger->store, whole_runs_in(month->window), record_run, &writer);
    ledger_writer_finish(&writer);
    settle(ledger->store, month->number);
}

bool close_month(struct store *store, int64_t number, unsigned flags, struct error *error)
{
    struct billing_month month = month_load(store, number);
    struct label label = label_of_month(number);
    if (month.is_closed) {
        say("%s is closed already.", label.text);
        return true;
    }
    if (clock_now() < month.window.until)
        return fail(error, "cannot close %s: it is not over until %s", label.text,
                    label_of_moment(month.window.until).text);
    struct map lines = NO_LINES;
    struct buffer incomplete = {0};
    struct ledger ledger;
    struct terms terms;
    find_incomplete(store, &month, &incomplete);
    ledger_open(&ledger, store);
    terms_of_today(&terms, store);
    usage_lines(store, &terms, &month, month.window, &lines);
    credit_lines(store, &terms, &month, &lines);
    for (struct billing_month before = month; (before = month_load(store, before.number - 1)).is_closed;)
        if (needs_recount(store, &before))
            post_correction(&ledger, &before, number, &lines);
    int64_t posting = post_terms(store, number, "close", number, &terms, buffer_slice(&incomplete));
    db_run(&store->db, sql_close, "iiit", number, month.window.since, month.window.until, zone_in_use());
    lines_tidy(&lines);
    if (flags & CLOSE_UNKNOWN_UNBILLED)
        waive_unknown(store, &lines, posting);
    bool closes = check_priced(&lines, "close", number, error) &&
                  (flags & CLOSE_INCOMPLETE || !incomplete.length ||
                   fail(error,
                        "%s looks incomplete and stays open; import what is missing, or close it with --force and "
                        "let late records become corrections",
                        label.text));
    if (closes) {
        lines_store(store, &lines);
        record_runs(&ledger, &month, posting);
    }
    terms_release(&terms);
    ledger_close(&ledger);
    buffer_release(&incomplete);
    map_release(&lines);
    return closes;
}

bool restate_month(struct store *store, int64_t number, const char *reason, unsigned flags, struct map *lines,
                   struct error *error)
{
    if (!month_load(store, number).is_closed)
        return fail(error,
                    "cannot restate %s: it is not closed, so its draft follows today's rates and cost centres already",
                    label_of_month(number).text);
    struct terms terms;
    terms_of_today(&terms, store);
    int64_t posting = post_terms(store, number, "restate", UNKNOWN, &terms, slice_of(reason));
    terms_release(&terms);
    struct billing_month month = month_load(store, number);
    correction_lines(store, &month, first_open_month_after(store, number), lines);
    lines_tidy(lines);
    if (flags & CLOSE_UNKNOWN_UNBILLED)
        waive_unknown(store, lines, posting);
    return check_priced(lines, "restate", number, error);
}

int64_t grant_credit(struct store *store, const struct credit *credit, struct error *error)
{
    if (month_load(store, credit->month).is_closed)
        return fail(error, "cannot add a credit to %s: it is closed; the next open month is %s",
                    label_of_month(credit->month).text,
                    label_of_month(first_open_month_after(store, credit->month)).text);
    if (!db_run(&store->db, sql_knows_account, "t", credit->account))
        return fail(error, "no run has the account '%s'; 'slurm-analyze report node-hours --by account' lists them",
                    credit->account);
    db_run(&store->db, sql_grant, "itttistit", credit->month, credit->cluster, credit->account, credit->cost_center,
           credit->cents, symbol_slice(credit->currency), credit->reason, clock_now(), store_operator());
    return sqlite3_last_insert_rowid(store->db.handle);
}

bool cancel_credit(struct store *store, int64_t number, struct error *error)
{
    int64_t month = db_run(&store->db, sql_month_of_credit, "i", number);
    if (!known(month))
        return fail(error, "there is no credit %" PRId64 "; the notes of an invoice give the numbers of its credits",
                    number);
    if (month_load(store, month).is_closed)
        return fail(error, "cannot cancel credit %" PRId64 ": %s is closed", number, label_of_month(month).text);
    db_run(&store->db, sql_cancel, "iti", clock_now(), store_operator(), number);
    return true;
}
