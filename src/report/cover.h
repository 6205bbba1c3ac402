/* Covers a window with the coarsest sums that can serve, and with single runs at its edges. */
#pragma once

#include "report/groups.h"
#include "report/scan.h"

/* The totals of the runs in one group that are alike in the quality that a report looks at. */
struct usage {
    struct {
        uint64_t group;
        quality quality;
    } key;
    int64_t jobs, started;
    int64_t jobs_once, started_once; /* each run in only one group, for the total line */
    int64_t measures[MEASURE_COUNT];
};

/* Fills a map of struct usage. The dimensions of `needs` are ignored: the groups and the sieve say which are needed. */
void cover_window(struct groups *groups, struct sieve *sieve, struct sum_needs needs, struct map *usage);

/* The whole days on which runs held allocations, or ALL_HISTORY if there are none. */
struct window history_extent(struct store *store);
