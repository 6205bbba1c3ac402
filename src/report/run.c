#include "report/run.h"

#include "base/time/datetime.h"
#include "report/notes.h"
#include "report/order.h"
#include "report/sql/functions.h"
#include "report/sql/sandbox.h"
#include "report/sql/views.h"

struct execution {
    struct store *store;
    const struct definition *definition;
    const struct request *request;
    struct table *table;
    struct error *error;
    struct selection selection;
    struct buffer chosen_keys, unused_keys; /* the report's optional keys that --by names, and the others */
    struct relations relations;
    struct functions functions;
    struct narrowed_views views;
    struct metrics metrics;
    struct groups groups;
    struct run_filter run_filter;
    struct scope scope;
    ARRAY(void *) extension_states;
    ARRAY(sqlite3_stmt *) statements; /* the rows, then the notes */
    ARRAY(int) sources;               /* of the table's columns after the groupings, in the first statement */
    bool is_grouped;                  /* its first column is grp */
    int run_column;                   /* that the custom metrics are for */
};

static bool is_chosen(struct execution *run, const char *key)
{
    bool optional;
    return list_position(buffer_text(&run->chosen_keys), slice_of(key), &optional) >= 0;
}

static bool choose_groupings(struct execution *run)
{
    const struct definition *definition = run->definition;
    struct by_list chosen;
    if (!selection_group_by(&run->selection, run->request->by ? run->request->by : definition->by, definition->keys,
                            &chosen, run->error))
        return false;
    for (const struct by_entry *entry = chosen.of; entry < chosen.of + chosen.count; entry++) {
        const struct group_field *field = entry->grouping.field;
        if (entry->own_key >= 0)
            buffer_format(&run->chosen_keys, "%.*s ", SLICE(list_item(definition->keys, entry->own_key)));
        if (field && definition->groups && !list_has(definition->groups, slice_of(field->name)))
            return fail(run->error, "report %s cannot group by %s, only by time and by %s", definition->name,
                        field->name, definition->groups);
    }
    for (struct slice keys = slice_of(definition->keys); keys.length;) {
        struct slice listed = take_until(&keys, ' '),
                     key = take_until(&(struct slice){listed.data, listed.length}, '?');
        if (slice_has(listed, '?') && list_position(buffer_text(&run->chosen_keys), key, &(bool){false}) < 0)
            buffer_format(&run->unused_keys, "%.*s ", SLICE(key));
    }
    return true;
}

/* SQLite would take it for NULL, and give no rows. */
static bool unknown_parameter(struct execution *run, sqlite3_stmt *statement, const char *name)
{
    return fail(run->error,
                "%s:%d: no such parameter: %s; there are :since, :until, :now, :floor, :total and :by_KEY, and "
                "filters such as --user apply by themselves",
                run->definition->path, sandbox_line(run->definition->sql, statement, name), name);
}

static bool bind_parameters(struct execution *run, sqlite3_stmt *statement)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        struct slice name = slice_of(sqlite3_bind_parameter_name(statement, i));
        if (slice_is(name, ":since"))
            sqlite3_bind_int64(statement, i, known_or(run->selection.window.since, 0));
        else if (slice_is(name, ":until"))
            sqlite3_bind_int64(statement, i, known_or(run->selection.window.until, LATEST_TIME));
        else if (slice_is(name, ":now"))
            sqlite3_bind_int64(statement, i, clock_now());
        else if (slice_is(name, ":floor"))
            sqlite3_bind_double(statement, i, run->request->has_floor ? run->request->floor : 1);
        else if (slice_is(name, ":total"))
            sqlite3_bind_int(statement, i, run->relations.shows_totals);
        else if (take_word(&name, ":by_"))
            sqlite3_bind_int(statement, i, is_chosen(run, name.data));
        else
            return unknown_parameter(run, statement, name.length ? name.data : "?");
    }
    return true;
}

static bool prepare_all(struct execution *run, const char *path, const char *text)
{
    for (const char *rest = text; *rest;) {
        sqlite3_stmt *statement;
        if (!sandbox_prepare(run->store, path, text, &rest, &statement, run->error))
            return false;
        if (statement && !bind_parameters(run, *ARRAY_PUSH(run->statements) = statement))
            return false;
    }
    return run->statements.count || fail(run->error, "%s: it holds no SQL", path);
}

