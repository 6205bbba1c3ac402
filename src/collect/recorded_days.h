/*
 * Decides how much of what sacct was asked for counts as recorded. It answers as usual for days that slurmdbd has
 * purged, and for those whose records slurmctld has yet to deliver.
 */
#pragma once

#include "collect/sacct_fetch.h"

/* The state of fetching one window, a part at a time from its start. */
struct recorded_days {
    int64_t since, now;
    int64_t kept_since; /* from when slurmdbd has all runs; UNKNOWN until a run that has ended shows it */
    /* While nothing but the runs tells: the days without one before the first, and since the last. */
    int64_t first_silence, last_end;
};

bool recorded_days_begin(struct recorded_days *days, struct sacct_fetch *fetch, struct window window,
                         struct error *error);

/*
 * Records the time up to the end of the file's window, inside its transaction. `cluster` may be NULL. Returns how far
 * slurmdbd seems to have got, which is where the next collection must go on.
 */
int64_t recorded_days_add(struct recorded_days *days, const struct import_file *file, const char *cluster);
