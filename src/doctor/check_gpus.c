/* GPUs that Slurm does not count, or whose use it does not see. */
#include "doctor/check.h"

#include "doctor/check_gpus.sql.h"
#include "slurm/hostlist.h"
#include "store/dictionary.h"

enum {
    LATEST_RUNS = 20000, /* that are looked at one by one */
    FEWEST_RUNS = 10,    /* as for a blind group */
    FEWEST_USERS = 3,
    FEWEST_WIDE_RUNS = 4,
    NODES_NAMED = 20
};

#define SILENT QUALITY_OF_TRAIT(TRAIT_GPU_SILENT)
#define ACTIVE QUALITY_OF_TRAIT(TRAIT_GPU_ACTIVE)
#define GATHERING_FIX                                                                                                  \
    "Set AutoDetect=nvml (rsmi for AMD) in gres.conf on those nodes, and in slurm.conf "                               \
    "JobAcctGatherType=jobacct_gather/cgroup and AccountingStorageTRES=gres/gpu. It needs Slurm 23.02 or later, "      \
    "built with NVML. Or import telemetry."
#define UPGRADE_FIX "Upgrade to Slurm 24.05.1 or later, and import telemetry for the past."

struct partition {
    uint32_t key;
    struct spread runs, blind, not_gathered;
    int64_t last_reading; /* the day */
};

static void take_partitions(const struct examination *examination, struct map *partitions)
{
    size_t at = 0;
    for (const struct cohort *cohort; (cohort = next_cohort(examination, &at));) {
        quality bits = cohort->key.quality;
        if (bits & QUALITY_UNKNOWN(AMOUNT_GPUS))
            continue;
        struct partition *partition = map_put(partitions, &cohort->key.partition);
        if (!partition->runs.count)
            *partition = (struct partition){partition->key, NO_SPREAD, NO_SPREAD, NO_SPREAD, UNKNOWN};
        spread_add(&partition->runs, cohort->key.day, cohort->runs);
        if (quality_verdict(bits, METRIC_GPU_PEAK) == VERDICT_BLIND)
            spread_add(&partition->blind, cohort->key.day, cohort->runs);
        if (quality_verdict(bits, METRIC_GPU) == VERDICT_NOT_GATHERED)
            spread_add(&partition->not_gathered, cohort->key.day, cohort->runs);
        if (bits & (SILENT | ACTIVE) || verdict_counts(quality_verdict(bits, METRIC_GPU)))
            partition->last_reading = larger(partition->last_reading, cohort->key.day);
    }
}

static const char *partition_name(const struct examination *examination, const struct partition *partition)
{
    return partition->key ? symbol_text(name_of_id(examination->store, partition->key)) : "(none)";
}

/* A cluster may simply have no GPUs. Its nodes, or a partition that is named after them, show that it has. */
static void check_tracking(const struct examination *examination, const struct map *partitions)
{
    struct db *db = &examination->store->db;
    struct spread runs = NO_SPREAD;
    if (!partitions->count || known(db_run(db, sql_has_gpus, "i", examination->cluster)))
        return;
    const char *sign = known(db_run(db, sql_has_gpu_nodes, "t", examination->name)) ? ", though nodes have GPUs" : NULL;
    for (size_t i = 0; i < partitions->count; i++) {
        const struct partition *partition = map_at(partitions, i);
        runs.count += partition->runs.count;
        if (!sign && strcasestr(partition_name(examination, partition), "gpu"))
            sign =
                arena_format(examination->arena, ", not even in partition %s", partition_name(examination, partition));
    }
    diagnose(examination,
             (struct diagnosis){"gpus-not-tracked", !sign, runs,
                                "Add gres/gpu, and gres/gpu:TYPE for each model, to slurm.conf: "
                                "AccountingStorageTRES=gres/gpu. Only jobs that start afterwards are counted."},
             "No run%s has gres/gpu in its AllocTRES%s. If jobs use GPUs, they are not tracked as a TRES, and their "
             "hours read 0",
             examination->on, sign ? sign : "");
}

