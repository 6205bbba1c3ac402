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
