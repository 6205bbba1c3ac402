/* GPUs that Slurm does not count, or whose use it does not see. */
#include "doctor/check.h"

#include "doctor/check_gpus.sql.h"
#include "slurm/hostlist.h"
#include "store/dictionary.h"

enum {
    LATEST_RUNS = 20000, /* only so many runs are read one by one */
    FEWEST_RUNS = 10,    /* as for a blind group */
    FEWEST_USERS = 3,
    FEWEST_WIDE_RUNS = 4,
    NODES_NAMED = 20
};

#define SILENT STATUS_BITS_OF_TRAIT(TRAIT_GPU_SILENT)
#define ACTIVE STATUS_BITS_OF_TRAIT(TRAIT_GPU_ACTIVE)
#define GATHERING_FIX                                                                                                  \
    "Set AutoDetect=nvml (rsmi for AMD) in gres.conf on those nodes, and in slurm.conf "                               \
    "JobAcctGatherType=jobacct_gather/cgroup and AccountingStorageTRES=gres/gpu. It needs Slurm 23.02 or later, "      \
    "built with NVML. Or import telemetry."
#define UPGRADE_FIX "Upgrade to Slurm 24.05.1 or later, and import telemetry for the past."

struct gpu_partition {
    uint32_t key;
    struct day_range runs, blind, not_gathered;
    int64_t last_reading; /* the day */
};

static void count_partitions(const struct check_context *context, struct map *partitions)
{
    for (const struct run_group *group = NULL; (group = next_run_group(context, group));) {
        status_bits bits = group->key.statuses;
        if (bits & STATUS_BITS_UNKNOWN(AMOUNT_GPUS))
            continue;
        struct gpu_partition *partition = map_put(partitions, &group->key.partition);
        if (!partition->runs.count)
            *partition =
                (struct gpu_partition){partition->key, EMPTY_DAY_RANGE, EMPTY_DAY_RANGE, EMPTY_DAY_RANGE, UNKNOWN};
        day_range_add(&partition->runs, group->key.day, group->runs);
        if (verdict_of(bits, METRIC_GPU_PEAK) == VERDICT_BLIND)
            day_range_add(&partition->blind, group->key.day, group->runs);
        if (verdict_of(bits, METRIC_GPU) == VERDICT_NOT_GATHERED)
            day_range_add(&partition->not_gathered, group->key.day, group->runs);
        if (bits & (SILENT | ACTIVE) || verdict_counts(verdict_of(bits, METRIC_GPU)))
            partition->last_reading = larger(partition->last_reading, group->key.day);
    }
}

static const char *partition_name(const struct check_context *context, const struct gpu_partition *partition)
{
    return partition->key ? symbol_text(name_of_id(context->store, partition->key)) : "(none)";
}

/* A cluster may simply have no GPUs. Its nodes, or a partition that is named after them, show that it has. */
static void check_tracking(const struct check_context *context, const struct map *partitions)
{
    struct db *db = &context->store->db;
    struct day_range runs = EMPTY_DAY_RANGE;
    if (!partitions->count || known(db_run(db, sql_has_gpus, "i", context->cluster)))
        return;
    const char *sign = known(db_run(db, sql_has_gpu_nodes, "t", context->name)) ? ", though nodes have GPUs" : NULL;
    for (size_t i = 0; i < partitions->count; i++) {
        const struct gpu_partition *partition = map_at(partitions, i);
        runs.count += partition->runs.count;
        if (!sign && strcasestr(partition_name(context, partition), "gpu"))
            sign = arena_format(context->arena, ", not even in partition %s", partition_name(context, partition));
    }
    add_finding(context, "gpus-not-tracked", !sign, runs,
                "Add gres/gpu, and gres/gpu:TYPE for each model, to slurm.conf: AccountingStorageTRES=gres/gpu. Only "
                "jobs that start afterwards are counted.",
                "No run%s has gres/gpu in its AllocTRES%s. If jobs use GPUs, they are not tracked as a TRES, and their "
                "hours read 0",
                context->on, sign ? sign : "");
}

