/* The notes of an invoice. Those of a closed month come from what was stored, so that they never change either. */
#include "billing/money.h"
#include "billing/output/invoice_table.h"
#include "billing/output/notes.sql.h"
#include "usage/aggregate.h"

enum {
    MOST_NAMED = 8
};

struct seen {
    int64_t key;
};

/* What the lines that are shown call for. */
struct survey {
    struct map unmapped, unpriced, credits, corrections; /* of accounts, lines, numbers, and pairs of months */
    size_t shown;
};

static void survey_part(struct survey *survey, const struct part *part, const struct line_key *line)
{
    survey->shown++;
    if (!line->cost_center)
        map_put(&survey->unmapped, &(int64_t){line->account});
    if (line_is_unpriced(line))
        map_put(&survey->unpriced, &(int64_t){part->key.line});
    if (line->credit)
        map_put(&survey->credits, &(int64_t){line->credit});
    if (line->corrects)
        map_put(&survey->corrections, &(int64_t){(int64_t)line->month << 32 | line->corrects});
}

static int64_t seen_at(const struct map *seen, size_t index)
{
    return ((const struct seen *)map_at(seen, index))->key;
}

static void note_unpriced(const struct invoice *invoice, const struct survey *survey, struct table *table)
{
    struct unpriced_list list = NOTHING_UNPRICED;
    for (size_t i = 0; i < survey->unpriced.count; i++)
        unpriced_list_add(&list, map_at(&invoice->lines, (size_t)seen_at(&survey->unpriced, i)));
    const char *words = unpriced_list_finish(&list, true);
    if (words)
        table_add_note(table, "Some usage is unpriced, and so in no amount: %s", words);
}

static void note_unmapped(const struct survey *survey, struct table *table)
{
    struct buffer list = {0};
    for (size_t i = 0; i < survey->unmapped.count && i < MOST_NAMED; i++) {
        symbol account = (symbol)seen_at(&survey->unmapped, i);
        buffer_add_item(&list, ", ", account ? symbol_text(account) : "(none)");
    }
    if (survey->unmapped.count > MOST_NAMED)
        buffer_format(&list, " and %zu more", survey->unmapped.count - MOST_NAMED);
    if (list.length)
        table_add_note(table, "There is no cost centre for account%s %s; see 'slurm-analyze cost-centers --help'.",
                       PLURAL(survey->unmapped.count), buffer_text(&list));
    buffer_release(&list);
}

static void note_credit(struct db *db, int64_t number, struct table *table)
{
    for (sqlite3_stmt *row = db_query(db, sql_credit, "i", number); db_next(db, row);)
        table_add_note(table, "Credit %" PRId64 " of %s %s to %s, by %s on %s: %s", number,
                       label_of_cents(db_integer(row, 1)).text, db_text(row, 2), db_text(row, 0), db_text(row, 4),
                       label_of_day(day_of_time(db_integer(row, 3))).text, db_text(row, 5));
}

static void note_correction(const struct invoice *invoice, const struct invoice_view *view, int64_t months,
                            struct table *table)
{
    struct db *db = &invoice->store->db;
    struct line_key line = {.month = (int32_t)(months >> 32), .corrects = (int32_t)months};
    struct label corrected = label_of_month(line.corrects);
    size_t before = table->notes.count;
    int64_t billed_in = invoice_month_of(invoice, &line)->is_closed ? line.month : UNKNOWN;
    for (sqlite3_stmt *row = db_query(db, sql_restatements, "ii", (int64_t)line.corrects, billed_in); db_next(db, row);)
        table_add_note(table, "%s was restated by %s on %s: %s", corrected.text, db_text(row, 1),
                       label_of_day(day_of_time(db_integer(row, 0))).text, db_text(row, 2));
    if (table->notes.count == before && view->explains)
        table_add_note(table,
                       "Records of %s arrived or changed after it was closed. The corrections are at its prices.",
                       corrected.text);
}

/* A remark says what the amounts may lack, so it comes with every format. */
static void note_closing(struct db *db, const struct billing_month *month, bool explains, struct table *table)
{
    for (sqlite3_stmt *row = db_query(db, sql_closing, "i", month->closing); db_next(db, row);) {
        if (!explains && !db_text(row, 6))
            continue;
        struct label map = {"no cost centres"};
        if (known(db_integer(row, 3)))
            snprintf(map.text, sizeof map.text, "cost centres edition %" PRId64, db_integer(row, 3));
        table_add_note(table,
                       "%s was closed by %s on %s, with rate card edition %" PRId64 ", %s, charge %s and "
                       "refund-states %s.%s%s",
                       label_of_month(month->number).text, db_text(row, 1),
                       label_of_day(day_of_time(db_integer(row, 0))).text, db_integer(row, 2), map.text,
                       db_text(row, 4), db_text(row, 5), db_text(row, 6) ? " " : "",
                       db_text(row, 6) ? db_text(row, 6) : "");
    }
}

static void count_runs(void *count, const struct sum *sum)
{
    *(int64_t *)count += sum->values[VALUE_STARTED];
}

static void note_history(struct store *store, const struct survey *survey, struct table *table)
{
    int64_t undated = 0;
    struct window extent = history_extent(store);
    sums_visit(store, true, UNDATED, &(struct sum_needs){0}, count_runs, &undated);
    if (undated)
        table_add_note(table, "%" PRId64 " run%s without any time %s on no invoice; export Start and End too.", undated,
                       PLURAL(undated), undated == 1 ? "is" : "are");
    if (!survey->shown && known(extent.since))
        table_add_note(table, "The database covers %s to %s.", label_of_day(day_of_time(extent.since)).text,
                       label_of_day(day_of_time(extent.until - 1)).text);
}

bool invoice_annotate(const struct invoice *invoice, const struct invoice_view *view, struct table *table)
{
    struct map none = MAP_OF(struct seen);
    struct survey survey = {none, none, none, none, 0};
    bool has_draft = false;
    for (size_t i = 0; i < invoice->parts.count; i++) {
        const struct part *part = map_at(&invoice->parts, i);
        if (view_shows(view, invoice, part))
            survey_part(&survey, part, &invoice_line_of(invoice, part)->key);
    }
    if (!survey.shown)
        table_add_note(table, "There is nothing to bill.");
    note_unpriced(invoice, &survey, table);
    note_unmapped(&survey, table);
    for (size_t i = 0; i < survey.credits.count; i++)
        note_credit(&invoice->store->db, seen_at(&survey.credits, i), table);
    for (size_t i = 0; i < survey.corrections.count; i++)
        note_correction(invoice, view, seen_at(&survey.corrections, i), table);
    for (const struct billing_month *month = invoice->months.items;
         month < invoice->months.items + invoice->months.count; month++) {
        has_draft |= !month->is_closed;
        if (month->is_closed)
            note_closing(&invoice->store->db, month, view->explains, table);
    }
    if (has_draft)
        note_history(invoice->store, &survey, table);
    bool is_unpriced = survey.unpriced.count;
    map_release(&survey.unmapped);
    map_release(&survey.unpriced);
    map_release(&survey.credits);
    map_release(&survey.corrections);
    return is_unpriced;
}
