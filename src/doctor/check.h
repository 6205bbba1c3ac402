/* What a check has to work with. */
#pragma once

#include "doctor/doctor.h"
#include "slurm/figures.h"

/* The number of runs that began on one day and have the same cluster, partition and statuses. */
struct run_group {
    struct {
        int64_t day;                 /* UNDATED for runs without times */
        uint32_t cluster, partition; /* ids of names, or 0 */
        status_bits statuses;
    } key;
    int64_t runs;
};

/* The cluster that is being checked. */
struct check_context {
    struct store *store;
    struct window window;
    enum doctor_scope scope;
    int64_t cluster;          /* the id of its name, or UNKNOWN for runs that name none; as it is in the runs table */
    const char *name;         /* NULL if it has none */
    const char *on;           /* " on NAME", or empty */
    const struct map *groups; /* of all the clusters in the window, by day */
    int64_t first_day, last_day; /* on which its runs held allocations, in any window; UNKNOWN if none did */
    bool is_first;               /* for checks of the database as a whole, which run once */
    struct arena *arena;
    struct table *findings;
};

/* Each is defined in a file src/doctor/check_NAME.c as `const struct check check_NAME`, and run for each cluster. */
struct check {
    int order;
    enum doctor_scope scope; /* the narrowest scope in which the check runs */
    void (*run)(const struct check_context *context);
};

/* How many there are of something, and the days that they span, which may be UNKNOWN. */
struct day_range {
    int64_t count, first_day, last_day;
};

#define EMPTY_DAY_RANGE ((struct day_range){0, UNKNOWN, UNKNOWN})

#define UNDATED_COUNT(count) ((struct day_range){count, UNKNOWN, UNKNOWN})

/* Adds a finding. A notice needs no action, or may be harmless. The text is a sentence without its full stop. */
void add_finding(const struct check_context *context, const char *check, bool is_notice, struct day_range range,
                 const char *fix, const char *format, ...) PRINTF_LIKE(6);
/* The same, but only if the range counts anything. The finding is a notice if the range is past, else a problem. */
#define add_finding_for(context, check, range, ...)                                                                    \
    ((range).count ? add_finding(context, check, day_range_is_past(context, range), range, __VA_ARGS__) : (void)0)

void day_range_add(struct day_range *range, int64_t day, int64_t count);

/* "on 2026-11-03", "from 2026-11-03 to 2026-11-05" or "without times". */
const char *day_range_days(const struct check_context *context, struct day_range range);

/* "1 run" or "12 runs". */
const char *counted(const struct check_context *context, int64_t count, const char *noun);

/* Such as "12 runs on hpc from 2026-11-03 to 2026-11-05". */
const char *counted_in_range(const struct check_context *context, struct day_range range, const char *noun);

/* Whether the cluster has run for a month after the range, so that the cause has evidently been removed. */
bool day_range_is_past(const struct check_context *context, struct day_range range);

/* The sacct command that exports those days of the cluster in full. */
const char *export_command(const struct check_context *context, struct day_range range);

/* The cluster's group of runs that follows `previous`, or its first for NULL. NULL after the last. */
const struct run_group *next_run_group(const struct check_context *context, const struct run_group *previous);