static void check_partition(const struct check_context *context, const struct gpu_partition *partition)
{
    struct day_range blind = partition->blind, unread = partition->not_gathered;
    add_finding_for(context, "blind-partition", blind, GATHERING_FIX,
                    "GPUs in partition %s%s only ever read zero %s, in %s. Reports call them doubtful (blind)",
                    partition_name(context, partition), context->on, day_range_days(context, blind),
                    counted(context, blind.count, "run"));
    /* While other runs have readings, those without were on nodes or in steps that cannot be measured. */
    if (!known(partition->last_reading) || partition->last_reading + 2 < unread.last_day)
        add_finding_for(
            context, "gpu-use-not-gathered", unread, GATHERING_FIX,
            "Slurm gathered no gres/gpuutil for %s in partition %s%s %s, so their GPU utilization is unavailable",
            counted(context, unread.count, "GPU run"), partition_name(context, partition), context->on,
            day_range_days(context, unread));
}

static void check_known_defect(const struct check_context *context)
{
    struct day_range runs = EMPTY_DAY_RANGE;
    for (const struct run_group *group = NULL; (group = next_run_group(context, group));)
        if (verdict_of(group->key.statuses, METRIC_GPU) == VERDICT_SLURM_BUG)
            day_range_add(&runs, group->key.day, group->runs);
    add_finding_for(context, "slurm-bug", runs, UPGRADE_FIX,
                    "A release that misses GPU use (23.02.0 to 23.02.5, or 23.11.0 to 24.05.0) ran %s. Reports call "
                    "their readings doubtful",
                    counted_in_range(context, runs, "GPU run"));
}

/* Runs whose GPUs read zero, and up to FEWEST_USERS of their users. Zeros of one user may be real. */
struct zero_runs {
    struct day_range runs;
    int64_t users[FEWEST_USERS];
    size_t user_count;
};

static void add_zero_run(struct zero_runs *zeros, int64_t day, int64_t user)
{
    bool is_new = zeros->user_count < FEWEST_USERS;
    if (!zeros->runs.count)
        zeros->runs = EMPTY_DAY_RANGE;
    day_range_add(&zeros->runs, day, 1);
    for (size_t i = 0; i < zeros->user_count; i++)
        is_new &= zeros->users[i] != user;
    if (is_new)
        zeros->users[zeros->user_count++] = user;
}

static bool are_enough_zeros(const struct zero_runs *zeros)
{
    return zeros->runs.count >= FEWEST_RUNS && zeros->user_count == FEWEST_USERS;
}

struct gpu_node {
    symbol key;
    struct zero_runs zeros;
    bool has_reading; /* in a run of its own; one that spans nodes may have it from another */
};

struct gpu_readings {
    int64_t day, user; /* of the run whose nodes are being noted */
    bool is_silent;    /* that run's GPUs read zero */
    struct map nodes;

    /* Among the runs whose release is not known. */
    struct day_range all;
    struct zero_runs zeros;
    int64_t wide_runs;     /* with a reading, and several GPUs to a node */
    bool has_several_busy; /* one of those read more than one GPU to a node can give */
};

static void note_node(void *context, struct slice host)
{
    struct gpu_readings *readings = context;
    struct gpu_node *node = map_put(&readings->nodes, &(symbol){symbol_of(host)});
    if (readings->is_silent)
        add_zero_run(&node->zeros, readings->day, readings->user);
    else
        node->has_reading = true;
}

static void note_run(struct gpu_readings *readings, sqlite3_stmt *row)
{
    status_bits bits = (status_bits)db_integer(row, 0);
    int64_t nodes = db_integer(row, 3), gpus = db_integer(row, 4), seconds = db_integer(row, 5),
            busy_ms = db_integer(row, 6), version = db_integer(row, 7);
    enum verdict verdict = verdict_of(bits, METRIC_GPU_PEAK);
    if (verdict == VERDICT_MIG || verdict == VERDICT_BLIND)
        return;
    readings->day = day_of_time(db_integer(row, 1));
    readings->user = db_integer(row, 2);
    readings->is_silent = bits & SILENT;
    if (readings->is_silent ? verdict != VERDICT_SLURM_BUG : known_or(nodes, 1) == 1)
        hostlist_expand(db_bytes(row, 8), note_node, readings);
    if (known(version))
        return;
    day_range_add(&readings->all, readings->day, 1);
    if (readings->is_silent)
        add_zero_run(&readings->zeros, readings->day, readings->user);
    if (busy_ms > 0 && known(nodes) && gpus > nodes) {
        readings->wide_runs++;
        readings->has_several_busy |= busy_ms > scale(nodes, seconds * 1000, 1);
    }
}

