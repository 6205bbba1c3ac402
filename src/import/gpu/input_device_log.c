/* The log of contrib/gpu-prolog.sh: gpu-devices time=T cluster=C job=ID[.STEP] host=H uuids=UUID,... */
#include "import/gpu/gpu_import.h"

#define MARK "gpu-devices "

static bool recognises(struct slice head, const struct read_options *options)
{
    (void)options;
    /* A rotated log may begin in the middle of a line. */
    for (int lines = 0; lines < 2; lines++, take_until(&head, '\n'))
        if (slice_begins(head, MARK "time="))
            return true;
    return false;
}

/* Returns what is wrong with it, or NULL. */
static const char *take_record(struct import_file *file, struct slice line)
{
    struct gpu_assignment assignment = EMPTY_ASSIGNMENT;
    struct slice uuids = {0};
    if (!take_word(&line, MARK))
        return "it does not begin with 'gpu-devices'";
    while (line.length) {
        struct slice value = take_until(&line, ' '), key = take_until(&value, '=');
        if (slice_is(key, "time") && (!slice_to_number(value, &assignment.time) || assignment.time < EARLIEST_TIME))
            return "its time is not in Unix seconds";
        if (slice_is(key, "job") && !job_name_parse(value, &assignment.job, &assignment.step))
            return "its job is no job id";
        if (slice_is(key, "cluster"))
            assignment.cluster = symbol_of(value);
        if (slice_is(key, "host"))
            assignment.host = host_name(value);
        if (slice_is(key, "uuids"))
            uuids = value;
    }
    if (!assignment.time || !assignment.job || !assignment.host || !uuids.length)
        return "it lacks one of time, job, host and uuids";
    while (uuids.length)
        if ((assignment.uuid = uuid_name(take_until(&uuids, ','))))
            import_assignment(file, assignment);
    return NULL;
}

static bool read_log(struct import_file *file, struct error *error)
{
    struct gpu_import gpus = {.file = file};
    for (struct slice line; source_take_line(file->source, &line);) {
        const char *problem = slice_trim(line).length ? take_record(file, slice_trim(line)) : NULL;
        if (problem && !gpu_import_reject(&gpus, NULL, problem, line, error))
            return false;
    }
    return true;
}

const struct input input_device_log = {"GPU device log", GPU_RECORDS, 13, recognises, read_log};
