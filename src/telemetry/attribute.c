#include "telemetry/attribute.h"

#include "slurm/usage.h"
#include "store/dictionary.h"
#include "telemetry/attribute.sql.h"

/* Once the GPUs found so far cover this much of a run, weaker evidence is not tried. */
#define AMPLE_COVERAGE 0.95

enum {
    PROLOG_LEAD = 300, /* how long before its run's Start a record may have been written */
    CLOCK_SKEW = 5
};

struct gpu_search {
    struct sample_reader *reader;
    struct occupancy *occupancy; /* NULL for a step */
    const struct run *run;
    const struct step *step; /* or NULL */
    struct job_names job;
    int64_t since, until, gpus;
    struct host_names nodes;
    struct host_names same_id_nodes; /* of the runs of other clusters that had its id at the time */
    bool has_same_id_elsewhere;
    struct attributions *found;
    struct attributions candidates; /* from the kind of evidence that is being tried */
    struct samples scratch;
};

static struct attribution *find_attribution(const struct attributions *attributions, const struct gpu *gpu)
{
    for (size_t i = 0; i < attributions->of.count; i++)
        if (attributions->of.items[i].gpu == gpu)
            return &attributions->of.items[i];
    return NULL;
}

static struct attribution attribution_on(const struct gpu_search *search, const struct gpu *gpu, enum evidence evidence)
{
    return (struct attribution){gpu,           search->run->id,       evidence, evidence == EVIDENCE_JOB_LABEL,
                                search->since, .until = search->until};
}

static bool is_on_its_cluster(const struct gpu_search *search, const struct gpu *gpu)
{
    return clusters_agree(gpu->cluster, search->run->record.cluster);
}

static void add_candidate(struct gpu_search *search, const struct gpu *gpu, enum evidence evidence)
{
    if (is_on_its_cluster(search, gpu) && !find_attribution(&search->candidates, gpu))
        *ARRAY_PUSH(search->candidates.of) = attribution_on(search, gpu, evidence);
}

static void keep_candidates(struct gpu_search *search, bool (*keeps)(struct gpu_search *, struct attribution *))
{
    struct attributions *candidates = &search->candidates;
    size_t kept = 0;
    for (size_t i = 0; i < candidates->of.count; i++)
        if (keeps(search, &candidates->of.items[i]))
            candidates->of.items[kept++] = candidates->of.items[i];
    candidates->of.count = kept;
}

/* Adds the candidates to the GPUs that were found, unless that would give the run more GPUs than it was allocated. */
static void accept_candidates(struct gpu_search *search)
{
    struct attributions *candidates = &search->candidates;
    size_t count = search->found->of.count;
    for (size_t i = 0; i < candidates->of.count; i++)
        count += !find_attribution(search->found, candidates->of.items[i].gpu);
    for (size_t i = 0; i < candidates->of.count && (int64_t)count <= search->gpus; i++) {
        struct attribution *attribution = find_attribution(search->found, candidates->of.items[i].gpu);
        if (!attribution)
            *(attribution = ARRAY_PUSH(search->found->of)) = candidates->of.items[i];
        attribution->only_labelled = candidates->of.items[i].only_labelled;
        if (!attribution->only_labelled)
            attribution_measure(search->reader, attribution, &search->run->record.id, &search->scratch);
    }
    candidates->of.count = 0;
}

static void find_same_id_elsewhere(struct gpu_search *search)
{
    struct store *store = search->reader->store;
    struct host_names nodes = {0};
    sqlite3_stmt *row =
        db_query(&store->db, sql_same_id_elsewhere, "iiiiii", search->job.raw, task_key_leader(search->job.task),
                 id_or_null(name_find(store, symbol_slice(search->run->record.cluster))), search->since, search->until,
                 task_key_index(search->job.task));
    for (; db_next(&store->db, row); search->has_same_id_elsewhere = true) {
        host_names_expand(&nodes, db_bytes(row, 0));
        for (size_t i = 0; i < nodes.of.count; i++)
            *ARRAY_PUSH(search->same_id_nodes.of) = nodes.of.items[i];
    }
    free(nodes.of.items);
}

/* Whether a job id that was seen on that host means this run, and not one of another cluster. */
static bool id_means_this_run(const struct gpu_search *search, symbol cluster, symbol host)
{
    if (cluster || !search->has_same_id_elsewhere)
        return clusters_agree(cluster, search->run->record.cluster);
    return host_names_have(&search->nodes, host) && !host_names_have(&search->same_id_nodes, host);
}

