#include "usage/field_parent_account.sql.h"
#include "usage/selection.h"

struct parent {
    struct {
        symbol cluster, account;
    } key;
    symbol parent;
};

/* A tree is kept under no cluster too, for the runs that name none. */
static void *load_parents(struct store *store, struct times *changes)
{
    (void)changes;
    struct map *parents = allocate(2, sizeof *parents);
    parents[0] = parents[1] = MAP_OF(struct parent);
    for (sqlite3_stmt *row = db_query(&store->db, sql_parents, ""); db_next(&store->db, row);) {
        symbol account = symbol_of(db_bytes(row, 1)), parent = symbol_of(db_bytes(row, 2));
        ((struct parent *)map_put(&parents[0], (symbol[]){symbol_of(db_bytes(row, 0)), account}))->parent = parent;
        ((struct parent *)map_put(&parents[1], (symbol[]){0, account}))->parent = parent;
    }
    return parents;
}

static size_t find_parent(void *state, symbol account, symbol cluster, int64_t time, struct portion *portions)
{
    (void)time;
    const struct map *parents = state;
    const struct parent *found = map_find(&parents[!cluster], (symbol[]){cluster, account});
    found = found ? found : map_find(&parents[0], (symbol[]){0, account});
    portions[0] = (struct portion){found ? found->parent : 0, 1};
    return 1;
}

static void free_parents(void *state)
{
    struct map *parents = state;
    map_release(&parents[0]);
    map_release(&parents[1]);
    free(parents);
}

const struct group_field field_parent_account = {"parent-account",     "parent_account",     "Parent account",
                                                 BY_ACCOUNT,           .split = find_parent, .open = load_parents,
                                                 .close = free_parents};
