#include "import/gpu/gpu_import.h"

enum {
    TEXT_KEPT = 200
};

struct gpu_import gpu_import_begin(struct import_file *file)
{
    return (struct gpu_import){.file = file,
                               .writer = sample_writer_open(file->store, file->options->cluster, file->options->node)};
}

struct sample_series *gpu_import_series(struct gpu_import *gpus, const struct labels *labels, const char **problem)
{
    struct slice name = labels->values[LABEL_METRIC];
    const struct metric_info *metric = metric_named(name);
    struct sample_series *series = NULL;
    *problem = metric ? sample_writer_series(gpus->writer, metric, labels, &series) : NULL;
    gpus->has_gpu_metric |= metric != NULL;
    if (!metric && name.length && !*gpus->other_metric.text)
        snprintf(gpus->other_metric.text, sizeof gpus->other_metric.text, "%.*s", QUOTED(name));
    return series;
}

bool gpu_import_reject(struct gpu_import *gpus, const char *path, const char *reason, struct slice text,
                       struct error *error)
{
    const struct source *source = gpus->file->source;
    text.length = (size_t)smaller((int64_t)text.length, TEXT_KEPT);
    import_file_reject(gpus->file, source->line, path, reason, text);
    return ++gpus->rejected <= MAX_SET_ASIDE || fail(error, "%s: more than %d rows cannot be read; of the last one: %s",
                                                     source->name, MAX_SET_ASIDE, reason);
}

bool gpu_import_end(struct gpu_import *gpus, bool read, struct error *error)
{
    struct sample_counts collection = sample_writer_close(gpus->writer);
    struct import_counts *counts = &gpus->file->counts;
    const char *other = gpus->other_metric.text;
    counts->added = collection.new;
    counts->updated = collection.updated;
    counts->unchanged = collection.unchanged;
    counts->first_time = collection.first_time;
    counts->last_time = collection.last_time;
    if (!read || gpus->has_gpu_metric)
        return read;
    return fail(error,
                "%s: it holds no GPU metric%s%s; query DCGM_FI_DEV_GPU_UTIL or amd_gpu_gfx_activity by its name, "
                "without a function around it, for a time that Prometheus still has",
                gpus->file->source->name, *other ? ", only others such as " : "", other);
}

void import_assignment(struct import_file *file, struct gpu_assignment assignment)
{
    struct import_counts *counts = &file->counts;
    if (!assignment.cluster)
        assignment.cluster = symbol_of(slice_of(file->options->cluster));
    (*(assignment_store(file->store, &assignment) ? &counts->added : &counts->unchanged))++;
    if (assignment.job == NO_JOB)
        return;
    counts->first_time = smaller_known(counts->first_time, assignment.time);
    counts->last_time = larger(counts->last_time, assignment.time);
}
