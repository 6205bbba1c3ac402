/* What a report is about: its runs and their groups. */
#pragma once

#include "usage/groups.h"
#include "usage/scan.h"

struct scope {
    struct store *store;
    struct groups *groups;
    struct run_filter *run_filter;
    bool only_gpu_runs;
    bool only_sums; /* nothing is loaded that needs every run to be read */
};

/* Does scan_runs for the scope's window and runs, and adds the dimensions that its groups need. */
void scope_scan(const struct scope *scope, struct scan scan);

/* The latest moment that any export of jobs shows, or UNKNOWN. */
int64_t last_activity(struct store *store);

/*
 * The time from which nothing counts as idle, because nothing is known of it. That is the present, or else the last
 * export if jobs were running then and the window does not end in the past.
 */
int64_t scope_known_until(const struct scope *scope);
