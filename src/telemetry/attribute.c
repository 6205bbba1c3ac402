#include "telemetry/attribute.h"

#include "slurm/usage.h"
#include "store/dictionary.h"
#include "telemetry/attribute.sql.h"

/* Labels that cover this much leave other evidence nothing to add. */
#define AMPLE_COVERAGE 0.95

enum {
    PROLOG_LEAD = 300, /* how long before its run's Start a record may have been written */
    CLOCK_SKEW = 5
};

struct inquiry {
    struct sample_reader *reader;
    struct occupancy *occupancy; /* NULL for a step */
    const struct run *run;
    const struct step *step; /* or NULL */
    struct job_names job;
    int64_t since, until, gpus;
    struct host_names nodes;
    struct host_names namesakes_nodes; /* of the runs of other clusters that had its id at the time */
    bool has_namesakes;
    struct attributions *found;
    struct attributions offered; /* by the kind of evidence that is being heard */
    struct samples room;
};

static struct attribution *find_attribution(const struct attributions *attributions, const struct gpu *gpu)
{
    for (size_t i = 0; i < attributions->of.count; i++)
        if (attributions->of.items[i].gpu == gpu)
            return &attributions->of.items[i];
    return NULL;
}

static struct attribution attribution_on(const struct inquiry *inquiry, const struct gpu *gpu, enum evidence evidence)
{
    return (struct attribution){
        gpu, inquiry->run->id, evidence, evidence == EVIDENCE_JOB_LABEL, inquiry->since, .until = inquiry->until};
}

static bool may_be_its(const struct inquiry *inquiry, const struct gpu *gpu)
{
    return clusters_agree(gpu->cluster, inquiry->run->record.cluster);
}

static void offer(struct inquiry *inquiry, const struct gpu *gpu, enum evidence evidence)
{
    if (may_be_its(inquiry, gpu) && !find_attribution(&inquiry->offered, gpu))
        *ARRAY_PUSH(inquiry->offered.of) = attribution_on(inquiry, gpu, evidence);
}

static void keep_offers(struct inquiry *inquiry, bool (*keeps)(struct inquiry *, struct attribution *))
{
    struct attributions *offered = &inquiry->offered;
    size_t kept = 0;
    for (size_t i = 0; i < offered->of.count; i++)
        if (keeps(inquiry, &offered->of.items[i]))
            offered->of.items[kept++] = offered->of.items[i];
    offered->of.count = kept;
}

/* Adds what was offered to what was found, unless the run would then have more GPUs than it had. */
static void accept_offers(struct inquiry *inquiry)
{
    struct attributions *offered = &inquiry->offered;
    size_t count = inquiry->found->of.count;
    for (size_t i = 0; i < offered->of.count; i++)
        count += !find_attribution(inquiry->found, offered->of.items[i].gpu);
    for (size_t i = 0; i < offered->of.count && (int64_t)count <= inquiry->gpus; i++) {
        struct attribution *attribution = find_attribution(inquiry->found, offered->of.items[i].gpu);
        if (!attribution)
            *(attribution = ARRAY_PUSH(inquiry->found->of)) = offered->of.items[i];
        attribution->only_labelled = offered->of.items[i].only_labelled;
        if (!attribution->only_labelled)
            attribution_measure(inquiry->reader, attribution, &inquiry->run->record.id, &inquiry->room);
    }
    offered->of.count = 0;
}

static void find_namesakes(struct inquiry *inquiry)
{
    struct store *store = inquiry->reader->store;
    struct host_names nodes = {0};
    sqlite3_stmt *row =
        db_query(&store->db, sql_namesakes, "iiiiii", inquiry->job.raw, task_key_leader(inquiry->job.task),
                 id_or_null(name_find(store, symbol_slice(inquiry->run->record.cluster))), inquiry->since,
                 inquiry->until, task_key_index(inquiry->job.task));
    for (; db_next(&store->db, row); inquiry->has_namesakes = true) {
        host_names_expand(&nodes, db_bytes(row, 0));
        for (size_t i = 0; i < nodes.of.count; i++)
            *ARRAY_PUSH(inquiry->namesakes_nodes.of) = nodes.of.items[i];
    }
    free(nodes.of.items);
}

/* Whether a job id that was seen on that host means this run, and not one of another cluster. */
static bool id_means_it(const struct inquiry *inquiry, symbol cluster, symbol host)
{
    if (cluster || !inquiry->has_namesakes)
        return clusters_agree(cluster, inquiry->run->record.cluster);
    return host_names_have(&inquiry->nodes, host) && !host_names_have(&inquiry->namesakes_nodes, host);
}

