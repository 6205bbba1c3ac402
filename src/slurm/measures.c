#include "slurm/measures.h"

#define BIT(amount) (1U << AMOUNT_##amount)

static const struct {
    unsigned amounts;
    enum metric metric; /* METRIC_COUNT if it needs no measurement */
} needs[MEASURE_COUNT] = {
    [MEASURE_NODE_SECONDS] = {BIT(NODES) | BIT(SECONDS), METRIC_COUNT},
    [MEASURE_CPU_SECONDS] = {BIT(CPUS) | BIT(SECONDS), METRIC_COUNT},
    [MEASURE_GPU_SECONDS] = {BIT(GPUS) | BIT(SECONDS), METRIC_COUNT},
    [MEASURE_MEM_MIB_SECONDS] = {BIT(MEMORY_MIB) | BIT(SECONDS), METRIC_COUNT},
    [MEASURE_BILLING_SECONDS] = {BIT(BILLING) | BIT(SECONDS), METRIC_COUNT},
    [MEASURE_SECONDS] = {BIT(SECONDS), METRIC_COUNT},
    [MEASURE_GPU_PEAK_BUSY_MS] = {BIT(GPU_PEAK_BUSY_MS), METRIC_GPU_PEAK},
    [MEASURE_GPU_MEAN_BUSY_MS] = {BIT(GPU_MEAN_BUSY_MS), METRIC_COUNT},
    [MEASURE_CPU_USED_MS] = {BIT(CPU_MS), METRIC_CPU},
    [MEASURE_CPU_EXCESS_MS] = {BIT(CPU_MS) | BIT(CPUS) | BIT(SECONDS), METRIC_CPU},
    [MEASURE_MEM_USED_MIB_SECONDS] = {BIT(PEAK_MEMORY_BYTES) | BIT(MEMORY_MIB) | BIT(SECONDS), METRIC_MEMORY},
    [MEASURE_LIMIT_SECONDS] = {BIT(LIMIT_SECONDS) | BIT(SECONDS), METRIC_COUNT},
    [MEASURE_ENERGY_JOULES] = {BIT(ENERGY_JOULES), METRIC_ENERGY},
    [MEASURE_READ_BYTES] = {BIT(READ_BYTES), METRIC_IO},
    [MEASURE_WRITTEN_BYTES] = {BIT(WRITTEN_BYTES), METRIC_IO},
    [MEASURE_MEM_EXCESS_MIB_SECONDS] = {BIT(PEAK_MEMORY_BYTES) | BIT(MEMORY_MIB) | BIT(SECONDS), METRIC_MEMORY},
};

unsigned measure_amounts(enum measure measure)
{
    return needs[measure].amounts;
}

status_bits measure_depends_on(enum measure measure)
{
    enum metric metric = needs[measure].metric;
    return (status_bits)needs[measure].amounts << STATUS_BITS_FIRST_AMOUNT |
           (metric < METRIC_COUNT ? STATUS_BITS_OF_METRIC(metric) : 0);
}

bool measure_is_known(enum measure measure, status_bits bits)
{
    enum metric metric = needs[measure].metric;
    return !(bits >> STATUS_BITS_FIRST_AMOUNT & needs[measure].amounts) &&
           (metric == METRIC_COUNT || verdict_counts(verdict_of(bits, metric)));
}

inline int64_t measure_total(enum measure measure, const struct figures *figures)
{
    const int64_t *amounts = figures->amounts;
    int64_t seconds = amounts[AMOUNT_SECONDS];
    if (!figures->held || !measure_is_known(measure, figures->statuses))
        return 0;
    switch (measure) {
    case MEASURE_NODE_SECONDS:
    case MEASURE_CPU_SECONDS:
    case MEASURE_GPU_SECONDS:
    case MEASURE_MEM_MIB_SECONDS:
    case MEASURE_BILLING_SECONDS:
        return amounts[__builtin_ctz(needs[measure].amounts & ~BIT(SECONDS))] * seconds;
    case MEASURE_CPU_EXCESS_MS:
        return larger(0, amounts[AMOUNT_CPU_MS] - scale(amounts[AMOUNT_CPUS] * seconds, 1000, 1));
    case MEASURE_MEM_USED_MIB_SECONDS:
        return scale(amounts[AMOUNT_PEAK_MEMORY_BYTES], seconds, MIB);
    case MEASURE_MEM_EXCESS_MIB_SECONDS:
        return larger(0, scale(amounts[AMOUNT_PEAK_MEMORY_BYTES], seconds, MIB) - amounts[AMOUNT_MEMORY_MIB] * seconds);
    case MEASURE_LIMIT_SECONDS:
        return amounts[AMOUNT_LIMIT_SECONDS];
    default:
        return amounts[__builtin_ctz(needs[measure].amounts)];
    }
}

void measure_totals(const struct figures *figures, int64_t totals[MEASURE_COUNT])
{
#pragma GCC unroll 16
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        totals[measure] = measure_total(measure, figures);
}