/*
 * Measures the attribution, and returns whether it has labelled samples in the run's span. Labels of the same day may
 * be another attempt's.
 */
static bool is_labelled_in_span(struct gpu_search *search, struct attribution *attribution)
{
    struct sample_range range = attribution_range(attribution, &search->run->record.id);
    attribution_measure(search->reader, attribution, &search->run->record.id, &search->scratch);
    for (enum gauge gauge = GAUGE_SM_ACTIVE; gauge < GAUGE_COUNT && !search->scratch.of.count; gauge++)
        sample_reader_read(search->reader, &range, gauge, &search->scratch);
    return search->scratch.of.count;
}

static bool is_on_its_nodes(struct gpu_search *search, struct attribution *attribution)
{
    return host_names_have(&search->nodes, attribution->gpu->host);
}

/*
 * Prometheus repeats a series for minutes after it ended, so a label that covers little may be from the job's last
 * attempt.
 */
static bool covers_half(struct gpu_search *search, struct attribution *attribution)
{
    return 2 * attribution->observed >= (search->until - search->since) * SECOND_MS;
}

static void try_job_labels(struct gpu_search *search)
{
    struct db *db = &search->reader->store->db;
    sqlite3_stmt *row = db_query(db, sql_labelled_devices, "iiii", search->job.raw, search->job.task,
                                 search->since / DAY, (search->until - 1) / DAY);
    while (db_next(db, row)) {
        const struct device *device = gpu_inventory_device(&search->reader->inventory, db_integer(row, 0));
        if (device && id_means_this_run(search, device->gpu->cluster, device->host))
            add_candidate(search, device->gpu, EVIDENCE_JOB_LABEL);
    }
    keep_candidates(search, is_labelled_in_span);
    /*
     * If any labelled GPU is on the run's nodes, the exporter names hosts as Slurm does, and GPUs on other hosts are
     * not the run's.
     */
    bool names_agree = false;
    for (size_t i = 0; i < search->candidates.of.count; i++)
        names_agree |= is_on_its_nodes(search, &search->candidates.of.items[i]);
    if (names_agree)
        keep_candidates(search, is_on_its_nodes);
    if ((int64_t)search->candidates.of.count > search->gpus)
        keep_candidates(search, covers_half);
    accept_candidates(search);
}

static bool has_samples(struct gpu_search *search, struct attribution *attribution)
{
    return sample_reader_device(search->reader, attribution->gpu, search->since, search->until);
}

static void add_candidates_by_uuid(struct gpu_search *search, struct slice uuid, enum evidence evidence)
{
    struct db *db = &search->reader->store->db;
    for (sqlite3_stmt *row = db_query(db, sql_devices_with_uuid, "s", uuid); db_next(db, row);) {
        const struct device *device = gpu_inventory_device(&search->reader->inventory, db_integer(row, 0));
        if (device && device->slice < 0)
            add_candidate(search, device->gpu, evidence);
    }
}

/* Slurm reads utilization only under AutoDetect, so a peak of any run on that host and day shows that it is on. */
static bool is_autodetected(const struct gpu_search *search, const struct gpu *gpu)
{
    for (int64_t day = day_of_time(search->since); day_start(day) < search->until; day++)
        for (const struct occupant *other = occupancy_first(search->occupancy, gpu->host, day); other;
             other = occupancy_next(search->occupancy, other))
            if (other->has_peak && clusters_agree(other->cluster, search->run->record.cluster) &&
                sample_reader_device(search->reader, gpu, larger(other->since, day_start(day)),
                                     smaller(other->until, day_start(day + 1))))
                return true;
    return false;
}

/*
 * Under AutoDetect, Slurm numbers GPUs by bus, not by minor number. A minor number is then trusted only if the job
 * holds that GPU under both numberings.
 */
static bool minor_may_mislead(const struct gpu_search *search, sqlite3_stmt *row, const struct gpu *gpu)
{
    return gpu->minor_is_stated &&
           !known(db_run(&search->reader->store->db, sql_holds_index, "iiti", db_integer(row, 5), db_integer(row, 6),
                         symbol_text(gpu->host), gpu->position)) &&
           is_autodetected(search, gpu);
}

/* Slurm counts only the devices that it is configured with, so a skipped or sliced GPU shifts its indexes. */
static bool counts_other_devices(const struct gpu_search *search, const struct gpu_host *host)
{
    int64_t listed = host_size(&search->occupancy->sizes, host->key);
    for (size_t i = 0; i < host->gpu_count; i++)
        if (host->gpus[i].slice >= 0 || (listed && host->gpus[i].minor >= listed))
            return true;
    return false;
}

