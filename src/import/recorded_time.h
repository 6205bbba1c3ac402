/* Notes which time each file records: the window that it was declared to have, or else one inferred from its rows. */
#pragma once

#include "store/recorded/time_sets.h"

/* What one file has of one cluster. */
struct file_time {
    symbol cluster;
    enum time_set set; /* of jobs, events or telemetry */
    struct export_times times;
    int64_t made_by;
    struct window inferred;
};

struct file_times {
    ARRAY(struct file_time) of;
};

/* The entry of that cluster, which is added if it is new. Adding moves the others. */
struct export_times *file_times_of(struct file_times *list, enum time_set set, symbol cluster);

/*
 * Infers each entry's window, and stores it if `stores` is true. `file_time` is when the file was written.
 * The entries then need no release.
 */
void file_times_infer(struct file_times *list, struct store *store, int64_t file_time, bool stores);

/* Stores the window that these files have together. Where it is open, it ends as their inferred windows do. */
void file_times_declare(const struct file_times *list, struct store *store, struct window declared);

/* Fills the sets of a file of format 1 from its runs, its events and its log of imports. */
void recorded_time_upgrade(struct store *store);