/* The last days of the window, as far back as they have LATEST_RUNS runs with a GPU reading. */
static struct day_range latest_days(const struct check_context *context)
{
    struct day_range days = EMPTY_DAY_RANGE;
    for (size_t i = context->groups->count; i--;) {
        const struct run_group *group = map_at(context->groups, i);
        if (days.count >= LATEST_RUNS && group->key.day < days.first_day)
            break;
        if (group->key.cluster == known_or(context->cluster, 0) && group->key.statuses & (SILENT | ACTIVE))
            day_range_add(&days, group->key.day, group->runs);
    }
    return days;
}

static void read_gpu_runs(const struct check_context *context, struct gpu_readings *readings)
{
    struct db *db = &context->store->db;
    struct day_range days = latest_days(context);
    if (!known(days.first_day))
        return;
    sqlite3_stmt *row = db_query(db, sql_gpu_runs, "iii", context->cluster, days.first_day, days.last_day);
    while (db_next(db, row))
        note_run(readings, row);
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(symbol_text(((const struct gpu_node *)a)->key), symbol_text(((const struct gpu_node *)b)->key));
}

/* Reports the nodes whose GPUs only ever read zero, and returns the number of their runs. */
static int64_t check_nodes(const struct check_context *context, struct map *nodes)
{
    struct day_range silent = EMPTY_DAY_RANGE;
    struct buffer names = {0};
    int64_t runs = 0;
    map_sort(nodes, by_name);
    for (size_t i = 0; i < nodes->count; i++) {
        const struct gpu_node *node = map_at(nodes, i);
        if (node->has_reading || !are_enough_zeros(&node->zeros))
            continue;
        if (silent.count <= NODES_NAMED)
            buffer_add_item(&names, ", ", silent.count < NODES_NAMED ? symbol_text(node->key) : "...");
        day_range_add(&silent, node->zeros.runs.first_day, 1);
        day_range_add(&silent, node->zeros.runs.last_day, 0);
        runs += node->zeros.runs.count;
    }
    add_finding_for(
        context, "blind-node", silent,
        "On those nodes see that gres.conf says AutoDetect=nvml (rsmi for AMD), that nvidia-smi works and "
        "that 'slurmd -G' lists the GPUs; then restart slurmd.",
        "The GPUs of %s%s (%s) only ever read zero %s, whoever used them. Reports count those runs as idle, "
        "which they may not have been",
        counted(context, silent.count, "node"), context->on, buffer_text(&names), day_range_days(context, silent));
    buffer_release(&names);
    return runs;
}

/* Slurm 23.11.0 to 24.05.0 reads only a node's last GPU, so most runs read zero, and none shows several busy GPUs. */
static void check_signature(const struct check_context *context, const struct gpu_readings *readings, int64_t explained)
{
    int64_t silent = readings->zeros.runs.count, with_reading = readings->all.count - silent;
    bool is_capped = readings->wide_runs >= FEWEST_WIDE_RUNS;
    bool mostly_silent = are_enough_zeros(&readings->zeros) && with_reading > 0 && silent - explained > with_reading;
    bool is_weak = !silent && readings->wide_runs < FEWEST_RUNS;
    if (readings->has_several_busy || !(is_capped || mostly_silent) ||
        known(db_run(&context->store->db, sql_declared_version, "t", context->name)))
        return;
    add_finding(
        context, "slurm-bug-signature", is_weak || day_range_is_past(context, readings->all), readings->all,
        "Declare the release with 'slurm-analyze config slurm-version VERSION' (see 'sinfo --version'). If it is one "
        "of those: " UPGRADE_FIX,
        "GPU readings%s %s look like those of Slurm 23.11.0 to 24.05.0, which read only a node's last GPU: "
        "%" PRId64 " of %s read nothing, and none shows more than one GPU of a node at work. The release is not "
        "known, so reports count the zeros as idle",
        context->on, day_range_days(context, readings->all), silent, counted(context, readings->all.count, "run"));
}

static void run(const struct check_context *context)
{
    struct map partitions = MAP_OF(struct gpu_partition);
    struct gpu_readings readings = {.nodes = MAP_OF(struct gpu_node), .all = EMPTY_DAY_RANGE};
    count_partitions(context, &partitions);
    check_tracking(context, &partitions);
    for (size_t i = 0; i < partitions.count; i++)
        check_partition(context, map_at(&partitions, i));
    check_known_defect(context);
    read_gpu_runs(context, &readings);
    check_signature(context, &readings, check_nodes(context, &readings.nodes));
    map_release(&partitions);
    map_release(&readings.nodes);
}

const struct check check_gpus = {40, DOCTOR_QUICK, run};
