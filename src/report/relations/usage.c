/* `usage`: a row for each group and each combination of the statuses and facts that the report's SQL names. */
#include "report/relations/relation.h"
#include "usage/aggregate.h"

enum content {
    JOBS,
    STARTED,
    UNSTARTED,
    SINCE,
    LONGEST_JOB,
    LONGEST_SECONDS,
    MEASURE, /* NULL unless measure_is_known */
    STATUS,
    REASON,
    TRAIT
};

/* The facts follow these. The first are in the order of enum content. */
static const struct usage_column {
    const char *name;
    enum content content;
    int which;
} columns[] = {
    {"jobs", JOBS, 0},
    {"started", STARTED, 0},
    {"unstarted", UNSTARTED, 0},
    {"since", SINCE, 0},
    {"longest_job", LONGEST_JOB, 0},
    {"longest_seconds", LONGEST_SECONDS, 0},
    {"seconds", MEASURE, MEASURE_SECONDS},
    {"node_seconds", MEASURE, MEASURE_NODE_SECONDS},
    {"cpu_seconds", MEASURE, MEASURE_CPU_SECONDS},
    {"gpu_seconds", MEASURE, MEASURE_GPU_SECONDS},
    {"mem_mib_seconds", MEASURE, MEASURE_MEM_MIB_SECONDS},
    {"billing_seconds", MEASURE, MEASURE_BILLING_SECONDS},
    {"limit_seconds", MEASURE, MEASURE_LIMIT_SECONDS},
    {"cpu_used_ms", MEASURE, MEASURE_CPU_USED_MS},
    {"cpu_excess_ms", MEASURE, MEASURE_CPU_EXCESS_MS},
    {"mem_used_mib_seconds", MEASURE, MEASURE_MEM_USED_MIB_SECONDS},
    {"gpu_peak_busy_ms", MEASURE, MEASURE_GPU_PEAK_BUSY_MS},
    {"gpu_mean_busy_ms", MEASURE, MEASURE_GPU_MEAN_BUSY_MS},
    {"energy_joules", MEASURE, MEASURE_ENERGY_JOULES},
    {"read_bytes", MEASURE, MEASURE_READ_BYTES},
    {"written_bytes", MEASURE, MEASURE_WRITTEN_BYTES},
    {"cpu_status", STATUS, METRIC_CPU},
    {"cpu_reason", REASON, METRIC_CPU},
    {"memory_status", STATUS, METRIC_MEMORY},
    {"memory_reason", REASON, METRIC_MEMORY},
    {"gpu_status", STATUS, METRIC_GPU},
    {"gpu_reason", REASON, METRIC_GPU},
    {"gpu_peak_status", STATUS, METRIC_GPU_PEAK},
    {"gpu_peak_reason", REASON, METRIC_GPU_PEAK},
    {"gpu_memory_status", STATUS, METRIC_GPU_MEMORY},
    {"gpu_memory_reason", REASON, METRIC_GPU_MEMORY},
    {"energy_status", STATUS, METRIC_ENERGY},
    {"energy_reason", REASON, METRIC_ENERGY},
    {"io_status", STATUS, METRIC_IO},
    {"io_reason", REASON, METRIC_IO},
    {"runaway", TRAIT, TRAIT_RUNAWAY},
    {"amd", TRAIT, TRAIT_AMD},
    {"version_unknown", TRAIT, TRAIT_VERSION_UNKNOWN},
};

_Static_assert(COUNT_OF(columns) + ATTRIBUTE_COUNT <= MAX_RELATION_COLUMNS, "too many columns");

static void declare(struct buffer *sql)
{
    for (size_t i = 0; i < COUNT_OF(columns) + ATTRIBUTE_COUNT; i++) {
        buffer_add_text(sql, ", ");
        buffer_add_text(sql, i < COUNT_OF(columns) ? columns[i].name : attribute_name(i - COUNT_OF(columns)));
    }
}

static void widen(const struct relation *relation, struct store *store, struct window *extent)
{
    if (relation_uses(relation, UNSTARTED))
        widen_to_unstarted(relation, store, extent);
}

bool usage_tells_time(const struct relation *usage)
{
    return relation_uses(usage, SINCE);
}

