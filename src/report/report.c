#include "report/report.h"

#include "base/datetime.h"
#include "report/relation.h"
#include "report/report.sql.h"
#include "report/statement.h"
#include "store/dictionary.h"

enum {
    MAX_SORT_KEYS = 40
};

struct execution {
    struct store *store;
    const struct definition *definition;
    const struct request *request;
    struct table *table;
    struct error *error;
    struct selection selection;
    struct buffer chosen_keys; /* the report's optional keys that --by names */
    struct relation relation;
    struct groups groups;
    struct sieve sieve;
    ARRAY(sqlite3_stmt *) statements; /* the rows, then the notes */
    ARRAY(int) sources;               /* of the table's columns after the groupings, in the first statement */
    bool is_grouped;                  /* its first column is grp */
};

static bool unknown_grouping(const struct execution *run, struct slice name)
{
    struct buffer names = {0};
    selection_list_groupings(&run->selection, &names);
    for (struct slice keys = slice_of(run->definition->keys); keys.length;) {
        struct slice key = take_until(&keys, ' ');
        if (slice_has(key, '?'))
            buffer_format(&names, ", %.*s", SLICE(take_until(&(struct slice){key.data, key.length}, '?')));
    }
    fail(run->error, "cannot group by '%.*s'; --by takes %s, or none", QUOTED(name), buffer_text(&names));
    buffer_release(&names);
    return false;
}

static bool choose_groupings(struct execution *run)
{
    const char *by = run->request->by ? run->request->by : run->definition->by;
    run->selection.by_count = 0;
    for (struct slice list = slice_of(by); list.length;) {
        struct slice name = slice_trim(take_until(&list, ','));
        bool optional;
        if (list_position(run->definition->keys, name, &optional) >= 0)
            buffer_format(&run->chosen_keys, "%.*s ", SLICE(name));
        else if (!slice_is(name, "none") && !selection_group_by(&run->selection, name))
            return unknown_grouping(run, name);
    }
    return true;
}

static bool is_chosen(struct execution *run, const char *key)
{
    bool optional;
    return list_position(buffer_text(&run->chosen_keys), slice_of(key), &optional) >= 0;
}

static void bind_parameters(struct execution *run, sqlite3_stmt *statement)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        struct slice name = slice_of(sqlite3_bind_parameter_name(statement, i));
        if (slice_is(name, ":since"))
            sqlite3_bind_int64(statement, i, known_or(run->selection.window.since, 0));
        else if (slice_is(name, ":until"))
            sqlite3_bind_int64(statement, i, known_or(run->selection.window.until, LATEST_TIME));
        else if (slice_is(name, ":now"))
            sqlite3_bind_int64(statement, i, clock_now());
        else if (take_word(&name, ":by_"))
            sqlite3_bind_int(statement, i, is_chosen(run, name.data));
    }
}

static bool prepare_all(struct execution *run, const char *path, const char *text)
{
    for (const char *rest = text; *rest;) {
        sqlite3_stmt *statement;
        if (!statement_prepare(run->store, path, text, &rest, &statement, run->error))
            return false;
        if (statement) {
            bind_parameters(run, statement);
            *ARRAY_PUSH(run->statements) = statement;
        }
    }
    return run->statements.count || fail(run->error, "%s: it holds no SQL", path);
}

static void add_own_column(struct execution *run, const char *name, int source)
{
    const struct definition *definition = run->definition;
    const struct column_definition *defined = definition_column(definition, name);
    bool optional;
    bool is_key = list_position(definition->keys, slice_of(name), &optional) >= 0;
    if (optional && !is_chosen(run, name))
        return;
    struct table_column *column = table_add_column(run->table, name, defined ? defined->unit : UNIT_NONE);
    column->label = defined && *defined->label ? arena_text(&run->table->arena, slice_of(defined->label)) : NULL;
    column->is_key = is_key;
    column->has_bar = list_position(definition->bars, slice_of(name), &optional) >= 0;
    column->dispensability = list_position(definition->table, slice_of(name), &column->hide_if_empty);
    column->is_detail = definition->table && column->dispensability < 0 && !is_key;
    *ARRAY_PUSH(run->sources) = source;
}

static void add_columns(struct execution *run)
{
    sqlite3_stmt *rows = run->statements.items[0];
    struct table *table = run->table;
    run->is_grouped = sqlite3_column_count(rows) && strcmp(sqlite3_column_name(rows, 0), "grp") == 0;
    if (!run->is_grouped)
        run->selection.by_count = 0;
    for (size_t i = 0; i < run->selection.by_count; i++) {
        const struct grouping *by = &run->selection.by[i];
        struct table_column *column = table_add_column(table, grouping_column(by), by->unit ? UNIT_DATE : UNIT_NONE);
        column->label = by->unit ? by->unit->heading : by->facet->label;
        column->is_key = true;
    }
    for (int i = run->is_grouped; i < sqlite3_column_count(rows); i++)
        add_own_column(run, sqlite3_column_name(rows, i), i);
    if (run->is_grouped) {
        table_add_column(table, "since", UNIT_TIME)->only_in_files = true;
        table_add_column(table, "until", UNIT_TIME)->only_in_files = true;
    }
}

