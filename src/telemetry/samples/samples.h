/* Readings of one gauge over time. */
#pragma once

#include "store/sample_blocks.h"

/* The numbers are part of the database format. */
enum gauge {
    GAUGE_UTIL, /* these three are in parts of FULLY_BUSY */
    GAUGE_ENGINE_ACTIVE,
    GAUGE_SM_ACTIVE,
    GAUGE_MEMORY_USED, /* these in MiB */
    GAUGE_MEMORY_TOTAL,
    GAUGE_MEMORY_FREE,
    GAUGE_MEMORY_RESERVED,
    GAUGE_POWER, /* these in parts of WATT */
    GAUGE_PACKAGE_POWER,
    GAUGE_COUNT
};

enum {
    FULLY_BUSY = 10000,
    WATT = 10
};

/* Sorts the samples by time and merges those with the same time. The result does not depend on their earlier order. */
void samples_sort(struct samples *samples);

/* Adds sorted samples to sorted ones, and keeps the result sorted. */
void samples_merge(struct samples *samples, const struct samples *other);

/* The smallest gap between sorted samples, or 0. A few shorter gaps, as a restarted logger leaves, are ignored. */
int32_t samples_smallest_gap(const struct samples *samples);

/* Gives each sorted sample its series' usual gap if it has none, and cuts any gap that reaches past the next sample. */
void samples_fit_gaps(struct samples *samples);

/* Adds the samples of `other` for the times that `samples` does not cover. Both must be sorted, with fitted gaps. */
void samples_fill_from(struct samples *samples, const struct samples *other);

/* The sorted samples in [since, until), in seconds. The result points into them, and must not be freed. */
struct samples samples_between(const struct samples *samples, int64_t since, int64_t until);

struct integral {
    int64_t observed; /* milliseconds */
    double sum;       /* of value x milliseconds */
    int64_t peak;     /* UNKNOWN without samples */
};

struct integral samples_integrate(const struct samples *samples);