static bool is_grouping(const struct execution *run, const char *name)
{
    int column = table_find_column(run->table, slice_of(name));
    return column >= 0 && (size_t)column < run->selection.by_count;
}

static void add_own_column(struct execution *run, const char *name, int source)
{
    const struct definition *definition = run->definition;
    const struct column_definition *defined = definition_column(definition, name);
    bool optional;
    bool is_key = list_position(definition->keys, slice_of(name), &optional) >= 0;
    if ((optional && !is_chosen(run, name)) || is_grouping(run, name))
        return;
    struct table_column *column = table_add_column(run->table, name, defined ? defined->unit : UNIT_NONE);
    column->label = defined && *defined->label ? arena_text(&run->table->arena, slice_of(defined->label)) : NULL;
    column->is_key = is_key;
    column->stays_whole = list_position(definition->whole, slice_of(name), &optional) >= 0;
    column->has_bar = list_position(definition->bars, slice_of(name), &optional) >= 0;
    column->dispensability = list_position(definition->table, slice_of(name), &column->hide_if_empty);
    column->is_detail = definition->table && column->dispensability < 0 && !is_key;
    *ARRAY_PUSH(run->sources) = source;
}

static void add_metric_columns(struct execution *run)
{
    int column = table_find_column(run->table, slice_of("run_id")) - (int)run->selection.by_count;
    if (column < 0 || !run->request->is_built_in_key)
        return;
    run->run_column = run->sources.items[column];
    metrics_open(&run->metrics, run->store, run->request->is_built_in_key);
    for (size_t i = 0; i < run->metrics.of.count; i++) {
        struct table_column *added = table_add_column(run->table, run->metrics.of.items[i].name, UNIT_NONE);
        added->hide_if_empty = true;
        added->dispensability = 2;
    }
}

static bool lists_runs(const struct definition *definition)
{
    return slice_is(slice_of(definition->each), "run");
}

static bool has_window_columns(const struct execution *run)
{
    return run->is_grouped && !run->definition->each;
}

static void add_columns(struct execution *run)
{
    sqlite3_stmt *rows = run->statements.items[0];
    struct table *table = run->table;
    run->is_grouped = sqlite3_column_count(rows) && strcmp(sqlite3_column_name(rows, 0), "grp") == 0;
    for (size_t i = 0; i < run->selection.by_count; i++) {
        const struct grouping *by = &run->selection.by[i];
        struct table_column *column = table_add_column(table, grouping_column(by), by->unit ? UNIT_DATE : UNIT_NONE);
        column->label = by->unit ? by->unit->heading : by->field->label;
        column->is_key = true;
    }
    for (int i = run->is_grouped; i < sqlite3_column_count(rows); i++)
        add_own_column(run, sqlite3_column_name(rows, i), i);
    if (lists_runs(run->definition))
        add_metric_columns(run);
    if (has_window_columns(run)) {
        table_add_column(table, "since", UNIT_TIME)->only_in_files = true;
        table_add_column(table, "until", UNIT_TIME)->only_in_files = true;
    }
}

/* SQLite works out a row's other columns only if it is among the first so far, and holds no others. */
static bool keep_top_in_sql(struct execution *run, const struct order *order)
{
    struct buffer clauses = {0};
    bool is_possible = order->count && run->table->columns.items[order->keys[0].column].unit;
    for (size_t i = 0; i < order->count && is_possible; i++) {
        is_possible = order->keys[i].column < run->sources.count;
        buffer_format(&clauses, "%s %d %s NULLS LAST", i ? "," : "ORDER BY",
                      is_possible ? run->sources.items[order->keys[i].column] + 1 : 0,
                      order->keys[i].descending ? "DESC" : "ASC");
    }
    buffer_format(&clauses, " LIMIT %" PRId64, run->request->top);
    sqlite3_stmt *limited = NULL;
    bool done = !is_possible || sandbox_wrap(run->store, run->definition->path, run->statements.items[0],
                                             buffer_text(&clauses), &limited, run->error);
    if (limited) {
        sqlite3_finalize(run->statements.items[0]);
        bind_parameters(run, run->statements.items[0] = limited);
    }
    buffer_release(&clauses);
    return done;
}

