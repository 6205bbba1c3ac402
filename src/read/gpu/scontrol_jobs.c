/* scontrol -d show job, on many lines or with -o on one, for the indexes of each job's GPUs. */
#include "base/time/calendar.h"
#include "read/gpu/assignments.h"
#include "slurm/syntax.h"

struct scontrol_reader {
    const struct parse_context *in;
    assignment_consumer *take;
    struct label job;
    struct instants start;
    bool in_details; /* between StartTime or NumNodes and MinCPUsNode, where users' text cannot be */
    bool is_past_details, any_has_details, any_holds_gpus;
};

bool is_scontrol_jobs(struct slice head, const struct read_options *options)
{
    (void)options;
    while (take_char(&head, '\n') || take_char(&head, '\r'))
        continue;
    struct slice line = take_until(&head, '\n');
    return (slice_begins(line, "JobId=") && slice_find(line, " JobName=")) ||
           slice_is(slice_trim(line), "No jobs in the system");
}

/* Reads a list such as 0-1,3. Returns what is wrong with it, or NULL. */
static const char *read_indexes(struct scontrol_reader *reader, struct slice nodes, struct slice list)
{
    struct assignment_row row = {.nodes = nodes, .job = slice_of(reader->job.text), .position = UNKNOWN};
    const char *problem = NULL;
    if (!row.job.length || !known(reader->start.first))
        return "its job's JobId or StartTime cannot be read";
    while (list.length && !slice_is(list, "N/A")) {
        struct slice high = take_until(&list, ','), low = take_until(&high, '-');
        int64_t last;
        if (!slice_to_number(low, &row.slurm_index) || !slice_to_number(high.length ? high : low, &last) ||
            last > MAX_GPU_INDEX)
            return "its IDX is no list of numbers";
        for (; row.slurm_index <= last && !problem; row.slurm_index++) {
            row.time = reader->start.first;
            problem = reader->take(reader->in->consumer, &row);
            /* A start in the hour that the clocks repeat is recorded for both of its readings. */
            if ((row.time = reader->start.last) != reader->start.first)
                reader->take(reader->in->consumer, &row);
        }
    }
    return problem;
}

/* Reads gpu:a100:2(IDX:0-1),shard:4(0/8,4/8), or in old releases gpu(IDX:0-1). */
static const char *read_gres(struct scontrol_reader *reader, struct slice nodes, struct slice list)
{
    const char *problem = NULL;
    while (list.length && !problem) {
        struct slice detail, item = take_gres_item(&list, &detail);
        if (slice_is(take_until(&item, ':'), "gpu") && take_word(&detail, "IDX:"))
            problem = read_indexes(reader, nodes, detail);
    }
    return problem;
}

static bool read_line(struct scontrol_reader *reader, struct slice line)
{
    const struct parse_context *in = reader->in;
    struct slice nodes = {0};
    if (take_word(&line, "JobId=")) {
        struct slice job = take_until(&line, ' ');
        snprintf(reader->job.text, sizeof reader->job.text, "%.*s", SLICE(job));
        reader->start = (struct instants){UNKNOWN, UNKNOWN};
        reader->in_details = reader->is_past_details = false;
        /* If the record goes on in the next line, the rest of this one is the job's name. */
        if (slice_begins(in->source->window, " "))
            return true;
    }
    while (line.length && !reader->is_past_details) {
        struct slice field = take_until(&line, ' '), value = field, key = take_until(&value, '=');
        struct datetime start;
        const char *problem = NULL;
        reader->in_details |= slice_is(key, "StartTime") || slice_is(key, "NumNodes");
        reader->any_has_details |= slice_is(key, "CPU_IDs");
        if (slice_is(key, "StartTime") && datetime_parse(value, in->options->date_order, &start) == DATETIME_READ)
            reader->start = datetime_instants(&start, in->options->zone);
        else if (slice_is(key, "MinCPUsNode"))
            reader->is_past_details = reader->in_details;
        else if (slice_is(key, "AllocTRES"))
            reader->any_holds_gpus |= slice_find(value, "gres/gpu") != NULL;
        else if (reader->in_details && slice_is(key, "Nodes"))
            nodes = value;
        else if (reader->in_details && (slice_is(key, "GRES") || slice_is(key, "GRES_IDX")))
            problem = read_gres(reader, nodes, value);
        /* Only the field is kept, because with -o the line also holds the command and the working directory. */
        if (problem)
            return reject_line(in, in->source->line, problem, field);
    }
    return true;
}

bool read_scontrol_jobs(const struct parse_context *in, assignment_consumer *take)
{
    struct scontrol_reader reader = {in, .take = take};
    for (struct slice line; source_take_line(in->source, &line);)
        if (!read_line(&reader, line))
            return false;
    return !reader.any_holds_gpus || reader.any_has_details ||
           fail(in->error, "%s: it does not say which GPUs each job holds; run 'scontrol -d show job'",
                in->source->name);
}
