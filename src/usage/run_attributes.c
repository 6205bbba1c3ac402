#include "usage/run_attributes.h"

#include "base/text/text_set.h"
#include "store/dictionary.h"

const struct run_attribute all_run_attributes[] = {
    [BY_CLUSTER] = {.name = "cluster"},
    [BY_ACCOUNT] = {.name = "account"},
    [BY_USER] = {.name = "user"},
    [BY_GROUP] = {.name = "group"},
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
    {"shared_node", "iif(r.energy_joules IS NULL OR r.node_list IS NULL, NULL, r.energy_of_others > 0)", false},
    {"job_id", "r.job_id", false},
};

_Static_assert(COUNT_OF(all_run_attributes) == ATTRIBUTE_COUNT, "ATTRIBUTE_COUNT must count the attributes");

void run_attributes_init(struct run_attributes *attributes, uint32_t used, struct arena *arena)
{
    size_t size = (size_t)__builtin_popcount(used) * sizeof(int64_t);
    *attributes =
        (struct run_attributes){used, arena, {.key_size = size, .entry_size = size}, MAP_OF(struct numbered_text)};
}

static uint32_t number_of(struct run_attributes *attributes, const int64_t *key)
{
    struct map *combinations = &attributes->combinations;
    return attributes->used ? (uint32_t)map_index_of(combinations, map_put(combinations, key)) : 0;
}

uint32_t run_attributes_number(struct run_attributes *attributes, const uint32_t names[DIMENSION_COUNT],
                               sqlite3_stmt *row)
{
    int64_t key[ATTRIBUTE_COUNT], *next = key;
    int column = 0;
    for (uint32_t rest = attributes->used; rest; rest &= rest - 1) {
        int i = __builtin_ctz(rest);
        if (i < DIMENSION_COUNT)
            *next++ = names[i];
        else if (all_run_attributes[i].is_text)
            *next++ = text_number(&attributes->texts, attributes->arena, db_bytes(row, column++), 0);
        else
            *next++ = db_integer(row, column++);
    }
    return number_of(attributes, key);
}

uint32_t run_attributes_narrow(const struct run_attributes *attributes, uint32_t number, struct run_attributes *fewer)
{
    int64_t key[ATTRIBUTE_COUNT], *next = key;
    size_t position = 0;
    for (uint32_t rest = fewer->used ? attributes->used : 0; rest; rest &= rest - 1, position++)
        if (fewer->used >> __builtin_ctz(rest) & 1)
            *next++ = ((const int64_t *)map_at(&attributes->combinations, number))[position];
    return number_of(fewer, key);
}

void run_attributes_values(const struct run_attributes *attributes, struct store *store, uint32_t number,
                           struct value *values)
{
    const int64_t *key = attributes->used ? map_at(&attributes->combinations, number) : NULL;
    for (uint32_t rest = attributes->used; rest; rest &= rest - 1, key++) {
        int i = __builtin_ctz(rest);
        values[i] = i < DIMENSION_COUNT             ? text_value(symbol_slice(name_of_id(store, *key)))
                    : all_run_attributes[i].is_text ? text_value(numbered_text(&attributes->texts, (size_t)*key))
                                                    : integer_value(*key);
    }
}

void run_attributes_release(struct run_attributes *attributes)
{
    map_release(&attributes->texts);
    map_release(&attributes->combinations);
}
