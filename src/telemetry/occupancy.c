#include "telemetry/occupancy.h"

#include "store/dictionary.h"
#include "telemetry/occupancy.sql.h"

enum {
    MOST_KEPT = 1 << 19,
    DAY_IS_READ = -1 /* in place of a host */
};

struct host_day_list {
    struct list_key {
        int64_t day, host;
    } key;
    uint32_t first;
};

struct host_gpu_count {
    symbol key;
    int64_t gpus;
};

struct map host_sizes_load(struct store *store)
{
    struct map sizes = MAP_OF(struct host_gpu_count);
    for (sqlite3_stmt *row = db_query(&store->db, sql_sizes, ""); db_next(&store->db, row);)
        ((struct host_gpu_count *)map_put(&sizes, &(symbol){host_name(db_bytes(row, 0))}))->gpus = db_integer(row, 1);
    return sizes;
}

int64_t host_size(const struct map *sizes, symbol host)
{
    const struct host_gpu_count *size = map_find(sizes, &host);
    return size ? size->gpus : 0;
}

void occupancy_init(struct occupancy *occupancy, struct store *store)
{
    *occupancy = (struct occupancy){store, .lists = MAP_OF(struct host_day_list), .sizes = host_sizes_load(store)};
}

static void read_day(struct occupancy *occupancy, int64_t day)
{
    struct db *db = &occupancy->store->db;
    if (occupancy->occupants.count > MOST_KEPT) {
        occupancy->occupants.count = 0;
        map_clear(&occupancy->lists);
    }
    map_put(&occupancy->lists, &(struct list_key){day, DAY_IS_READ});
    for (sqlite3_stmt *row = db_query(db, sql_gpu_runs_of_day, "i", day); db_next(db, row);) {
        host_names_expand(&occupancy->hosts, db_bytes(row, 4));
        for (size_t i = 0; i < occupancy->hosts.of.count; i++) {
            symbol host = occupancy->hosts.of.items[i];
            struct host_day_list *list = map_put(&occupancy->lists, &(struct list_key){day, host});
            *ARRAY_PUSH(occupancy->occupants) =
                (struct occupant){db_integer(row, 0), db_integer(row, 1),
                                  db_integer(row, 2), name_of_id(occupancy->store, db_integer(row, 3)),
                                  list->first,        db_integer(row, 5) == 1};
            list->first = (uint32_t)occupancy->occupants.count;
        }
    }
}

const struct occupant *occupancy_first(struct occupancy *occupancy, symbol host, int64_t day)
{
    if (!map_find(&occupancy->lists, &(struct list_key){day, DAY_IS_READ}))
        read_day(occupancy, day);
    const struct host_day_list *list = map_find(&occupancy->lists, &(struct list_key){day, host});
    return list ? &occupancy->occupants.items[list->first - 1] : NULL;
}

void occupancy_release(struct occupancy *occupancy)
{
    map_release(&occupancy->lists);
    map_release(&occupancy->sizes);
    free(occupancy->occupants.items);
    free(occupancy->hosts.of.items);
}