static bool step_failed(struct execution *run)
{
    return fail(run->error, "%s: %s", run->definition->path, sqlite3_errmsg(run->store->db.handle));
}

/* Reads the first statement into the table's rows or, if it sees the totals and gives one row, its total. */
static bool read_rows(struct execution *run)
{
    sqlite3_stmt *row = run->statements.items[0];
    struct table *table = run->table;
    size_t by_count = run->selection.by_count, count = 0;
    struct value *values = allocate(table->columns.count, sizeof *values);
    if (run->is_grouped) {
        values[table->columns.count - 2] = integer_value(table->since);
        values[table->columns.count - 1] = integer_value(table->until);
    }
    int result;
    while ((result = sqlite3_step(row)) == SQLITE_ROW) {
        size_t group = (size_t)sqlite3_column_int64(row, 0);
        if (run->is_grouped && !run->relation.shows_totals && group < run->groups.labels.count)
            groups_labels(&run->groups, group, values);
        for (size_t i = 0; i < run->sources.count; i++)
            values[by_count + i] = statement_value(row, run->sources.items[i]);
        if (!run->relation.shows_totals)
            table_add_row(table, values);
        else if (count++)
            table->total = NULL;
        else
            table_set_total(table, values);
    }
    free(values);
    bool done = result == SQLITE_DONE || step_failed(run);
    sqlite3_reset(row);
    return done;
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
            return step_failed(run);
    }
    return true;
}

struct undated_count {
    struct sieve *sieve;
    int64_t runs;
};

static void count_undated(void *context, const struct sum *sum)
{
    struct undated_count *count = context;
    count->runs += sieve_keeps(count->sieve, sum->key.names) ? sum->values[VALUE_STARTED] : 0;
}

static void note_clusters_without_gpus(struct execution *run)
{
    struct db *db = &run->store->db;
    const struct selection *selection = &run->selection;
    for (sqlite3_stmt *row = db_query(db, sql_clusters_without_gpus, ""); db_next(db, row);) {
        symbol cluster = name_of_id(run->store, db_integer(row, 0));
        if (selection_keeps(selection, &plain_facets[BY_CLUSTER], symbol_slice(cluster)))
            table_add_note(run->table,
                           "No job on %s%s has a GPU entry. If it has GPUs, they are not tracked: add gres/gpu to "
                           "AccountingStorageTRES in slurm.conf, and export AllocTRES.",
                           cluster ? "cluster " : "this cluster", symbol_text(cluster));
    }
}

static void add_common_notes(struct execution *run, struct window extent, bool only_gpu_runs)
{
    struct window window = run->selection.window;
    struct undated_count undated = {&run->sieve, 0};
    if (only_gpu_runs)
        note_clusters_without_gpus(run);
    if (known(window.since) || known(window.until))
        sums_visit(run->store, true, UNDATED,
                   &(struct sum_needs){run->sieve.dimensions, .only_gpu_runs = only_gpu_runs}, count_undated, &undated);
    if (undated.runs)
        table_add_note(run->table,
                       "%" PRId64 " run%s without any time %s left out; they count only when no window is given.",
                       undated.runs, undated.runs == 1 ? "" : "s", undated.runs == 1 ? "is" : "are");
    if (!run->table->rows.count && known(extent.since))
        table_add_note(run->table, "No runs match. The database covers %s to %s.",
                       label_of_day(day_of_time(extent.since)).text, label_of_day(day_of_time(extent.until - 1)).text);
    else if (!run->table->rows.count)
        table_add_note(run->table, "No runs match. The database has no dated runs.");
}

static bool add_sort_keys(const struct table *table, const char *sort, struct sort_key *keys, size_t *count,
                          struct error *error)
{
    for (struct slice list = slice_of(sort); list.length && *count < MAX_SORT_KEYS;) {
        struct slice direction = slice_trim(take_until(&list, ',')), name = take_until(&direction, ':');
        int column = table_find_column(table, name);
        if (column < 0 || (direction.length && !slice_is(direction, "asc") && !slice_is(direction, "desc"))) {
            struct buffer names = {0};
            for (size_t i = 0; i < table->columns.count; i++)
                buffer_add_item(&names, ", ", table->columns.items[i].name);
            fail(error, "cannot sort by '%.*s'; use COLUMN, COLUMN:asc or COLUMN:desc with one of %s", QUOTED(name),
                 buffer_text(&names));
            buffer_release(&names);
            return false;
        }
        const struct table_column *sorted = &table->columns.items[column];
        bool ranks = !sorted->is_key && sorted->unit != UNIT_TIME && sorted->unit != UNIT_DATE &&
                     (sorted->unit || !sorted->label);
        keys[(*count)++] = (struct sort_key){(size_t)column, direction.length ? slice_is(direction, "desc") : ranks};
    }
    return true;
}