/* Slurm's index is not NVML's position. The site's map translates it; without a map it is taken for a minor number. */
static void add_assigned_candidates(struct gpu_search *search, sqlite3_stmt *row, enum evidence evidence)
{
    const struct gpu_host *host = gpu_inventory_host(&search->reader->inventory, symbol_of(db_bytes(row, 0)));
    int64_t slurm_index = db_integer(row, 2), position = db_integer(row, 4);
    if (db_bytes(row, 3).length) {
        add_candidates_by_uuid(search, db_bytes(row, 3), evidence);
        return;
    }
    for (size_t i = 0; host && i < host->gpu_count; i++) {
        const struct gpu *gpu = &host->gpus[i];
        if (gpu->slice >= 0)
            continue;
        if (position >= 0 ? gpu->position == position
                          : gpu->minor == slurm_index && !counts_other_devices(search, host) &&
                                !minor_may_mislead(search, row, gpu))
            add_candidate(search, gpu, evidence);
    }
}

static void add_recorded_candidates(struct gpu_search *search, enum evidence evidence)
{
    struct db *db = &search->reader->store->db;
    const struct run *run = search->run;
    int64_t earliest = larger(run->figures.from - PROLOG_LEAD, known_or(run->record.submit, 0) - CLOCK_SKEW);
    sqlite3_stmt *row =
        db_query(db, sql_assignments, "iiiiit", search->job.raw, search->job.task, earliest, run->figures.until,
                 search->step ? search->step->id : UNKNOWN, symbol_text(run->record.cluster));
    while (db_next(db, row)) {
        symbol host = symbol_of(db_bytes(row, 0));
        bool is_by_index = db_integer(row, 2) >= 0;
        if (is_by_index == (evidence == EVIDENCE_SLURM_INDEX) &&
            id_means_this_run(search, symbol_of(db_bytes(row, 1)), host))
            add_assigned_candidates(search, row, evidence);
    }
}

static bool shared_host(struct gpu_search *search, symbol host)
{
    struct occupancy *occupancy = search->occupancy;
    /* Telemetry that names no cluster may come from another cluster's node of the same name. */
    const struct gpu_host *known_host = gpu_inventory_host(&search->reader->inventory, host);
    bool is_placed = known_host && known_host->gpus->cluster;
    for (int64_t day = day_of_time(search->since); day_start(day) < search->until; day++)
        for (const struct occupant *other = occupancy_first(occupancy, host, day); other;
             other = occupancy_next(occupancy, other))
            if (other->run != search->run->id && other->since < search->until && other->until > search->since &&
                (!is_placed || clusters_agree(other->cluster, search->run->record.cluster)))
                return true;
    return false;
}

/*
 * Adds the host's GPUs that have samples as candidates, with slices in place of their parent. Returns the fewest GPUs
 * that the host can have, counting positions without samples too.
 */
static int64_t add_host_candidates(struct gpu_search *search, const struct gpu_host *host, enum evidence evidence)
{
    int64_t count = 0, parents = 0, positions = 0;
    symbol last_parent = 0;
    for (size_t i = host ? host->gpu_count : 0; i--;) {
        struct attribution attribution = attribution_on(search, &host->gpus[i], evidence);
        bool is_sliced = attribution.gpu->slice < 0 && attribution.gpu->parent == last_parent;
        if (is_sliced || !is_on_its_cluster(search, attribution.gpu) || !has_samples(search, &attribution))
            continue;
        *ARRAY_PUSH(search->candidates.of) = attribution;
        count++;
        parents += attribution.gpu->parent != last_parent;
        positions = larger(positions, attribution.gpu->position + 1);
        last_parent = attribution.gpu->parent;
    }
    return count + larger(0, positions - parents);
}

/* The run had all the GPUs of its nodes if they have as many as it had, and no other run had one there meanwhile. */
static void try_whole_nodes(struct gpu_search *search)
{
    int64_t count = 0;
    bool had_all = true;
    for (size_t i = 0; i < search->nodes.of.count && had_all; i++) {
        symbol host = search->nodes.of.items[i];
        int64_t on_host =
            add_host_candidates(search, gpu_inventory_host(&search->reader->inventory, host), EVIDENCE_WHOLE_NODE);
        on_host = larger(on_host, host_size(&search->occupancy->sizes, host));
        count += on_host;
        had_all = on_host && count <= search->gpus && !shared_host(search, host);
    }
    bool lacks_slices = gpu_type_is_mig(symbol_slice(search->run->figures.gpu_mix));
    for (size_t i = 0; i < search->candidates.of.count; i++)
        lacks_slices &= search->candidates.of.items[i].gpu->slice < 0;
    if (!had_all || lacks_slices || count != search->gpus)
        search->candidates.of.count = 0;
    accept_candidates(search);
}

