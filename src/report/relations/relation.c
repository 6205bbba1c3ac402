#include "report/relations/relation.h"

#include "base/radix.h"
#include "base/time/datetime.h"
#include "report/definition.h"
#include "report/extension.h"
#include "report/relations/relation.sql.h"
#include "usage/aggregate.h"

static const struct relation_kind *const kinds[] = {&usage_relation,    &selected_runs_relation, &queue_relation,
                                                    &waits_relation,    &advice_relation,        &node_usage_relation,
                                                    &capacity_relation, &outages_relation};

struct virtual_table {
    sqlite3_vtab base;
    struct relation *relation;
};

struct cursor {
    sqlite3_vtab_cursor base;
    const struct relation *relation;
    const struct relation_rows *rows;
    size_t position, end;
};

static void add_column_names(const struct relation_kind *kind, struct buffer *names)
{
    if (kind->declare)
        kind->declare(names);
    else
        buffer_format(names, ", %s", kind->columns);
}

static int connect(sqlite3 *handle, void *relation, int count, const char *const *arguments, sqlite3_vtab **out,
                   char **message)
{
    (void)count;
    (void)arguments;
    (void)message;
    struct virtual_table *table = allocate(1, sizeof *table);
    table->relation = relation;
    struct buffer sql = {0};
    buffer_add_text(&sql, "CREATE TABLE x(grp");
    add_column_names(table->relation->kind, &sql);
    buffer_add_char(&sql, ')');
    int result = sqlite3_declare_vtab(handle, buffer_text(&sql));
    buffer_release(&sql);
    *out = &table->base;
    return result;
}

static int disconnect(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

/* Rows come in the order of their groups, so GROUP BY grp needs no sorting, and a join on grp no index. */
static int plan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    struct relation *relation = ((struct virtual_table *)table)->relation;
    relation->is_used = true;
    /* SQLite may plan a statement again when it runs. */
    relation->columns_used |= relation->all->are_loaded ? 0 : plan->colUsed >> 1;
    plan->orderByConsumed = plan->nOrderBy == 1 && plan->aOrderBy[0].iColumn == 0 && !plan->aOrderBy[0].desc;
    plan->estimatedCost = 10000;
    plan->estimatedRows = 10000;
    for (int i = 0; i < plan->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];
        if (constraint->usable && constraint->iColumn == 0 && constraint->op == SQLITE_INDEX_CONSTRAINT_EQ) {
            plan->aConstraintUsage[i].argvIndex = 1;
            plan->estimatedCost = 10;
            plan->estimatedRows = 10;
            break;
        }
    }
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    struct cursor *cursor = allocate(1, sizeof *cursor);
    cursor->relation = ((struct virtual_table *)table)->relation;
    *out = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    free(cursor);
    return SQLITE_OK;
}

static size_t first_of_group(const struct relation_rows *rows, size_t group)
{
    size_t low = 0, high = rows->places.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (rows->places.items[middle].group < group)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int rewind_cursor(sqlite3_vtab_cursor *base, int number, const char *text, int count, sqlite3_value **values)
{
    (void)number;
    (void)text;
    struct cursor *cursor = (struct cursor *)base;
    const struct relation *relation = cursor->relation;
    bool of_totals = relation->all->shows_totals;
    size_t group = of_totals ? ALL_GROUPS : count ? (size_t)sqlite3_value_int64(values[0]) : relation->all->only_group;
    cursor->rows = of_totals && relation->kind->has_totals ? &relation->totals : &relation->rows;
    cursor->position = group == ALL_GROUPS ? 0 : first_of_group(cursor->rows, group);
    cursor->end = group == ALL_GROUPS ? cursor->rows->places.count : first_of_group(cursor->rows, group + 1);
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *cursor)
{
    ((struct cursor *)cursor)->position++;
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    const struct cursor *cursor = (const struct cursor *)base;
    return cursor->position >= cursor->end;
}

static int row_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id)
{
    *id = (sqlite3_int64)((const struct cursor *)cursor)->position;
    return SQLITE_OK;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int index)
{
    const struct cursor *cursor = (const struct cursor *)base;
    const struct relation *relation = cursor->relation;
    const struct row_place *place = &cursor->rows->places.items[cursor->position];
    if (!index) {
        sqlite3_result_int64(result, relation->all->shows_totals ? 0 : place->group);
        return SQLITE_OK;
    }
    if (!relation_uses(relation, (size_t)index - 1))
        return SQLITE_OK;
    const struct value *value = &cursor->rows->cells.items[place->row * relation->width + relation->cell_of[index - 1]];
    if (value->type == VALUE_INTEGER)
        sqlite3_result_int64(result, value->integer);
    else if (value->type == VALUE_REAL)
        sqlite3_result_double(result, value->real);
    else if (value->type == VALUE_TEXT)
        sqlite3_result_text(result, value->text.data, (int)value->text.length, SQLITE_STATIC);
    return SQLITE_OK;
}

