#include "usage/scope.h"

void scope_scan(const struct scope *scope, struct scan scan)
{
    scan.window = scope->groups->selection->window;
    scan.dimensions |= scope->groups->dimensions;
    scan.only_gpu_runs = scope->only_gpu_runs;
    scan_runs(scope->run_filter, &scan);
}
