/* Where telemetry contradicts Slurm's readings, and where it cannot be put to use. */
#include "doctor/check.h"

#include "doctor/check_telemetry.sql.h"
#include "store/derived/sums.h"
#include "telemetry/devices.h"

enum {
    NODES_NAMED = 12
};

struct suspect {
    symbol key;
    int64_t runs;
};

static bool may_be_contradicted(const struct cohort *cohort)
{
    enum verdict peak = quality_verdict(cohort->key.quality, METRIC_GPU_PEAK);
    return verdicts[peak].status == DOUBTFUL && peak != VERDICT_MIG &&
           quality_verdict(cohort->key.quality, METRIC_GPU) == VERDICT_MEASURED;
}

static int most_runs_first(const void *first, const void *second)
{
    const struct suspect *a = first, *b = second;
    return a->runs != b->runs ? compare_numbers(b->runs, a->runs)
                              : strverscmp(symbol_text(a->key), symbol_text(b->key));
}

static struct spread find_contradictions(const struct examination *examination, struct map *suspects)
{
    struct db *db = &examination->store->db;
    struct spread spread = NO_SPREAD;
    struct host_names nodes = {0};
    int64_t last_day = UNKNOWN;
    size_t at = 0;
    for (const struct cohort *cohort; (cohort = next_cohort(examination, &at));) {
        if (cohort->key.day == last_day || !may_be_contradicted(cohort))
            continue;
        last_day = cohort->key.day;
        for (sqlite3_stmt *row = db_query(db, sql_contradicted, "ii", last_day, examination->cluster);
             db_next(db, row);) {
            spread_add(&spread, last_day, 1);
            host_names_expand(&nodes, db_bytes(row, 0));
            for (size_t i = 0; i < nodes.of.count; i++)
                ((struct suspect *)map_put(suspects, &nodes.of.items[i]))->runs++;
        }
    }
    free(nodes.of.items);
    return spread;
}

static void check_contradictions(const struct examination *examination)
{
    struct map suspects = MAP_OF(struct suspect);
    struct buffer nodes = {0};
    struct spread spread = find_contradictions(examination, &suspects);
    map_sort(&suspects, most_runs_first);
    for (size_t i = 0; i < suspects.count && i < NODES_NAMED; i++)
        buffer_format(&nodes, "%s%s",
                      i ? ", " : ". Their nodes: ", symbol_text(((const struct suspect *)map_at(&suspects, i))->key));
    if (suspects.count > NODES_NAMED)
        buffer_format(&nodes, " and %zu more", suspects.count - NODES_NAMED);
    if (spread.count)
        diagnose(examination,
                 (struct diagnosis){"gpu-contradicted", spread_is_past(examination, spread), spread,
                                    "On those nodes, check that gres.conf has AutoDetect=nvml (rsmi for AMD) and that "
                                    "'slurmd -G' finds the GPUs. Reports use the mean for these runs."},
                 "Slurm read zero GPU utilization for %s%s, started %s, where telemetry shows work%s",
                 counted(examination, spread.count, "run"), examination->on, spread_days(examination, spread),
                 buffer_text(&nodes));
    buffer_release(&nodes);
    map_release(&suspects);
}

static void check_attribution(const struct examination *examination)
{
    struct db *db = &examination->store->db;
    struct spread spread = NO_SPREAD;
    sqlite3_stmt *row = db_query(db, sql_unattributed, "iii", examination->cluster, examination->window.since,
                                 examination->window.until);
    while (db_next(db, row))
        spread_add(&spread, day_of_time(db_integer(row, 0)), 1);
    if (spread.count)
        diagnose(examination,
                 (struct diagnosis){"gpu-unattributed", true, spread,
                                    "Keep the exporter's job label (hpc_job or job_id), or install gpu-prolog.sh and "
                                    "import its log. The indexes of 'scontrol -d show job' need a map of the GPUs."},
                 "No mean GPU utilization for %s%s, started %s: their nodes have telemetry, but nothing says which "
                 "of the GPUs were theirs",
                 counted(examination, spread.count, "run"), examination->on, spread_days(examination, spread));
}

static void run(const struct examination *examination)
{
    check_contradictions(examination);
    check_attribution(examination);
}

const struct check check_telemetry = {60, DOCTOR_EVERYTHING, run};