/* Measures it too. A label from the same day may be that of another attempt. */
static bool is_labelled_in_span(struct inquiry *inquiry, struct attribution *attribution)
{
    struct sample_range range = attribution_range(attribution, &inquiry->run->record.id);
    attribution_measure(inquiry->reader, attribution, &inquiry->run->record.id, &inquiry->room);
    for (enum gauge gauge = GAUGE_SM_ACTIVE; gauge < GAUGE_COUNT && !inquiry->room.of.count; gauge++)
        sample_reader_read(inquiry->reader, &range, gauge, &inquiry->room);
    return inquiry->room.of.count;
}

static bool is_on_its_nodes(struct inquiry *inquiry, struct attribution *attribution)
{
    return host_names_have(&inquiry->nodes, attribution->gpu->host);
}

/* Prometheus repeats a series for minutes after it ended, which can reach into the job's next attempt. */
static bool is_no_echo(struct inquiry *inquiry, struct attribution *attribution)
{
    return 2 * attribution->observed >= (inquiry->until - inquiry->since) * SECOND_MS;
}

static void hear_labels(struct inquiry *inquiry)
{
    struct db *db = &inquiry->reader->store->db;
    sqlite3_stmt *row = db_query(db, sql_labelled_devices, "iiii", inquiry->job.raw, inquiry->job.task,
                                 inquiry->since / DAY, (inquiry->until - 1) / DAY);
    while (db_next(db, row)) {
        const struct device *device = gpu_inventory_device(&inquiry->reader->inventory, db_integer(row, 0));
        if (device && id_means_it(inquiry, device->gpu->cluster, device->host))
            offer(inquiry, device->gpu, EVIDENCE_JOB_LABEL);
    }
    keep_offers(inquiry, is_labelled_in_span);
    /* An exporter may know its host by another name than Slurm does, but then it does so on all the run's nodes. */
    bool names_agree = false;
    for (size_t i = 0; i < inquiry->offered.of.count; i++)
        names_agree |= is_on_its_nodes(inquiry, &inquiry->offered.of.items[i]);
    if (names_agree)
        keep_offers(inquiry, is_on_its_nodes);
    if ((int64_t)inquiry->offered.of.count > inquiry->gpus)
        keep_offers(inquiry, is_no_echo);
    accept_offers(inquiry);
}

static bool has_samples(struct inquiry *inquiry, struct attribution *attribution)
{
    return sample_reader_device(inquiry->reader, attribution->gpu, inquiry->since, inquiry->until);
}

static void offer_by_uuid(struct inquiry *inquiry, struct slice uuid, enum evidence evidence)
{
    struct db *db = &inquiry->reader->store->db;
    for (sqlite3_stmt *row = db_query(db, sql_devices_with_uuid, "s", uuid); db_next(db, row);) {
        const struct device *device = gpu_inventory_device(&inquiry->reader->inventory, db_integer(row, 0));
        if (device && device->slice < 0)
            offer(inquiry, device->gpu, evidence);
    }
}

/* Slurm reads utilization only under AutoDetect, so a peak of any run on that host and day shows that it is on. */
static bool is_autodetected(const struct inquiry *inquiry, const struct gpu *gpu)
{
    for (int64_t day = day_of_time(inquiry->since); day_start(day) < inquiry->until; day++)
        for (const struct occupant *other = occupancy_first(inquiry->occupancy, gpu->host, day); other;
             other = occupancy_next(inquiry->occupancy, other))
            if (other->has_peak && clusters_agree(other->cluster, inquiry->run->record.cluster) &&
                sample_reader_device(inquiry->reader, gpu, larger(other->since, day_start(day)),
                                     smaller(other->until, day_start(day + 1))))
                return true;
    return false;
}

/* Under AutoDetect, Slurm counts by bus. A minor number then tells only of a GPU that the job has by either count. */
static bool minor_may_mislead(const struct inquiry *inquiry, sqlite3_stmt *row, const struct gpu *gpu)
{
    return gpu->minor_is_stated &&
           !known(db_run(&inquiry->reader->store->db, sql_holds_index, "iiti", db_integer(row, 5), db_integer(row, 6),
                         symbol_text(gpu->host), gpu->position)) &&
           is_autodetected(inquiry, gpu);
}