bool report_sort(struct table *table, const char *sort, struct error *error)
{
    struct sort_key keys[MAX_SORT_KEYS];
    size_t count = 0;
    if (!add_sort_keys(table, sort, keys, &count, error))
        return false;
    table_sort(table, keys, count);
    return true;
}

/* --sort if it is given; else time runs forward, and then the report's own order holds. Names settle ties. */
static bool choose_order(struct execution *run, struct sort_key keys[MAX_SORT_KEYS + 2 * MAX_GROUPINGS], size_t *count)
{
    const char *sort = run->request->sort;
    for (size_t i = 0; i < run->selection.by_count && !sort; i++)
        if (run->selection.by[i].unit)
            keys[(*count)++] = (struct sort_key){i, false};
    if (!add_sort_keys(run->table, sort ? sort : run->definition->sort, keys, count, run->error))
        return false;
    for (size_t i = 0; i < run->selection.by_count; i++)
        keys[(*count)++] = (struct sort_key){i, false};
    return true;
}

static void keep_top(struct execution *run)
{
    size_t top = (size_t)run->request->top;
    if (!top || run->table->rows.count <= top)
        return;
    if (run->table->total)
        table_add_note(run->table, "The first %zu of %zu rows; the total is of all.", top, run->table->rows.count);
    run->table->rows.count = top;
}

static enum exit_status execute(struct execution *run)
{
    const struct definition *definition = run->definition;
    struct table *table = run->table;
    struct sort_key keys[MAX_SORT_KEYS + 2 * MAX_GROUPINGS];
    size_t key_count = 0;
    if (!choose_groupings(run))
        return STATUS_USAGE;
    if (!prepare_all(run, definition->path, definition->sql))
        return STATUS_FAILED;
    if (run->relation.columns_used)
        prepare_all(run, definition->path, sql_common_notes);
    add_columns(run);
    if (!choose_order(run, keys, &key_count))
        return STATUS_USAGE;

    struct window extent = history_extent(run->store), window = run->selection.window;
    bool only_gpu_runs = definition->only && strcmp(definition->only, "gpu") == 0;
    table->since = known_or(window.since, !known(window.until) || extent.since < window.until ? extent.since : UNKNOWN);
    table->until = known_or(window.until, extent.until > window.since ? extent.until : UNKNOWN);
    groups_init(&run->groups, run->store, &run->selection, extent);
    if (run->relation.columns_used)
        relation_load(&run->relation, &run->groups, &run->sieve, only_gpu_runs);
    if (!read_rows(run))
        return STATUS_FAILED;
    run->relation.shows_totals = true;
    if ((run->request->wants_total && run->selection.by_count && table->rows.count && !read_rows(run)) ||
        !read_notes(run))
        return STATUS_FAILED;
    add_common_notes(run, extent, only_gpu_runs);
    table_sort(table, keys, key_count);
    keep_top(run);
    return STATUS_DONE;
}

enum exit_status report_run(struct store *store, const struct definition *definition, const struct request *request,
                            struct table *table, struct error *error)
{
    struct execution run = {store, definition, request, table, error, .selection = request->selection};
    table->name = arena_text(&table->arena, slice_of(definition->name));
    table->title = arena_text(&table->arena, slice_of(definition->title));
    relation_attach(&run.relation, store);
    sieve_init(&run.sieve, store, &run.selection);
    ARRAY(void *) extension_states = {0};
    for (size_t i = 0; request->extensions[i]; i++)
        *ARRAY_PUSH(extension_states) = request->extensions[i]->attach(store, &run.selection);
    enum exit_status status = execute(&run);
    for (size_t i = 0; i < run.statements.count; i++)
        sqlite3_finalize(run.statements.items[i]);
    for (size_t i = 0; i < extension_states.count; i++)
        request->extensions[i]->detach(store, extension_states.items[i]);
    free(extension_states.items);
    relation_detach(&run.relation, store);
    sieve_release(&run.sieve);
    groups_release(&run.groups);
    buffer_release(&run.chosen_keys);
    free(run.statements.items);
    free(run.sources.items);
    return status;
}
