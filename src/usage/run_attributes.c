#include "usage/run_attributes.h"

#include "store/dictionary.h"

static const struct fact {
    const char *name, *sql;
    bool is_text;
} all_facts[] = {
    [BY_CLUSTER] = {.name = "cluster"},
    [BY_ACCOUNT] = {.name = "account"},
    [BY_USER] = {.name = "user"},
    [BY_GROUP] = {.name = "\"group\""},
    [BY_PARTITION] = {.name = "partition"},
    [BY_QOS] = {.name = "qos"},
    [BY_WCKEY] = {.name = "wckey"},
    [BY_STATE] = {.name = "state"},
    [BY_GPU_MIX] = {.name = "gpu_type"},
    {"run_id", "r.id", false},
    {"nodes", "r.nodes", false},
    {"cpus", "r.cpus", false},
    {"gpus", "r.gpus", false},
    {"requested_gpus", "listed_count(r.request, 'gpu')", false},
    {"shards", "listed_count(r.alloc, 'shard')", false},
    {"mps", "listed_count(r.alloc, 'mps')", false},
    {"exit_code", "iif(r.is_finished, r.exit_code, NULL)", false},
    {"array_job_id", "iif(r.is_array_task, r.leader, NULL)", false},
    {"array_name", "iif(r.is_array_task, r.name, NULL)", true},
    {"application", "application(r.name)", true},
    {"shared_node", "iif(r.energy_joules IS NULL, NULL, shared_node(r.id))", false},
    {"job_id", "r.job_id", false},
};

_Static_assert(COUNT_OF(all_facts) == ATTRIBUTE_COUNT, "FACT_COUNT counts them");

const char *attribute_name(size_t fact)
{
    return all_facts[fact].name;
}

void run_attributes_init(struct run_attributes *attributes, uint32_t used)
{
    size_t size = (size_t)__builtin_popcount(used) * sizeof(int64_t);
    *attributes = (struct run_attributes){used,
                                          used & ((1U << DIMENSION_COUNT) - 1),
                                          (size_t)__builtin_popcount(used >> DIMENSION_COUNT),
                                          {.key_size = size, .entry_size = size}};
}

void run_attributes_add_columns(const struct run_attributes *attributes, struct buffer *sql)
{
    for (uint32_t rest = attributes->used & ~attributes->dimensions; rest; rest &= rest - 1)
        buffer_add_item(sql, ", ", all_facts[__builtin_ctz(rest)].sql);
}

uint32_t run_attributes_combine(struct run_attributes *attributes, const uint32_t names[DIMENSION_COUNT],
                                sqlite3_stmt *row)
{
    int64_t key[ATTRIBUTE_COUNT], *next = key;
    int column = 0;
    for (uint32_t rest = attributes->used; rest; rest &= rest - 1) {
        int fact = __builtin_ctz(rest);
        if (fact < DIMENSION_COUNT)
            *next++ = names[fact];
        else
            *next++ = all_facts[fact].is_text ? symbol_of(db_bytes(row, column++)) : db_integer(row, column++);
    }
    return (uint32_t)map_index_of(&attributes->combinations, map_put(&attributes->combinations, key));
}

void run_attributes_values(const struct run_attributes *attributes, struct store *store, uint32_t number,
                           struct value *values)
{
    const int64_t *key = attributes->used ? map_at(&attributes->combinations, number) : NULL;
    for (uint32_t rest = attributes->used; rest; rest &= rest - 1, key++) {
        int fact = __builtin_ctz(rest);
        if (fact < DIMENSION_COUNT)
            values[fact] = text_value(symbol_slice(name_of_id(store, *key)));
        else
            values[fact] = all_facts[fact].is_text ? text_value(symbol_slice((symbol)*key)) : integer_value(*key);
    }
}

void run_attributes_release(struct run_attributes *attributes)
{
    map_release(&attributes->combinations);
}