/* Slurm's index is never taken for a position: it is explained by the site's map, or else it is a minor number. */
static void offer_assignment(struct inquiry *inquiry, sqlite3_stmt *row, enum evidence evidence)
{
    const struct gpu_host *host = gpu_inventory_host(&inquiry->reader->inventory, symbol_of(db_bytes(row, 0)));
    int64_t slurm_index = db_integer(row, 2), position = db_integer(row, 4);
    if (db_bytes(row, 3).length) {
        offer_by_uuid(inquiry, db_bytes(row, 3), evidence);
        return;
    }
    for (size_t i = 0; host && i < host->gpu_count; i++) {
        const struct gpu *gpu = &host->gpus[i];
        if (gpu->slice >= 0)
            continue;
        if (position >= 0 ? gpu->position == position
                          : gpu->minor == slurm_index && !minor_may_mislead(inquiry, row, gpu))
            offer(inquiry, gpu, evidence);
    }
}

static void offer_records(struct inquiry *inquiry, enum evidence evidence)
{
    struct db *db = &inquiry->reader->store->db;
    const struct run *run = inquiry->run;
    int64_t earliest = larger(run->figures.from - PROLOG_LEAD, known_or(run->record.submit, 0) - CLOCK_SKEW);
    sqlite3_stmt *row =
        db_query(db, sql_assignments, "iiiiit", inquiry->job.raw, inquiry->job.task, earliest, run->figures.until,
                 inquiry->step ? inquiry->step->id : UNKNOWN, symbol_text(run->record.cluster));
    while (db_next(db, row)) {
        symbol host = symbol_of(db_bytes(row, 0));
        bool is_by_index = db_integer(row, 2) >= 0;
        if (is_by_index == (evidence == EVIDENCE_SLURM_INDEX) &&
            id_means_it(inquiry, symbol_of(db_bytes(row, 1)), host))
            offer_assignment(inquiry, row, evidence);
    }
}

static void hear_records(struct inquiry *inquiry, enum evidence evidence)
{
    offer_records(inquiry, evidence);
    keep_offers(inquiry, has_samples);
    accept_offers(inquiry);
}

static bool shared_host(struct inquiry *inquiry, symbol host)
{
    struct occupancy *occupancy = inquiry->occupancy;
    /* Unless its telemetry names a cluster, it may be that of another cluster's node of the same name. */
    const struct gpu_host *known_host = gpu_inventory_host(&inquiry->reader->inventory, host);
    bool is_placed = known_host && known_host->gpus->cluster;
    for (int64_t day = day_of_time(inquiry->since); day_start(day) < inquiry->until; day++)
        for (const struct occupant *other = occupancy_first(occupancy, host, day); other;
             other = occupancy_next(occupancy, other))
            if (other->run != inquiry->run->id && other->since < inquiry->until && other->until > inquiry->since &&
                (!is_placed || clusters_agree(other->cluster, inquiry->run->record.cluster)))
                return true;
    return false;
}

/*
 * Offers the GPUs that have samples on a host, slices in place of their parent, and returns how many the host has
 * at least: a position without samples is a GPU too.
 */
static int64_t offer_host(struct inquiry *inquiry, const struct gpu_host *host, enum evidence evidence)
{
    int64_t count = 0, parents = 0, positions = 0;
    symbol last_parent = 0;
    for (size_t i = host ? host->gpu_count : 0; i--;) {
        struct attribution attribution = attribution_on(inquiry, &host->gpus[i], evidence);
        bool is_sliced = attribution.gpu->slice < 0 && attribution.gpu->parent == last_parent;
        if (is_sliced || !may_be_its(inquiry, attribution.gpu) || !has_samples(inquiry, &attribution))
            continue;
        *ARRAY_PUSH(inquiry->offered.of) = attribution;
        count++;
        parents += attribution.gpu->parent != last_parent;
        positions = larger(positions, attribution.gpu->position + 1);
        last_parent = attribution.gpu->parent;
    }
    return count + larger(0, positions - parents);
}

static bool offers_slices(const struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->offered.of.count; i++)
        if (inquiry->offered.of.items[i].gpu->slice >= 0)
            return true;
    return false;
}

/* The run had all the GPUs of its nodes if they have as many as it had, and no other run had one there meanwhile. */
static void hear_nodes(struct inquiry *inquiry)
{
    int64_t count = 0;
    bool had_all = true;
    for (size_t i = 0; i < inquiry->nodes.of.count && had_all; i++) {
        symbol host = inquiry->nodes.of.items[i];
        int64_t on_host =
            offer_host(inquiry, gpu_inventory_host(&inquiry->reader->inventory, host), EVIDENCE_WHOLE_NODE);
        on_host = larger(on_host, host_size(&inquiry->occupancy->sizes, host));
        count += on_host;
        had_all = on_host && count <= inquiry->gpus && !shared_host(inquiry, host);
    }
    if (gpu_type_is_mig(symbol_slice(inquiry->run->figures.gpu_mix)))
        had_all &= offers_slices(inquiry);
    if (!had_all || count != inquiry->gpus)
        inquiry->offered.of.count = 0;
    accept_offers(inquiry);
}