static bool step_failed(struct execution *run, sqlite3_stmt *statement)
{
    return fail(run->error, "%s:%d: %s", run->definition->path, sandbox_line(run->definition->sql, statement, ""),
                sqlite3_errmsg(run->store->db.handle));
}

/* Reads the first statement into the table's rows or, if it sees the totals and gives one row, its total. */
static bool read_rows(struct execution *run)
{
    sqlite3_stmt *row = run->statements.items[0];
    struct table *table = run->table;
    size_t by_count = run->selection.by_count, count = 0;
    bool is_total = run->relations.shows_totals;
    struct value *values = allocate(table->columns.count, sizeof *values);
    if (has_window_columns(run)) {
        values[table->columns.count - 2] = integer_value(table->since);
        values[table->columns.count - 1] = integer_value(table->until);
    }
    int result;
    while ((result = sqlite3_step(row)) == SQLITE_ROW) {
        size_t group = run->is_grouped ? (size_t)sqlite3_column_int64(row, 0) : run->relations.only_group;
        if (!is_total && group < run->groups.labels.count)
            groups_labels(&run->groups, group, values);
        for (size_t i = 0; i < run->sources.count; i++)
            values[by_count + i] = value_of_column(row, run->sources.items[i]);
        if (run->metrics.of.count)
            metrics_read(&run->metrics, sqlite3_column_int64(row, run->run_column),
                         values + by_count + run->sources.count);
        if (!is_total)
            table_add_row(table, values);
        else if (count++)
            table->total = NULL;
        else
            table_set_total(table, values);
    }
    free(values);
    bool done = result == SQLITE_DONE || step_failed(run, row);
    sqlite3_reset(row);
    return done;
}

/* SQL that knows nothing of groups is run once for each, and sees only that group's runs. */
static bool read_all_rows(struct execution *run)
{
    if (run->is_grouped || !run->selection.by_count)
        return read_rows(run);
    bool done = true;
    for (size_t group = 0; group < run->groups.labels.count && done; group++) {
        run->relations.only_group = group;
        done = read_rows(run);
    }
    run->relations.only_group = ALL_GROUPS;
    return done;
}

static bool read_total(struct execution *run)
{
    bool asks_for_it = sqlite3_bind_parameter_index(run->statements.items[0], ":total");
    run->relations.shows_totals = true;
    bind_parameters(run, run->statements.items[0]);
    bool has_total = run->is_grouped && (asks_for_it || (run->selection.by_count && !run->definition->keys));
    return !has_total || !run->request->wants_total || !run->table->rows.count || read_rows(run);
}

static bool read_notes(struct execution *run)
{
    for (size_t i = 1; i < run->statements.count; i++) {
        sqlite3_stmt *row = run->statements.items[i];
        int result;
        while ((result = sqlite3_step(row)) == SQLITE_ROW)
            if (db_text(row, 0))
                table_add_note(run->table, "%s", db_text(row, 0));
        if (result != SQLITE_DONE)
            return step_failed(run, row);
    }
    return true;
}

static void cut_groups(struct execution *run, struct window extent)
{
    const struct relation *usage = relations_used(&run->relations, &usage_relation);
    struct times changes = {0};
    for (size_t i = 0; i < run->extension_states.count && usage && usage_tells_time(usage); i++)
        if (run->request->extensions[i]->add_changes)
            run->request->extensions[i]->add_changes(run->extension_states.items[i], &changes);
    groups_init_at(&run->groups, run->store, &run->selection, extent, changes);
}

static bool narrows_views(const struct execution *run)
{
    const struct selection *selection = &run->selection;
    return run->definition->is_sites && (known(selection->window.since) || known(selection->window.until) ||
                                         selection->filters.count || selection->by_count);
}

