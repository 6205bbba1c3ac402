/* Covers a window with the coarsest sums that can serve, and with single runs at its edges. */
#pragma once

#include "usage/groups.h"
#include "usage/run_attributes.h"
#include "usage/scan.h"

/* The totals of the runs in one group that are alike in the quality and the facts that a report looks at. */
struct usage {
    struct usage_key {
        uint64_t group;
        quality quality;
        uint32_t facts; /* their number in struct facts */
        uint32_t span;  /* 0 unless spans are kept apart */
    } key;
    int64_t jobs, started, unstarted;
    int64_t jobs_once, started_once, unstarted_once; /* each run in only one group, for the total line */
    int64_t longest;                                 /* Elapsed << 32 | ~raw job id, or 0 */
    int64_t measures[MEASURE_COUNT];
};

struct usage_needs {
    struct sum_needs sums; /* but for the dimensions, which follow from the groups, the sieve and the facts */
    struct facts *facts;
    bool unstarted, longest, spans_apart;
};

/* Fills a map of struct usage. */
void cover_usage(struct groups *groups, struct sieve *sieve, const struct usage_needs *wanted, struct map *usage);

/* The same for what the sums alone know. */
static inline void cover_window(struct groups *groups, struct sieve *sieve, struct sum_needs needs, struct map *usage)
{
    cover_usage(groups, sieve, &(struct usage_needs){needs, .facts = &(struct facts){0}}, usage);
}

/* The whole days on which runs held allocations, or ALL_HISTORY if there are none. */
struct window history_extent(struct store *store);