/* Notes the GPUs that may have been those of the run's that were not found. */
static void add_doubts(struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->nodes.of.count; i++)
        offer_host(inquiry, gpu_inventory_host(&inquiry->reader->inventory, inquiry->nodes.of.items[i]), EVIDENCE_NONE);
    for (size_t i = 0; i < inquiry->offered.of.count; i++)
        if (!find_attribution(inquiry->found, inquiry->offered.of.items[i].gpu))
            *ARRAY_PUSH(inquiry->found->of) = inquiry->offered.of.items[i];
}

static bool is_amply_covered(const struct inquiry *inquiry)
{
    struct gpu_mean mean = attributions_mean(inquiry->found);
    return mean.gpus == inquiry->gpus &&
           gpu_mean_coverage(&mean, inquiry->gpus * (inquiry->until - inquiry->since)) >= AMPLE_COVERAGE;
}

static void end_inquiry(struct inquiry *inquiry)
{
    attributions_sort(inquiry->found);
    free(inquiry->nodes.of.items);
    free(inquiry->namesakes_nodes.of.items);
    free(inquiry->offered.of.items);
    free(inquiry->room.of.items);
}

void attribute_run(struct sample_reader *reader, struct occupancy *occupancy, const struct run *run,
                   struct attributions *out)
{
    out->of.count = 0;
    if (!run_held_gpus(run))
        return;
    struct inquiry inquiry = {.reader = reader,
                              .occupancy = occupancy,
                              .run = run,
                              .job = job_names_of(&run->record.id),
                              .since = run->figures.from,
                              .until = run->figures.until,
                              .gpus = run->figures.amounts[AMOUNT_GPUS],
                              .found = out};
    host_names_expand(&inquiry.nodes, run->record.row.node_list);
    find_namesakes(&inquiry);
    hear_labels(&inquiry);
    if (!is_amply_covered(&inquiry))
        hear_records(&inquiry, EVIDENCE_DEVICE_LOG);
    if (!is_amply_covered(&inquiry))
        hear_records(&inquiry, EVIDENCE_SLURM_INDEX);
    if (!is_amply_covered(&inquiry))
        hear_nodes(&inquiry);
    if ((int64_t)out->of.count < inquiry.gpus)
        add_doubts(&inquiry);
    end_inquiry(&inquiry);
}

/* A step's GPUs are those that a record names for it, or all that the run has on the step's nodes. */
static bool is_of_step(const struct inquiry *inquiry, const struct gpu *gpu)
{
    if (inquiry->offered.of.count)
        return find_attribution(&inquiry->offered, gpu);
    return inquiry->gpus == inquiry->run->figures.amounts[AMOUNT_GPUS] || host_names_have(&inquiry->nodes, gpu->host);
}

void attribute_step(struct sample_reader *reader, const struct run *run, const struct step *step,
                    struct attributions *out)
{
    struct inquiry inquiry = {.reader = reader,
                              .run = run,
                              .step = step,
                              .job = job_names_of(&run->record.id),
                              .since = step->row.start,
                              .until = row_reach(&step->row),
                              .gpus = row_allocated(&step->row, TRES_GPU),
                              .found = out};
    size_t kept = 0, certain = 0;
    attributions_of_run(reader, run->id, out);
    host_names_expand(&inquiry.nodes, step->row.node_list);
    if (out->of.count && step->id >= 0)
        offer_records(&inquiry, EVIDENCE_DEVICE_LOG);
    for (size_t i = 0; i < out->of.count && known(inquiry.since); i++) {
        struct attribution attribution = out->of.items[i];
        certain += attribution.evidence != EVIDENCE_NONE;
        if (attribution.evidence == EVIDENCE_NONE || !is_of_step(&inquiry, attribution.gpu))
            continue;
        attribution.since = larger(attribution.since, inquiry.since);
        attribution.until = larger(attribution.since, smaller(attribution.until, inquiry.until));
        attribution_measure(reader, &attribution, &run->record.id, &inquiry.room);
        out->of.items[kept++] = attribution;
    }
    /* While some of the run's GPUs are unknown, those that are known on a node may be another step's. */
    bool are_told = inquiry.offered.of.count || inquiry.gpus == run->figures.amounts[AMOUNT_GPUS] ||
                    (int64_t)certain == run->figures.amounts[AMOUNT_GPUS];
    out->of.count = are_told && (int64_t)kept <= inquiry.gpus ? kept : 0;
    end_inquiry(&inquiry);
}
