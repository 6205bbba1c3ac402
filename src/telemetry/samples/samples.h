/* Readings of one gauge over time, and the compact form in which they are stored. */
#pragma once

#include "base/buffer.h"

#define SECOND_MS INT64_C(1000)
#define DAY_MS (DAY * SECOND_MS)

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

struct sample {
    int64_t time; /* Unix milliseconds */
    int32_t value;
    int32_t gap; /* the milliseconds that it stands for; 0 if its series had no other sample */
};

struct samples {
    ARRAY(struct sample) of;
};

/* Orders them by time, and makes one of those that have the same, in a way that no order can change. */
void samples_settle(struct samples *samples);

/* Adds settled samples to settled ones, and settles them. */
void samples_merge(struct samples *samples, const struct samples *other);

/* The smallest gap between settled samples, or 0. A few stray ones, as a restarted logger leaves, are passed over. */
int32_t samples_smallest_gap(const struct samples *samples);

/* Gives each settled sample a gap, if any can be told, and lets none reach past the next. */
void samples_fit_gaps(struct samples *samples);

/* Adds the samples of `other` that fall where none of `samples` stands. Both are settled and fitted. */
void samples_fill_from(struct samples *samples, const struct samples *other);

/* The part of settled samples in [since, until), in seconds. It is a view, and is not to be freed. */
struct samples samples_between(const struct samples *samples, int64_t since, int64_t until);

/* Adds the stored form of settled samples of that UTC day. */
void samples_pack(const struct sample *samples, size_t count, int64_t day, struct buffer *out);

/* Adds the stored samples that lie in [since, until), in seconds. */
void samples_unpack(struct slice packed, int64_t day, int64_t since, int64_t until, struct samples *out);

struct integral {
    int64_t observed; /* milliseconds */
    double sum;       /* of value x milliseconds */
    int64_t peak;     /* UNKNOWN without samples */
};

struct integral samples_integrate(const struct samples *samples);