static struct sum_needs sum_needs_of(const struct relation *relation, const struct scope *scope)
{
    struct sum_needs needs = {.only_gpu_runs = scope->only_gpu_runs};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        int which = columns[i].which;
        if (!relation_uses(relation, i))
            continue;
        if (columns[i].content == MEASURE) {
            needs.measures |= 1U << which;
            needs.statuses |= measure_depends_on((enum measure)which);
        } else if (columns[i].content > MEASURE) {
            needs.statuses |= columns[i].content == TRAIT ? STATUS_BITS_OF_TRAIT(which) : STATUS_BITS_OF_METRIC(which);
        }
    }
    return needs;
}

static struct value value_of(const struct usage *usage, const struct usage_column *column, const struct groups *groups)
{
    status_bits bits = usage->key.statuses;
    switch (column->content) {
    case JOBS:
        return integer_value(usage->jobs);
    case STARTED:
        return integer_value(usage->started);
    case UNSTARTED:
        return integer_value(usage->unstarted);
    case SINCE:
        return integer_value(groups->spans.items[usage->key.span].window.since);
    case LONGEST_JOB:
        return integer_value(usage->longest ? ~usage->longest & UINT32_MAX : UNKNOWN);
    case LONGEST_SECONDS:
        return integer_value(usage->longest ? usage->longest >> 32 : UNKNOWN);
    case MEASURE:
        return integer_value(measure_is_known((enum measure)column->which, bits) ? usage->measures[column->which]
                                                                                 : UNKNOWN);
    case TRAIT:
        return integer_value((bits & STATUS_BITS_OF_TRAIT(column->which)) != 0);
    default: {
        enum verdict verdict = verdict_of(bits, (enum metric)column->which);
        return text_value(slice_of(column->content == STATUS ? verdict_status(verdict) : verdicts[verdict].reason));
    }
    }
}

static void add_rows(struct relation *relation, const struct scope *scope, const struct run_attributes *attributes,
                     struct map *rows)
{
    struct value values[COUNT_OF(columns) + ATTRIBUTE_COUNT] = {0};
    for (size_t i = 0; i < rows->count; i++) {
        const struct usage *usage = map_at(rows, i);
        for (uint64_t rest = relation->columns_used % (UINT64_C(1) << COUNT_OF(columns)); rest; rest &= rest - 1)
            values[__builtin_ctzll(rest)] = value_of(usage, &columns[__builtin_ctzll(rest)], scope->groups);
        run_attributes_values(attributes, scope->store, usage->key.attributes, values + COUNT_OF(columns));
        relation_add(relation, usage->key.group, values);
    }
    map_release(rows);
}

static void add_to_totals(struct map *totals, const struct usage *usage)
{
    struct usage_key key = usage->key;
    key.group = ALL_GROUPS;
    struct usage *total = map_put(totals, &key);
    total->jobs += usage->jobs_once;
    total->started += usage->started_once;
    total->unstarted += usage->unstarted_once;
    total->longest = larger(total->longest, usage->longest);
    for (size_t measure = 0; measure < MEASURE_COUNT; measure++)
        total->measures[measure] = add_capped(total->measures[measure], usage->measures[measure]);
}

static void load(struct relation *relation, const struct scope *scope)
{
    struct map rows = MAP_OF(struct usage), totals = MAP_OF(struct usage);
    struct run_attributes attributes;
    uint32_t allowed = scope->only_sums ? (1U << DIMENSION_COUNT) - 1 : UINT32_MAX;
    run_attributes_init(&attributes, (uint32_t)(relation->columns_used >> COUNT_OF(columns)) & allowed);
    bool longest = relation_uses(relation, LONGEST_JOB) || relation_uses(relation, LONGEST_SECONDS);
    aggregate_usage(scope->groups, scope->run_filter,
                    &(struct usage_needs){sum_needs_of(relation, scope), &attributes,
                                          relation_uses(relation, UNSTARTED), longest && !scope->only_sums,
                                          relation_uses(relation, SINCE)},
                    &rows);
    for (size_t i = 0; i < rows.count; i++)
        add_to_totals(&totals, map_at(&rows, i));
    add_rows(relation, scope, &attributes, &rows);
    add_rows(relation, scope, &attributes, &totals);
    run_attributes_release(&attributes);
}

const struct relation_kind usage_relation = {"usage", .declare = declare, .has_totals = true, .widen = widen,
                                             .load = load};
