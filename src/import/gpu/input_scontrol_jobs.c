/* scontrol -d show job, on many lines or with -o on one, for the indexes of each job's GPUs. */
#include "import/gpu/gpu_import.h"

enum {
    MOST_INDEXES = 1024
};

struct job_listing {
    struct gpu_import gpus;
    struct gpu_assignment job;
    struct instants start;
    struct host_names nodes;
    bool in_details; /* between StartTime or NumNodes and MinCPUsNode, where users' text cannot be */
    bool had_details, any_has_details, any_holds_gpus;
};

static bool recognises(struct slice head, const struct read_options *options)
{
    (void)options;
    while (take_char(&head, '\n') || take_char(&head, '\r'))
        continue;
    struct slice line = take_until(&head, '\n');
    return (slice_begins(line, "JobId=") && slice_find(line, " JobName=")) ||
           slice_is(slice_trim(line), "No jobs in the system");
}

static void store_index(struct job_listing *listing, int64_t index)
{
    struct gpu_assignment assignment = listing->job;
    assignment.slurm_index = index;
    for (size_t i = 0; i < listing->nodes.of.count; i++) {
        assignment.host = listing->nodes.of.items[i];
        assignment.time = listing->start.first;
        import_assignment(listing->gpus.file, assignment);
        assignment.time = listing->start.last;
        if (assignment.time != listing->start.first)
            import_assignment(listing->gpus.file, assignment);
    }
}

/* 0-1,3 */
static bool take_indexes(struct job_listing *listing, struct slice list)
{
    while (list.length && !slice_is(list, "N/A")) {
        struct slice high = take_until(&list, ','), low = take_until(&high, '-');
        int64_t first, last;
        if (!slice_to_number(low, &first) || !slice_to_number(high.length ? high : low, &last) || last >= MOST_INDEXES)
            return false;
        for (int64_t index = first; index <= last; index++)
            store_index(listing, index);
    }
    return true;
}

/* gpu:a100:2(IDX:0-1),shard:4(0/8,4/8), or in old releases gpu(IDX:0-1). */
static const char *take_gres(struct job_listing *listing, struct slice list)
{
    while (list.length) {
        struct slice detail = take_until(&list, ')'), names = take_until(&detail, '('), name;
        do
            name = take_until(&names, ',');
        while (names.length);
        if (!slice_is(take_until(&name, ':'), "gpu") || !take_word(&detail, "IDX:"))
            continue;
        if (!listing->job.job || !known(listing->start.first) || !listing->nodes.of.count)
            return "its job's JobId, StartTime or Nodes cannot be read";
        if (!take_indexes(listing, detail))
            return "its IDX is no list of numbers";
    }
    return NULL;
}

static void take_start(struct job_listing *listing, struct slice text)
{
    const struct read_options *options = listing->gpus.file->options;
    struct datetime start;
    if (datetime_parse(text, options->date_order, &start) == DATETIME_READ)
        listing->start = datetime_instants(&start, options->zone);
}

/* Returns what is wrong with it, or NULL. */
static const char *take_line(struct job_listing *listing, struct slice line)
{
    const char *problem = NULL;
    if (take_word(&line, "JobId=")) {
        listing->job = EMPTY_ASSIGNMENT;
        listing->start = (struct instants){UNKNOWN, UNKNOWN};
        listing->in_details = listing->had_details = false;
        job_name_parse(take_until(&line, ' '), &listing->job.job, &listing->job.step);
        /* If the record goes on in the next line, the rest of this one is the job's name. */
        if (slice_begins(listing->gpus.file->source->window, " "))
            return NULL;
    }
    while (line.length && !problem && !listing->had_details) {
        struct slice value = take_until(&line, ' '), key = take_until(&value, '=');
        listing->in_details |= slice_is(key, "StartTime") || slice_is(key, "NumNodes");
        if (slice_is(key, "StartTime"))
            take_start(listing, value);
        else if (slice_is(key, "MinCPUsNode"))
            listing->had_details = listing->in_details;
        else if (slice_is(key, "AllocTRES"))
            listing->any_holds_gpus |= slice_find(value, "gres/gpu") != NULL;
        else if (listing->in_details && slice_is(key, "Nodes"))
            host_names_expand(&listing->nodes, value);
        else if (listing->in_details && (slice_is(key, "GRES") || slice_is(key, "GRES_IDX")))
            problem = take_gres(listing, value);
        listing->any_has_details |= slice_is(key, "CPU_IDs");
    }
    return problem;
}

static bool read_listing(struct import_file *file, struct error *error)
{
    struct job_listing listing = {.gpus.file = file};
    bool read = true;
    for (struct slice line; read && source_take_line(file->source, &line);) {
        const char *problem = take_line(&listing, line);
        read = !problem || gpu_import_reject(&listing.gpus, NULL, problem, slice_trim(line), error);
    }
    free(listing.nodes.of.items);
    if (read && listing.any_holds_gpus && !listing.any_has_details)
        return fail(error, "%s: it does not say which GPUs each job holds; run 'scontrol -d show job'",
                    file->source->name);
    return read;
}

const struct input input_scontrol_jobs = {"scontrol show job", GPU_RECORDS, 14, recognises, read_listing};