/* Some of the run's GPUs were not found, so every other GPU of its nodes is noted as possibly the run's. */
static void add_possible_gpus(struct gpu_search *search)
{
    for (size_t i = 0; i < search->nodes.of.count; i++)
        add_host_candidates(search, gpu_inventory_host(&search->reader->inventory, search->nodes.of.items[i]),
                            EVIDENCE_NONE);
    for (size_t i = 0; i < search->candidates.of.count; i++)
        if (!find_attribution(search->found, search->candidates.of.items[i].gpu))
            *ARRAY_PUSH(search->found->of) = search->candidates.of.items[i];
}

static bool is_amply_covered(const struct gpu_search *search)
{
    struct gpu_mean mean = attributions_mean(search->found);
    return mean.gpus == search->gpus &&
           gpu_mean_coverage(&mean, search->gpus * (search->until - search->since)) >= AMPLE_COVERAGE;
}

static void end_search(struct gpu_search *search)
{
    attributions_sort(search->found);
    free(search->nodes.of.items);
    free(search->same_id_nodes.of.items);
    free(search->candidates.of.items);
    free(search->scratch.of.items);
}

void attribute_run(struct sample_reader *reader, struct occupancy *occupancy, const struct run *run,
                   struct attributions *out)
{
    out->of.count = 0;
    if (!run_held_gpus(run))
        return;
    struct gpu_search search = {.reader = reader,
                                .occupancy = occupancy,
                                .run = run,
                                .job = job_names_of(&run->record.id),
                                .since = run->figures.from,
                                .until = run->figures.until,
                                .gpus = run->figures.amounts[AMOUNT_GPUS],
                                .found = out};
    host_names_expand(&search.nodes, run->record.row.node_list);
    find_same_id_elsewhere(&search);
    try_job_labels(&search);
    for (enum evidence evidence = EVIDENCE_DEVICE_LOG; evidence >= EVIDENCE_SLURM_INDEX && !is_amply_covered(&search);
         evidence--) {
        add_recorded_candidates(&search, evidence);
        keep_candidates(&search, has_samples);
        accept_candidates(&search);
    }
    if (!is_amply_covered(&search))
        try_whole_nodes(&search);
    if ((int64_t)out->of.count < search.gpus)
        add_possible_gpus(&search);
    end_search(&search);
}

/* A step's GPUs are those that a record names for it, or all that the run has on the step's nodes. */
static bool is_of_step(const struct gpu_search *search, const struct gpu *gpu)
{
    if (search->candidates.of.count)
        return find_attribution(&search->candidates, gpu);
    return search->gpus == search->run->figures.amounts[AMOUNT_GPUS] || host_names_have(&search->nodes, gpu->host);
}

void attribute_step(struct sample_reader *reader, const struct run *run, const struct step *step,
                    struct attributions *out)
{
    struct gpu_search search = {.reader = reader,
                                .run = run,
                                .step = step,
                                .job = job_names_of(&run->record.id),
                                .since = step->row.start,
                                .until = row_reach(&step->row),
                                .gpus = row_allocated(&step->row, TRES_GPU),
                                .found = out};
    size_t kept = 0, certain = 0;
    attributions_of_run(reader, run->id, out);
    host_names_expand(&search.nodes, step->row.node_list);
    if (out->of.count && step->id >= 0)
        add_recorded_candidates(&search, EVIDENCE_DEVICE_LOG);
    for (size_t i = 0; i < out->of.count && known(search.since); i++) {
        struct attribution attribution = out->of.items[i];
        certain += attribution.evidence != EVIDENCE_NONE;
        if (attribution.evidence == EVIDENCE_NONE || !is_of_step(&search, attribution.gpu))
            continue;
        attribution.since = larger(attribution.since, search.since);
        attribution.until = larger(attribution.since, smaller(attribution.until, search.until));
        attribution_measure(reader, &attribution, &run->record.id, &search.scratch);
        out->of.items[kept++] = attribution;
    }
    /* If only some of the run's GPUs are known, the known ones on the step's nodes may belong to another step. */
    bool are_certain = search.candidates.of.count || search.gpus == run->figures.amounts[AMOUNT_GPUS] ||
                       (int64_t)certain == run->figures.amounts[AMOUNT_GPUS];
    out->of.count = are_certain && (int64_t)kept <= search.gpus ? kept : 0;
    end_search(&search);
}
