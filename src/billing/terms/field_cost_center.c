#include "billing/terms/cost_centers.h"

static void *open_map(struct store *store, struct times *changes)
{
    struct center_map *map = allocate(1, sizeof *map);
    center_map_load(map, store, edition_in_force(store, &center_map_kind), NULL);
    center_map_add_changes(map, changes);
    return map;
}

static size_t split_account(void *map, symbol account, symbol cluster, int64_t time, struct portion *portions)
{
    (void)cluster;
    size_t count = center_map_split(map, account, time, portions);
    /* Reports need not divide at all then. */
    if (count == 1)
        portions[0].weight = 1;
    return count;
}

static void close_map(void *map)
{
    center_map_release(map);
    free(map);
}

const struct group_field field_cost_center = {"cost-center",          "cost_center",    "Cost centre",     BY_ACCOUNT,
                                              .split = split_account, .open = open_map, .close = close_map};