void relations_attach(struct relations *relations, struct store *store, const struct extension *const *extensions)
{
    static const sqlite3_module module = {.xConnect = connect,
                                          .xBestIndex = plan,
                                          .xDisconnect = disconnect,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = rewind_cursor,
                                          .xNext = advance,
                                          .xEof = is_at_end,
                                          .xColumn = read_column,
                                          .xRowid = row_id};
    size_t most = COUNT_OF(kinds);
    while (extensions[most - COUNT_OF(kinds)])
        most++;
    *relations = (struct relations){allocate(most, sizeof *relations->of), .only_group = ALL_GROUPS};
    for (size_t i = 0; i < most; i++) {
        const struct relation_kind *kind = i < COUNT_OF(kinds) ? kinds[i] : extensions[i - COUNT_OF(kinds)]->relation;
        if (!kind)
            continue;
        struct relation *relation = &relations->of[relations->count++];
        *relation = (struct relation){kind, .all = relations};
        if (sqlite3_create_module(store->db.handle, kind->name, &module, relation) != SQLITE_OK)
            db_fail(&store->db);
    }
}

const struct relation *relations_used(const struct relations *relations, const struct relation_kind *kind)
{
    for (const struct relation *relation = relations->of; relation < relations->of + relations->count; relation++)
        if (relation->kind == kind && relation->is_used)
            return relation;
    return NULL;
}

void widen_extent(struct window *extent, struct db *db, const char *sql)
{
    for (sqlite3_stmt *row = db_query(db, sql, ""); db_next(db, row);)
        if (known(db_integer(row, 0)) && known(db_integer(row, 1))) {
            extent->since = smaller_known(extent->since, day_start(day_of_time(db_integer(row, 0))));
            extent->until = larger(extent->until, day_start(day_of_time(db_integer(row, 1)) + 1));
        }
}

void widen_to_unstarted(const struct relation *relation, struct store *store, struct window *extent)
{
    (void)relation;
    widen_extent(extent, &store->db, sql_unstarted_extent);
}

int64_t last_activity(struct store *store)
{
    return db_run(&store->db, sql_last_activity, "");
}

int64_t scope_horizon(const struct scope *scope)
{
    int64_t last = last_activity(scope->store), now = larger(clock_now(), last),
            until = scope->groups->selection->window.until;
    bool was_cut_short = known(last) && db_run(&scope->store->db, sql_reach_of_running, "") > last - HOUR;
    return was_cut_short && (!known(until) || until >= clock_now()) ? last : now;
}

struct window relations_extent(const struct relations *relations, struct store *store)
{
    struct window extent = history_extent(store);
    for (const struct relation *relation = relations->of; relation < relations->of + relations->count; relation++)
        if (relation->is_used && relation->kind->widen)
            relation->kind->widen(relation, store, &extent);
    return extent;
}

static void choose_columns(struct relation *relation, const char *unused_keys)
{
    struct buffer names = {0};
    if (*unused_keys)
        add_column_names(relation->kind, &names);
    for (struct slice keys = slice_of(unused_keys); keys.length;) {
        int column = list_position(buffer_text(&names), take_until(&keys, ' '), &(bool){false});
        relation->columns_used &= column < 0 ? UINT64_MAX : ~(UINT64_C(1) << column);
    }
    buffer_release(&names);
    for (uint64_t rest = relation->columns_used; rest; rest &= rest - 1)
        relation->cell_of[__builtin_ctzll(rest)] = (uint8_t)relation->width++;
}

void relations_load(struct relations *relations, const struct scope *scope)
{
    relations->are_loaded = true;
    for (struct relation *relation = relations->of; relation < relations->of + relations->count; relation++) {
        if (!relation->is_used || (scope->only_sums && relation->kind->reads_runs))
            continue;
        choose_columns(relation, scope->unused_keys);
        relation->kind->load(relation, scope);
        radix_sort(relation->rows.places.items, relation->rows.places.count, sizeof(struct row_place));
    }
}

void relation_add(struct relation *relation, size_t group, const struct value *values)
{
    struct relation_rows *rows = group == ALL_GROUPS ? &relation->totals : &relation->rows;
    struct row_place place = {group == ALL_GROUPS ? 0 : (uint32_t)group, (uint32_t)rows->places.count};
    *ARRAY_PUSH(rows->places) = place;
    for (uint64_t rest = relation->columns_used; rest; rest &= rest - 1)
        *ARRAY_PUSH(rows->cells) = values[__builtin_ctzll(rest)];
}

void relations_detach(struct relations *relations, struct store *store)
{
    for (struct relation *relation = relations->of; relation < relations->of + relations->count; relation++) {
        sqlite3_create_module(store->db.handle, relation->kind->name, NULL, NULL);
        free(relation->rows.places.items);
        free(relation->rows.cells.items);
        free(relation->totals.places.items);
        free(relation->totals.cells.items);
    }
    free(relations->of);
}
