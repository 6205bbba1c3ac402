/* Daily and monthly sums of the runs' measures, and the record of which runs to look at for a day. */
#pragma once

#include "base/time/window.h"
#include "slurm/measures.h"
#include "store/runs.h"

/* The day and the month of the runs that have no times. */
#define UNDATED INT64_C(-1)

enum {
    VALUE_STARTED,    /* runs that began in the period */
    VALUE_CARRIED_IN, /* runs that were under way when it began */
    VALUE_OF_MEASURE, /* the measures follow */
    VALUE_COUNT = VALUE_OF_MEASURE + MEASURE_COUNT
};

struct sum {
    struct sum_key {
        uint32_t names[DIMENSION_COUNT]; /* ids; 0 for none, and for what the tier leaves out */
        uint32_t statuses;               /* an id */
    } key;
    int64_t values[VALUE_COUNT];
};

/*
 * The dimensions, measures and statuses that a reader needs. The fewer they are, the smaller the tier that can serve
 * it.
 */
struct sum_needs {
    unsigned dimensions, measures; /* a bit for each */
    status_bits statuses;
    bool only_gpu_runs; /* and those whose number of GPUs is unknown */
};

/* The stored entries are differences, so a group can come several times, and with negative values. */
typedef void sum_visitor(void *context, const struct sum *sum);

/* Visits the sums of one day or one month. Values beyond those needed are not set. */
void sums_visit(struct store *store, bool by_month, int64_t period, const struct sum_needs *needs, sum_visitor *visit,
                void *context);

/* Visits every entry of every tier. */
typedef void stored_sum_visitor(void *context, int64_t tier, int64_t period, const struct sum *sum);
void sums_visit_all(struct store *store, stored_sum_visitor *visit, void *context);

/* The first and last day on which a run held an allocation. False if none did. */
bool sums_extent(struct store *store, int64_t *first_day, int64_t *last_day);

/*
 * The FROM and WHERE of a statement over the runs that may have waited or run on the days from ?1 to ?2. Each comes
 * once, as a row `r` of the view decoded_runs.
 */
const char *from_runs_of_days(struct store *store);

/* Counts a run in (+1) or out (-1). Nothing is stored before sums_flush. */
void sums_count(struct store *store, const struct run *run, int64_t sign);
/* Replaces the joules of a run that is counted. */
void sums_change_energy(struct store *store, const struct sum_key *key, bool has_gpus, struct window span,
                        int64_t before, int64_t after);
void sums_flush(struct store *store);

struct changed_month {
    int64_t key;
};

/* The months whose sums were flushed since the caller last cleared this map. */
struct map *sums_changed_months(struct store *store);

void sums_erase(struct store *store);

/* Erases the sums and counts every run again, with the figures that it has. */
void sums_recount(struct store *store);
void pending_sums_release(struct store *store);
