/* Goes through the runs of a window one by one, reading only the columns that are needed. */
#pragma once

#include "store/derived/sums.h"
#include "usage/selection.h"

/* Applies the filters on plain fields, and remembers for each name whether they keep it. */
struct run_filter {
    struct store *store;
    const struct selection *selection;
    unsigned dimensions; /* a bit for each that is filtered */
    bool filters_job_names, only_array_tasks;
    ARRAY(int8_t) is_kept[DIMENSION_COUNT]; /* by a name's id: 1, -1, or 0 until the name has been tested */
};

void run_filter_init(struct run_filter *run_filter, struct store *store, const struct selection *selection);
bool run_filter_keeps(struct run_filter *run_filter, const uint32_t names[DIMENSION_COUNT]);
void run_filter_release(struct run_filter *run_filter);

struct scanned_run {
    struct sum_key key;     /* the dimensions that were asked for, and the id of the statuses */
    struct figures figures; /* the span, the statuses, and the amounts that were asked for */
    sqlite3_stmt *row;      /* its first columns are the scan's `extra` ones */
};

enum scanned_runs {
    RUNS_HELD,          /* those that held an allocation in the window */
    RUNS_HELD_OR_LATER, /* and those that waited in it, and held one later */
    RUNS_UNSTARTED      /* those that waited in it, and never held one */
};

struct scan {
    struct window window; /* ALL_HISTORY takes in the runs without times too */
    unsigned dimensions;  /* a bit for each */
    unsigned amounts;     /* likewise */
    bool only_gpu_runs;   /* and those whose number of GPUs is unknown */
    const char *extra;    /* more columns, as SQL over "runs r", or NULL */
    void (*visit)(void *context, const struct scanned_run *run);
    void *context;
    enum scanned_runs runs;
};

/* Visits once each run that the filters on plain fields and on the job's name keep. */
void scan_runs(struct run_filter *run_filter, const struct scan *scan);

/* The run_filter that keeps every run. It needs no release. */
#define ALL_RUNS(of_store) (&(struct run_filter){of_store, .selection = &(struct selection){.window = ALL_HISTORY}})

/* The amounts that a set of measures is made of. */
unsigned amounts_for(unsigned measures);
