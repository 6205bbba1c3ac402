/* What a check has to work with. */
#pragma once

#include "doctor/doctor.h"
#include "slurm/figures.h"

/* The runs that are alike in these, and began on one day. */
struct cohort {
    struct {
        int64_t day;                 /* UNDATED for runs without times */
        uint32_t cluster, partition; /* ids of names, or 0 */
        quality quality;
    } key;
    int64_t runs;
};

/* One cluster under examination. */
struct examination {
    struct store *store;
    struct window window;
    enum doctor_scope scope;
    int64_t cluster;           /* the id of its name, or UNKNOWN for runs that name none; as it is in the runs table */
    const char *name;          /* NULL if it has none */
    const char *on;            /* " on NAME", or empty */
    const struct map *cohorts; /* of all the clusters in the window, by day */
    int64_t first_day, last_day; /* on which its runs held allocations, in any window; UNKNOWN if none did */
    bool is_first;               /* for checks of the database as a whole, which run once */
    struct arena *arena;
    struct table *findings;
};

/* Each is defined in a file src/doctor/check_NAME.c as `const struct check check_NAME`, and run for each cluster. */
struct check {
    int order;
    enum doctor_scope scope; /* the narrowest that takes it in */
    void (*run)(const struct examination *examination);
};

/* How many there are of something, and the days that they span, which may be UNKNOWN. */
struct spread {
    int64_t count, first_day, last_day;
};

#define NO_SPREAD ((struct spread){0, UNKNOWN, UNKNOWN})

struct diagnosis {
    const char *check;
    bool is_notice; /* it needs no action, or may be harmless */
    struct spread spread;
    const char *fix;
};

/* Adds a finding. The text is a sentence without its full stop. */
void diagnose(const struct examination *examination, struct diagnosis diagnosis, const char *format, ...)
    PRINTF_LIKE(3);

void spread_add(struct spread *spread, int64_t day, int64_t count);

/* "on 2026-11-03", "from 2026-11-03 to 2026-11-05" or "without times". */
const char *spread_days(const struct examination *examination, struct spread spread);

/* "1 run" or "12 runs". */
const char *counted(const struct examination *examination, int64_t count, const char *noun);

/* Whether the cluster has run for a month since, so that the cause has evidently been removed. */
bool spread_is_past(const struct examination *examination, struct spread spread);

/* The sacct command that exports those days of the cluster in full. */
const char *export_command(const struct examination *examination, struct spread spread);

/* The cluster's next cohort, or NULL. `at` starts as 0. */
const struct cohort *next_cohort(const struct examination *examination, size_t *at);