static void check_partition(const struct examination *examination, const struct partition *partition)
{
    struct spread blind = partition->blind, unread = partition->not_gathered;
    if (blind.count)
        diagnose(examination,
                 (struct diagnosis){"blind-partition", spread_is_past(examination, blind), blind, GATHERING_FIX},
                 "GPUs in partition %s%s only ever read zero %s, in %s. Reports call them doubtful (blind)",
                 partition_name(examination, partition), examination->on, spread_days(examination, blind),
                 counted(examination, blind.count, "run"));
    /* While other runs have readings, those without were on nodes or in steps that cannot be measured. */
    if (unread.count && (!known(partition->last_reading) || partition->last_reading + 2 < unread.last_day))
        diagnose(examination,
                 (struct diagnosis){"gpu-use-not-gathered", spread_is_past(examination, unread), unread, GATHERING_FIX},
                 "Slurm gathered no gres/gpuutil for %s in partition %s%s %s, so their GPU utilization is unavailable",
                 counted(examination, unread.count, "GPU run"), partition_name(examination, partition), examination->on,
                 spread_days(examination, unread));
}

static void check_known_defect(const struct examination *examination)
{
    struct spread runs = NO_SPREAD;
    size_t at = 0;
    for (const struct cohort *cohort; (cohort = next_cohort(examination, &at));)
        if (quality_verdict(cohort->key.quality, METRIC_GPU) == VERDICT_SLURM_BUG)
            spread_add(&runs, cohort->key.day, cohort->runs);
    if (runs.count)
        diagnose(examination, (struct diagnosis){"slurm-bug", spread_is_past(examination, runs), runs, UPGRADE_FIX},
                 "A release that misses GPU use (23.02.0 to 23.02.5, or 23.11.0 to 24.05.0) ran %s%s %s. Reports call "
                 "their readings doubtful",
                 counted(examination, runs.count, "GPU run"), examination->on, spread_days(examination, runs));
}

/* Runs that read nothing at all, with as many of their different users as it takes to be evidence. */
struct silence {
    struct spread runs;
    int64_t users[FEWEST_USERS];
    size_t user_count;
};

static void add_silent_run(struct silence *silence, int64_t day, int64_t user)
{
    bool is_new = silence->user_count < FEWEST_USERS;
    if (!silence->runs.count)
        silence->runs = NO_SPREAD;
    spread_add(&silence->runs, day, 1);
    for (size_t i = 0; i < silence->user_count; i++)
        is_new &= silence->users[i] != user;
    if (is_new)
        silence->users[silence->user_count++] = user;
}

static bool is_evidence(const struct silence *silence)
{
    return silence->runs.count >= FEWEST_RUNS && silence->user_count == FEWEST_USERS;
}

struct node {
    symbol key;
    struct silence silence;
    bool has_reading; /* in a run of its own; one that spans nodes may have it from another */
};

struct gpu_run {
    quality bits;
    int64_t day, user, nodes, gpus, seconds, busy_ms, version;
};

struct readings_survey {
    struct gpu_run run;
    struct map nodes;

    /* Among the runs whose release is not known. */
    struct spread all;
    struct silence silence;
    int64_t wide_runs;        /* with a reading, and several GPUs to a node */
    bool has_several_at_work; /* one of those read more than one GPU to a node can give */
};

static void note_node(void *context, struct slice host)
{
    struct readings_survey *survey = context;
    struct node *node = map_put(&survey->nodes, &(symbol){symbol_of(host)});
    if (survey->run.bits & SILENT)
        add_silent_run(&node->silence, survey->run.day, survey->run.user);
    else
        node->has_reading = true;
}

static void note_run(struct readings_survey *survey, struct slice node_list)
{
    const struct gpu_run *run = &survey->run;
    enum verdict verdict = quality_verdict(run->bits, METRIC_GPU_PEAK);
    if (verdict == VERDICT_MIG || verdict == VERDICT_BLIND)
        return;
    if (run->bits & SILENT ? verdict != VERDICT_SLURM_BUG : known_or(run->nodes, 1) == 1)
        hostlist_expand(node_list, note_node, survey);
    if (known(run->version))
        return;
    spread_add(&survey->all, run->day, 1);
    if (run->bits & SILENT)
        add_silent_run(&survey->silence, run->day, run->user);
    if (run->busy_ms > 0 && known(run->nodes) && run->gpus > run->nodes) {
        survey->wide_runs++;
        survey->has_several_at_work |= run->busy_ms > scale(run->nodes, run->seconds * 1000, 1);
    }
}

/* The last days of the window, as far back as they have LATEST_RUNS runs with a GPU reading. */
static struct spread latest_days(const struct examination *examination)
{
    struct spread days = NO_SPREAD;
    for (size_t i = examination->cohorts->count; i--;) {
        const struct cohort *cohort = map_at(examination->cohorts, i);
        if (days.count >= LATEST_RUNS && cohort->key.day < days.first_day)
            break;
        if (cohort->key.cluster == known_or(examination->cluster, 0) && cohort->key.quality & (SILENT | ACTIVE))
            spread_add(&days, cohort->key.day, cohort->runs);
    }
    return days;
}

