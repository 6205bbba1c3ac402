/* Where telemetry contradicts Slurm's readings, and where it cannot be put to use. */
#include "doctor/check.h"

#include "doctor/check_telemetry.sql.h"
#include "store/derived/sums.h"
#include "telemetry/devices.h"
#include "telemetry/samples/reader.h"

enum {
    NODES_NAMED = 12
};

struct node_runs {
    symbol key;
    int64_t runs;
};

static bool may_be_contradicted(const struct run_group *group)
{
    enum verdict peak = verdict_of(group->key.statuses, METRIC_GPU_PEAK);
    return verdicts[peak].status == DOUBTFUL && peak != VERDICT_MIG &&
           verdict_of(group->key.statuses, METRIC_GPU) == VERDICT_MEASURED;
}

static int most_runs_first(const void *first, const void *second)
{
    const struct node_runs *a = first, *b = second;
    return a->runs != b->runs ? compare_numbers(b->runs, a->runs)
                              : strverscmp(symbol_text(a->key), symbol_text(b->key));
}

static struct day_range find_contradictions(const struct check_context *context, struct map *run_counts)
{
    struct db *db = &context->store->db;
    struct day_range range = EMPTY_DAY_RANGE;
    struct host_names nodes = {0};
    int64_t last_day = UNKNOWN;
    for (const struct run_group *group = NULL; (group = next_run_group(context, group));) {
        if (group->key.day == last_day || !may_be_contradicted(group))
            continue;
        last_day = group->key.day;
        for (sqlite3_stmt *row = db_query(db, sql_contradicted, "iii", last_day, context->cluster, (int64_t)UNDATED);
             db_next(db, row);) {
            day_range_add(&range, last_day, 1);
            host_names_expand(&nodes, db_bytes(row, 0));
            for (size_t i = 0; i < nodes.of.count; i++)
                ((struct node_runs *)map_put(run_counts, &nodes.of.items[i]))->runs++;
        }
    }
    free(nodes.of.items);
    return range;
}

static void check_contradictions(const struct check_context *context)
{
    struct map run_counts = MAP_OF(struct node_runs);
    struct buffer nodes = {0};
    struct day_range range = find_contradictions(context, &run_counts);
    map_sort(&run_counts, most_runs_first);
    for (size_t i = 0; i < run_counts.count && i < NODES_NAMED; i++)
        buffer_format(&nodes, "%s%s", i ? ", " : ". Their nodes: ",
                      symbol_text(((const struct node_runs *)map_at(&run_counts, i))->key));
    if (run_counts.count > NODES_NAMED)
        buffer_format(&nodes, " and %zu more", run_counts.count - NODES_NAMED);
    add_finding_for(context, "gpu-contradicted", range,
                    "On those nodes, check that gres.conf has AutoDetect=nvml (rsmi for AMD) and that 'slurmd -G' "
                    "finds the GPUs. Reports use the mean for these runs.",
                    "Slurm read zero GPU utilization for %s%s, started %s, where telemetry shows work%s",
                    counted(context, range.count, "run"), context->on, day_range_days(context, range),
                    buffer_text(&nodes));
    buffer_release(&nodes);
    map_release(&run_counts);
}

static void check_attribution(const struct check_context *context)
{
    struct db *db = &context->store->db;
    struct day_range range = EMPTY_DAY_RANGE;
    sqlite3_stmt *row = db_query(db, sql_unattributed, "iiii", context->cluster, context->window.since,
                                 context->window.until, (int64_t)EVIDENCE_NONE);
    while (db_next(db, row))
        day_range_add(&range, day_of_time(db_integer(row, 0)), 1);
    if (range.count)
        add_finding(context, "gpu-unattributed", true, range,
                    "Keep the exporter's job label (hpc_job or job_id), or install gpu-prolog.sh and import its log. "
                    "The indexes of 'scontrol -d show job' need a map of the GPUs.",
                    "No mean GPU utilization for %s%s, started %s: their nodes have telemetry, but nothing says which "
                    "of the GPUs were theirs",
                    counted(context, range.count, "run"), context->on, day_range_days(context, range));
}

static void run(const struct check_context *context)
{
    check_contradictions(context);
    check_attribution(context);
}

const struct check check_telemetry = {60, DOCTOR_QUICK, run};
