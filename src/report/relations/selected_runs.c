/* `selected_runs`: the ids of each group's runs, whether they held an allocation in the window or only waited. */
#include "report/relations/relation.h"

struct selected_runs {
    struct relation *relation;
    struct groups *groups;
    int64_t run;
    ARRAY(int64_t) last_runs; /* that each group was given */
};

static void list_in_group(void *context, const struct group_share *share, struct window piece)
{
    (void)piece;
    struct selected_runs *listing = context;
    while (share->group >= listing->last_runs.count)
        *ARRAY_PUSH(listing->last_runs) = 0;
    if (listing->last_runs.items[share->group] != listing->run)
        relation_add(listing->relation, share->group, (struct value[]){integer_value(listing->run)});
    listing->last_runs.items[share->group] = listing->run;
}

static void list_run(void *context, const struct scanned_run *run)
{
    struct selected_runs *listing = context;
    struct window stretch = {run->figures.from, run->figures.until};
    if (!run->figures.held) {
        stretch.since = db_integer(run->row, 1);
        stretch.until = known_or(db_integer(run->row, 2), LATEST_TIME);
    }
    listing->run = sqlite3_column_int64(run->row, 0);
    groups_walk(listing->groups, run->key.names, stretch, list_in_group, listing);
}

static void load(struct relation *relation, const struct scope *scope)
{
    struct selected_runs listing = {relation, .groups = scope->groups};
    struct scan scan = {scope->groups->selection->window,
                        scope->groups->dimensions,
                        0,
                        scope->only_gpu_runs,
                        "r.id",
                        list_run,
                        &listing,
                        RUNS_HELD};
    scan_runs(scope->run_filter, &scan);
    scan.extra =
        "r.id, coalesce(r.submit_time, r.end_time), iif(r.is_finished, coalesce(r.end_time, r.submit_time), NULL)";
    scan.runs = RUNS_UNSTARTED;
    if (!scope->only_gpu_runs)
        scan_runs(scope->run_filter, &scan);
    free(listing.last_runs.items);
}

const struct relation_kind selected_runs_relation = {"selected_runs", "run_id", .widen = widen_to_unstarted,
                                                     .load = load};
