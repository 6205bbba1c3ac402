#include "usage/scan.h"

#include "slurm/states.h"
#include "slurm/syntax.h"
#include "store/dictionary.h"
#include "usage/scan.sql.h"

void run_filter_init(struct run_filter *run_filter, struct store *store, const struct selection *selection)
{
    *run_filter = (struct run_filter){.store = store, .selection = selection};
    for (size_t i = 0; i < selection->filters.count; i++) {
        const struct group_field *field = selection->filters.items[i].field;
        run_filter->filters_job_names |= !field;
        if (field && !field->split)
            run_filter->dimensions |= 1U << field->source;
    }
}

bool run_filter_keeps(struct run_filter *run_filter, const uint32_t names[DIMENSION_COUNT])
{
    for (unsigned rest = run_filter->dimensions; rest; rest &= rest - 1) {
        int dimension = __builtin_ctz(rest);
        uint32_t id = names[dimension];
        int8_t *is_kept = ARRAY_AT(run_filter->is_kept[dimension], id);
        if (!*is_kept) {
            struct slice name = symbol_slice(name_of_id(run_filter->store, id));
            *is_kept = selection_keeps(run_filter->selection, &plain_fields[dimension], name) ? 1 : -1;
        }
        if (*is_kept < 0)
            return false;
    }
    return true;
}

void run_filter_release(struct run_filter *run_filter)
{
    for (size_t i = 0; i < DIMENSION_COUNT; i++)
        free(run_filter->is_kept[i].items);
}

unsigned amounts_for(unsigned measures)
{
    unsigned amounts = 0;
    for (; measures; measures &= measures - 1)
        amounts |= measure_amounts((enum measure)__builtin_ctz(measures));
    return amounts;
}

/* Whether a filter keeps only states that no finished run has. There are few such runs, and they have an index. */
static bool keeps_only_unfinished(const struct selection *selection)
{
    for (size_t i = 0; i < selection->filters.count; i++) {
        const struct filter *filter = &selection->filters.items[i];
        bool is_unfinished = filter->field == &plain_fields[BY_STATE] && filter->list && *filter->list;
        for (struct slice list = slice_of(filter->list); list.length && is_unfinished;) {
            symbol state;
            is_unfinished =
                parse_state(slice_trim(take_until(&list, ',')), &state) && state_is_unfinished(symbol_slice(state));
        }
        if (is_unfinished)
            return true;
    }
    return false;
}

static void add_source(const struct run_filter *run_filter, enum scanned_runs runs, struct buffer *sql)
{
    if (runs == RUNS_UNSTARTED)
        buffer_add_text(sql, sql_from_unstarted_runs);
    else
        buffer_format(sql, "%s\n%s\n%s",
                      keeps_only_unfinished(run_filter->selection) ? sql_from_unfinished_runs
                                                                   : from_runs_of_days(run_filter->store),
                      sql_and_held, runs == RUNS_HELD ? sql_and_held_in_window : sql_and_present_in_window);
    buffer_add_text(sql, run_filter->only_array_tasks ? sql_and_array_task : "");
}

static sqlite3_stmt *prepare_scan(struct run_filter *run_filter, const struct scan *scan)
{
    struct db *db = &run_filter->store->db;
    struct buffer sql = {0};
    buffer_format(&sql, "SELECT %s%sr.statuses, r.held_from, r.held_span", scan->extra ? scan->extra : "",
                  scan->extra ? ", " : "");
    for (unsigned rest = scan->dimensions | run_filter->dimensions; rest; rest &= rest - 1)
        buffer_format(&sql, ", r.%s", dimension_columns[__builtin_ctz(rest)]);
    for (unsigned rest = scan->amounts; rest; rest &= rest - 1)
        buffer_format(&sql, ", r.%s", amount_columns[__builtin_ctz(rest)]);
    buffer_format(&sql, ", %s ", run_filter->filters_job_names ? "r.name" : "NULL");
    add_source(run_filter, scan->runs, &sql);

    sqlite3_stmt *rows = db_prepare(db, buffer_text(&sql));
    buffer_release(&sql);

    struct window window = scan->window;
    bool is_all = !known(window.since) && !known(window.until);
    int64_t since = known_or(window.since, 0), until = known_or(window.until, LATEST_TIME + MAX_ELAPSED);
    sqlite3_bind_int64(rows, 1, is_all ? UNDATED : day_of_time(since));
    sqlite3_bind_int64(rows, 2, day_of_time(until - 1));
    sqlite3_bind_int(rows, 3, scan->only_gpu_runs);
    if (!is_all)
        sqlite3_bind_int64(rows, 4, since);
    sqlite3_bind_int64(rows, 5, until);
    return rows;
}

void scan_runs(struct run_filter *run_filter, const struct scan *scan)
{
    struct store *store = run_filter->store;
    sqlite3_stmt *row = prepare_scan(run_filter, scan);
    unsigned dimensions = scan->dimensions | run_filter->dimensions;
    int name_column = sqlite3_column_count(row) - 1, first_amount = name_column - __builtin_popcount(scan->amounts);
    int first_dimension = first_amount - __builtin_popcount(dimensions);
    struct scanned_run run = {.figures.held = scan->runs != RUNS_UNSTARTED, .row = row};
    while (db_next(&store->db, row)) {
        int column = first_dimension;
        for (unsigned rest = dimensions; rest; rest &= rest - 1)
            run.key.names[__builtin_ctz(rest)] = (uint32_t)sqlite3_column_int64(row, column++);
        if (!run_filter_keeps(run_filter, run.key.names) ||
            (run_filter->filters_job_names &&
             !selection_keeps(run_filter->selection, NULL, db_bytes(row, name_column))))
            continue;
        for (unsigned rest = scan->amounts; rest; rest &= rest - 1)
            run.figures.amounts[__builtin_ctz(rest)] = db_integer(row, column++);
        run.key.statuses = (uint32_t)sqlite3_column_int64(row, first_dimension - 3);
        run.figures.statuses = statuses_of_id(store, run.key.statuses);
        run.figures.from = db_integer(row, first_dimension - 2);
        run.figures.until =
            known(run.figures.from) ? run.figures.from + sqlite3_column_int64(row, first_dimension - 1) : UNKNOWN;
        scan->visit(scan->context, &run);
    }
    sqlite3_finalize(row);
}
