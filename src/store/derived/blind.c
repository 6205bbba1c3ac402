#include "store/derived/blind.h"

#include "slurm/usage.h"
#include "store/derived/blind.sql.h"
#include "store/derived/refresh.h"
#include "store/derived/sums.h"
#include "store/dictionary.h"

enum {
    FEWEST_RUNS = 10,
    FEWEST_USERS = 3
};

struct group_key {
    int64_t month, cluster, partition, gpu_mix;
};

struct blind_candidate {
    struct group_key key;
    bool blind, changed;
    int64_t silent_runs, active_runs, silent_users;
};

struct user_count {
    struct {
        struct group_key group;
        int64_t user;
    } key;
    int64_t silent_runs, active_runs;
};

struct month_count {
    struct store *store;
    int64_t month;
    struct map members;
};

void blind_groups_load(struct store *store, struct blind_groups *blind)
{
    blind->groups = MAP_OF(struct blind_candidate);
    for (sqlite3_stmt *row = db_query(&store->db, sql_groups, ""); db_next(&store->db, row);) {
        struct group_key key = {db_integer(row, 0), db_integer(row, 1), db_integer(row, 2), db_integer(row, 3)};
        ((struct blind_candidate *)map_put(&blind->groups, &key))->blind = true;
    }
}

bool blind_groups_hold(struct store *store, const struct blind_groups *blind, const struct record *record)
{
    if (!blind->groups.count || row_allocated(&record->row, TRES_GPU) <= 0)
        return false;
    int64_t start = record_held_from(record);
    struct group_key key = {known(start) ? month_of_time(start) : UNDATED, name_id(store, record->cluster),
                            name_id(store, record->partition), name_id(store, row_gpu_mix(&record->row))};
    const struct blind_candidate *group = map_find(&blind->groups, &key);
    return group && group->blind;
}

static void count_sum(void *context, const struct sum *sum)
{
    struct month_count *count = context;
    const uint32_t *names = sum->key.names;
    status_bits bits = statuses_of_id(count->store, sum->key.statuses);
    bool silent = bits & STATUS_BITS_OF_TRAIT(TRAIT_GPU_SILENT);
    if (!silent && !(bits & STATUS_BITS_OF_TRAIT(TRAIT_GPU_ACTIVE)))
        return;
    struct user_count key = {.key = {{count->month, names[BY_CLUSTER], names[BY_PARTITION], names[BY_GPU_MIX]},
                                     silent ? names[BY_USER] : 0}};
    struct user_count *member = map_put(&count->members, &key.key);
    *(silent ? &member->silent_runs : &member->active_runs) += sum->values[VALUE_STARTED];
}

static void count_month(struct store *store, struct blind_groups *blind, int64_t month)
{
    const struct sum_needs needs = {1U << BY_CLUSTER | 1U << BY_PARTITION | 1U << BY_GPU_MIX | 1U << BY_USER, 0,
                                    STATUS_BITS_OF_TRAIT(TRAIT_GPU_SILENT) | STATUS_BITS_OF_TRAIT(TRAIT_GPU_ACTIVE),
                                    true};
    struct month_count count = {store, month, MAP_OF(struct user_count)};
    sums_visit(store, true, month, &needs, count_sum, &count);
    for (size_t i = 0; i < count.members.count; i++) {
        const struct user_count *member = map_at(&count.members, i);
        struct blind_candidate *group = map_put(&blind->groups, &member->key.group);
        group->silent_runs += member->silent_runs;
        group->active_runs += member->active_runs;
        group->silent_users += member->silent_runs > 0;
    }
    map_release(&count.members);
}

static bool review_month(struct store *store, struct blind_groups *blind, int64_t month)
{
    bool changed = false;
    count_month(store, blind, month);
    for (size_t i = 0; i < blind->groups.count; i++) {
        struct blind_candidate *group = map_at(&blind->groups, i);
        struct group_key key = group->key;
        bool is_blind = !group->active_runs && group->silent_runs >= FEWEST_RUNS && group->silent_users >= FEWEST_USERS;
        if (key.month != month)
            continue;
        *group = (struct blind_candidate){key, is_blind, .changed = is_blind != group->blind};
        if (group->changed)
            db_run(&store->db, is_blind ? sql_add_group : sql_remove_group, "iiii", key.month, key.cluster,
                   key.partition, key.gpu_mix);
        changed |= group->changed;
    }
    return changed;
}

static void mark_changed_groups(struct store *store, const struct blind_groups *blind, int64_t month)
{
    int64_t first = month == UNDATED ? UNDATED : month_first_day(month);
    int64_t last = month == UNDATED ? UNDATED : month_first_day(month + 1) - 1;
    for (sqlite3_stmt *row = db_query(&store->db, sql_zeros_of_days, "ii", first, last); db_next(&store->db, row);) {
        struct group_key key = {month, sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2),
                                sqlite3_column_int64(row, 3)};
        const struct blind_candidate *group = map_find(&blind->groups, &key);
        if (group && group->changed)
            refresh_mark(store, db_integer(row, 0));
    }
}

void blind_groups_review(struct store *store, struct blind_groups *blind)
{
    const struct map *months = sums_changed_gpu_months(store);
    for (size_t i = 0; i < months->count; i++) {
        int64_t month = ((const struct changed_month *)map_at(months, i))->key;
        if (review_month(store, blind, month))
            mark_changed_groups(store, blind, month);
    }
}

void blind_groups_forget(struct store *store, struct blind_groups *blind)
{
    db_run(&store->db, sql_remove_groups, "");
    map_clear(&blind->groups);
    refresh_mark_rows(store, db_query(&store->db, sql_runs_judged_blind, ""));
}