static void take_readings(const struct examination *examination, struct readings_survey *survey)
{
    struct db *db = &examination->store->db;
    struct spread days = latest_days(examination);
    if (!known(days.first_day))
        return;
    sqlite3_stmt *row = db_query(db, sql_gpu_runs, "iiiii", examination->cluster, days.first_day, days.last_day,
                                 day_start(days.first_day), day_start(days.last_day + 1) - 1);
    while (db_next(db, row)) {
        survey->run = (struct gpu_run){(quality)db_integer(row, 0), day_of_time(db_integer(row, 1)),
                                       db_integer(row, 2),          db_integer(row, 3),
                                       db_integer(row, 4),          db_integer(row, 5),
                                       db_integer(row, 6),          db_integer(row, 7)};
        note_run(survey, db_bytes(row, 8));
    }
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(symbol_text(((const struct node *)a)->key), symbol_text(((const struct node *)b)->key));
}

/* Returns the number of silent runs that it has explained. */
static int64_t check_nodes(const struct examination *examination, struct map *nodes)
{
    struct spread silent = NO_SPREAD;
    struct buffer names = {0};
    int64_t runs = 0;
    map_sort(nodes, by_name);
    for (size_t i = 0; i < nodes->count; i++) {
        const struct node *node = map_at(nodes, i);
        if (node->has_reading || !is_evidence(&node->silence))
            continue;
        if (silent.count <= NODES_NAMED)
            buffer_add_item(&names, ", ", silent.count < NODES_NAMED ? symbol_text(node->key) : "...");
        spread_add(&silent, node->silence.runs.first_day, 1);
        spread_add(&silent, node->silence.runs.last_day, 0);
        runs += node->silence.runs.count;
    }
    if (silent.count)
        diagnose(examination,
                 (struct diagnosis){"blind-node", spread_is_past(examination, silent), silent,
                                    "On those nodes see that gres.conf says AutoDetect=nvml (rsmi for AMD), that "
                                    "nvidia-smi works and that 'slurmd -G' lists the GPUs; then restart slurmd."},
                 "The GPUs of %s%s (%s) only ever read zero %s, whoever used them. Reports count those runs as idle, "
                 "which they may not have been",
                 counted(examination, silent.count, "node"), examination->on, buffer_text(&names),
                 spread_days(examination, silent));
    buffer_release(&names);
    return runs;
}

/* Those releases read only the last GPU of a node: runs on the others read nothing, and none reads more than one. */
static void check_signature(const struct examination *examination, const struct readings_survey *survey,
                            int64_t explained)
{
    int64_t silent = survey->silence.runs.count, with_reading = survey->all.count - silent;
    bool is_capped = survey->wide_runs >= FEWEST_WIDE_RUNS;
    bool mostly_silent = is_evidence(&survey->silence) && with_reading > 0 && silent - explained > with_reading;
    bool is_weak = !silent && survey->wide_runs < FEWEST_RUNS;
    if (survey->has_several_at_work || !(is_capped || mostly_silent) ||
        known(db_run(&examination->store->db, sql_declared_version, "t", examination->name)))
        return;
    diagnose(examination,
             (struct diagnosis){"slurm-bug-signature", is_weak || spread_is_past(examination, survey->all), survey->all,
                                "Declare the release with 'slurm-analyze config slurm-version VERSION' (see 'sinfo "
                                "--version'). If it is one of those: " UPGRADE_FIX},
             "GPU readings%s %s look like those of Slurm 23.11.0 to 24.05.0, which read only a node's last GPU: "
             "%" PRId64 " of %s read nothing, and none shows more than one GPU of a node at work. The release is not "
             "known, so reports count the zeros as idle",
             examination->on, spread_days(examination, survey->all), silent,
             counted(examination, survey->all.count, "run"));
}

static void run(const struct examination *examination)
{
    struct map partitions = MAP_OF(struct partition);
    struct readings_survey survey = {.nodes = MAP_OF(struct node), .all = NO_SPREAD};
    take_partitions(examination, &partitions);
    check_tracking(examination, &partitions);
    for (size_t i = 0; i < partitions.count; i++)
        check_partition(examination, map_at(&partitions, i));
    check_known_defect(examination);
    take_readings(examination, &survey);
    check_signature(examination, &survey, check_nodes(examination, &survey.nodes));
    map_release(&partitions);
    map_release(&survey.nodes);
}

const struct check check_gpus = {40, DOCTOR_EVERYTHING, run};
