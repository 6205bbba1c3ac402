/* `selected_runs`: the ids of each group's runs, whether they held an allocation in the window or only waited. */
#include "report/relations/relation.h"

struct selected_runs {
    struct relation *relation;
    struct groups *groups;
    int64_t run;
    ARRAY(int64_t) last_runs; /* for each group, so that a run in several spans is listed once */
};

static void list_in_group(void *context, const struct group_share *share)
{
    struct selected_runs *listing = context;
    int64_t *last_run = ARRAY_AT(listing->last_runs, share->group);
    if (*last_run != listing->run)
        relation_add(listing->relation, share->group, (struct value[]){integer_value(listing->run)});
    *last_run = listing->run;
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
    struct scan scan = {.extra = "r.id", .visit = list_run, .context = &listing};
    scope_scan(scope, scan);
    scan.extra =
        "r.id, coalesce(r.submit_time, r.end_time), iif(r.is_finished, coalesce(r.end_time, r.submit_time), NULL)";
    scan.runs = RUNS_UNSTARTED;
    if (!scope->only_gpu_runs)
        scope_scan(scope, scan);
    free(listing.last_runs.items);
}

const struct relation_kind selected_runs_relation = {"selected_runs", "run_id", .widen = widen_to_unstarted,
                                                     .load = load};
