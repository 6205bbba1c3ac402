/* Covers a window with the coarsest sums that can serve, and with single runs at its edges. */
#pragma once

#include "usage/groups.h"
#include "usage/run_attributes.h"
#include "usage/scan.h"

/* The totals of the runs in one group that are alike in the quality and the facts that a report looks at. */
struct usage {
    struct usage_key {
        uint64_t group;
        status_bits statuses;
        uint32_t attributes; /* their number in struct run_attributes */
        uint32_t span;       /* 0 unless spans are kept apart */
    } key;
    int64_t jobs, started, unstarted;
    int64_t jobs_once, started_once, unstarted_once; /* each run in only one group, for the total line */
    int64_t longest;                                 /* Elapsed << 32 | ~raw job id, or 0 */
    int64_t measures[MEASURE_COUNT];
};

struct usage_needs {
    struct sum_needs sums; /* but for the dimensions, which follow from the groups, the sieve and the facts */
    struct run_attributes *attributes;
    bool unstarted, longest, spans_apart;
};

/* Fills a map of struct usage. */
void aggregate_usage(struct groups *groups, struct run_filter *run_filter, const struct usage_needs *wanted,
                     struct map *usage);

/* The same for what the sums alone know. */
static inline void aggregate_sums(struct groups *groups, struct run_filter *run_filter, struct sum_needs needs,
                                  struct map *usage)
{
    aggregate_usage(groups, run_filter, &(struct usage_needs){needs, .attributes = &(struct run_attributes){0}}, usage);
}

/* The whole days on which runs held allocations, or ALL_HISTORY if there are none. */
struct window history_extent(struct store *store);