static enum exit_status prepare(struct execution *run)
{
    const struct definition *definition = run->definition;
    if (!choose_groupings(run))
        return STATUS_USAGE;
    run->scope = (struct scope){run->store,
                                &run->groups,
                                &run->run_filter,
                                slice_is(slice_of(definition->only), "gpu"),
                                run->request->only_sums,
                                buffer_text(&run->unused_keys)};
    run->run_filter.only_array_tasks = slice_is(slice_of(definition->only), "arrays");
    if (narrows_views(run))
        views_narrow(&run->views, &run->scope, &run->relations);
    if (!prepare_all(run, definition->path, definition->sql))
        return STATUS_FAILED;
    if (relations_used(&run->relations, &usage_relation))
        prepare_all(run, definition->path, notes_on_usage);
    add_columns(run);
    bool has_groups = false;
    for (size_t i = 0; i < run->relations.count; i++)
        has_groups |= run->relations.of[i].is_used;
    if (run->selection.by_count && !has_groups) {
        fail(run->error, "--by cannot apply to %s, which reads none of jobs, steps, tres and usage", definition->path);
        return STATUS_USAGE;
    }
    if (run->request->compares)
        return STATUS_DONE;
    struct order order;
    if (!order_choose(&order, run->table, definition, run->request->sort, run->error))
        return STATUS_USAGE;
    bool is_long_list = lists_runs(definition) && run->request->top && !run->selection.by_count && !run->is_grouped;
    return !is_long_list || keep_top_in_sql(run, &order) ? STATUS_DONE : STATUS_FAILED;
}

static bool fill(struct execution *run, struct outcome *outcome)
{
    struct table *table = run->table;
    struct window extent = outcome->extent = relations_extent(&run->relations, run->store),
                  window = run->selection.window;
    bool has_period = !slice_is(slice_of(run->definition->period), "none");
    table->since = known_or(window.since, !known(window.until) || extent.since < window.until ? extent.since : UNKNOWN);
    table->until = known_or(window.until, extent.until > window.since ? extent.until : UNKNOWN);
    cut_groups(run, extent);
    run->groups.shown_since = outcome->shown_since;
    relations_load(&run->relations, &run->scope);
    if (!read_all_rows(run) || !read_total(run) || !read_notes(run))
        return false;
    if (has_period)
        notes_add(table, &run->scope, &run->relations, extent);
    else
        table->since = table->until = UNKNOWN;
    if (run->views.showed_days)
        notes_add_on_days(table, &run->scope);
    return true;
}

enum exit_status execute_report(struct store *store, const struct definition *definition, const struct request *request,
                                struct table *table, struct outcome *outcome, struct error *error)
{
    struct execution run = {store, definition, request, table, error, .selection = request->selection};
    table->name = arena_text(&table->arena, slice_of(definition->name));
    table->title = arena_text(&table->arena, slice_of(definition->title));
    relations_attach(&run.relations, store, request->extensions);
    functions_attach(&run.functions, store, &run.scope, &run.relations);
    run_filter_init(&run.run_filter, store, &run.selection);
    for (size_t i = 0; request->extensions[i]; i++)
        *ARRAY_PUSH(run.extension_states) =
            !request->extensions[i]->attach ? NULL : request->extensions[i]->attach(store, &run.selection);
    enum exit_status status = prepare(&run);
    if (!status) {
        bool done = fill(&run, outcome);
        done = groups_check(&run.groups, error) && functions_check(&run.functions, error) && done;
        for (size_t i = 0; i < run.extension_states.count; i++)
            done &=
                !request->extensions[i]->check || request->extensions[i]->check(run.extension_states.items[i], error);
        status = done ? STATUS_DONE : error->is_usage ? STATUS_USAGE : STATUS_FAILED;
    }
    for (size_t i = 0; i < run.statements.count; i++)
        sqlite3_finalize(run.statements.items[i]);
    metrics_close(&run.metrics);
    views_restore(&run.views);
    for (size_t i = 0; request->extensions[i] && i < run.extension_states.count; i++)
        if (request->extensions[i]->detach)
            request->extensions[i]->detach(store, run.extension_states.items[i]);
    relations_detach(&run.relations, store);
    functions_release(&run.functions);
    run_filter_release(&run.run_filter);
    groups_release(&run.groups);
    buffer_release(&run.chosen_keys);
    buffer_release(&run.unused_keys);
    free(run.extension_states.items);
    free(run.statements.items);
    free(run.sources.items);
    return status;
}
