#include "usage/scope.h"

#include "base/time/datetime.h"
#include "usage/scope.sql.h"

void scope_scan(const struct scope *scope, struct scan scan)
{
    scan.window = scope->groups->selection->window;
    scan.dimensions |= scope->groups->dimensions;
    scan.only_gpu_runs = scope->only_gpu_runs;
    scan_runs(scope->run_filter, &scan);
}

int64_t last_activity(struct store *store)
{
    return db_run(&store->db, sql_last_activity, "");
}

int64_t scope_known_until(const struct scope *scope)
{
    int64_t last = last_activity(scope->store), until = scope->groups->selection->window.until;
    bool had_running_jobs = known(last) && db_run(&scope->store->db, sql_running_until, "") > last - HOUR;
    return had_running_jobs && (!known(until) || until >= clock_now()) ? last : larger(clock_now(), last);
}
