/* The log of contrib/gpu-prolog.sh: gpu-devices time=T cluster=C job=ID[.STEP] host=H uuids=UUID,... */
#include "base/time/calendar.h"
#include "read/gpu/assignments.h"

#define PREFIX "gpu-devices "

bool is_device_log(struct slice head, const struct read_options *options)
{
    (void)options;
    /* A rotated log may begin in the middle of a line. */
    return slice_begins(take_until(&head, '\n'), PREFIX "time=") || slice_begins(head, PREFIX "time=");
}

/* Returns what is wrong with the line, or NULL. */
static const char *read_line(const struct parse_context *in, assignment_consumer *take, struct slice line)
{
    struct assignment_row row = {.time = UNKNOWN, .slurm_index = UNKNOWN, .position = UNKNOWN};
    struct slice uuids = {0};
    const char *problem = NULL;
    if (!take_word(&line, PREFIX))
        return "it does not begin with 'gpu-devices'";
    while (line.length) {
        struct slice value = take_until(&line, ' '), key = take_until(&value, '=');
        if (slice_is(key, "time") && (!slice_to_number(value, &row.time) || row.time < EARLIEST_TIME))
            return "its time is not in Unix seconds";
        row.job = slice_is(key, "job") ? value : row.job;
        row.cluster = slice_is(key, "cluster") ? value : row.cluster;
        row.nodes = slice_is(key, "host") ? value : row.nodes;
        uuids = slice_is(key, "uuids") ? value : uuids;
    }
    if (!known(row.time) || !row.job.length || !row.nodes.length || !uuids.length)
        return "it lacks one of time, job, host and uuids";
    while (uuids.length && !problem)
        if ((row.uuid = take_until(&uuids, ',')).length)
            problem = take(in->consumer, &row);
    return problem;
}

bool read_device_log(const struct parse_context *in, assignment_consumer *take)
{
    for (struct slice line; source_take_line(in->source, &line);) {
        const char *problem = slice_trim(line).length ? read_line(in, take, slice_trim(line)) : NULL;
        if (problem && !reject_line(in, in->source->line, problem, line))
            return false;
    }
    return true;
}
