/* Stores GPU samples, and the records of which GPU a job held. */
#include "import/import_file.h"
#include "read/gpu/node_map.h"
#include "telemetry/gpu_assignments.h"
#include "telemetry/samples/writer.h"

struct sample_import {
    struct sample_writer *writer;
    bool has_gpu_metric, has_unnamed_series, has_node_label;
    struct label other_metric; /* the first that is not kept, for the message */
};

static bool keeps_metric(struct slice name)
{
    return metric_named(name);
}

static const char *find_series(void *consumer, const struct labels *labels, struct sample_series **series)
{
    struct sample_import *samples = consumer;
    struct slice name = labels->values[LABEL_METRIC];
    const struct metric_info *metric = metric_named(name);
    *series = NULL;
    samples->has_gpu_metric |= metric != NULL;
    samples->has_node_label |= labels->values[LABEL_NODE].length > 0;
    samples->has_unnamed_series |= !name.length;
    if (!metric && name.length && !*samples->other_metric.text)
        snprintf(samples->other_metric.text, sizeof samples->other_metric.text, "%.*s", QUOTED(name));
    return metric ? sample_writer_series(samples->writer, metric, labels, series) : NULL;
}

bool import_gpu_samples(struct import_file *file, sample_parser *parse)
{
    struct sample_writer *writer = sample_writer_open(file->store, file->options->cluster, file->options->node);
    struct sample_import samples = {.writer = writer};
    const char *map = file->options->node_map, *label = file->options->node_label;
    bool read = (!map || read_node_map(map, sample_writer_map_host, writer, file->error)) &&
                parse(&file->in, &(struct sample_sink){&samples, keeps_metric, find_series, sample_writer_add});
    struct sample_counts series = sample_writer_close(writer);
    const char *other = samples.other_metric.text;
    file->counts.added = series.new;
    file->counts.updated = series.updated;
    file->counts.unchanged = series.unchanged;
    file->counts.first_time = series.first_time;
    file->counts.last_time = series.last_time;
    if (known(series.first_time)) {
        struct export_times *times =
            file_times_of(&file->times, TIME_OF_TELEMETRY, symbol_of(slice_of(file->options->cluster)));
        times->first_time = series.first_time;
        times->last_time = series.last_time;
    }
    if (read && label && samples.has_gpu_metric && !samples.has_node_label && parse != read_nvidia_smi_log)
        return fail(file->error, "%s: no series has the label '%s' that --node-label names", file->source->name, label);
    if (read && series.without_period)
        source_note(file->source,
                    "%" PRId64
                    " series ha%s only one sample, which is too few for a mean; import a range, or further scrapes",
                    series.without_period, series.without_period == 1 ? "s" : "ve");
    /* An nvidia-smi log has named its metrics in its header, even if no row follows. */
    if (!read || samples.has_gpu_metric || parse == read_nvidia_smi_log)
        return read;
    if (samples.has_unnamed_series)
        return fail(file->error,
                    "%s: it holds no GPU metric: its series have no __name__, which most functions drop; query a "
                    "metric such as DCGM_FI_DEV_GPU_UTIL as it is",
                    file->source->name);
    return fail(file->error,
                "%s: it holds no GPU metric%s%s; query DCGM_FI_DEV_GPU_UTIL or amd_gpu_gfx_activity by its name, "
                "without a function around it, for a time that Prometheus still has",
                file->source->name, *other ? ", only others such as " : "", other);
}

const char *import_gpu_assignment(void *consumer, const struct assignment_row *row)
{
    struct import_file *file = consumer;
    struct host_names nodes = {0};
    struct gpu_assignment assignment = {
        .step = NOT_GIVEN,
        .time = known_or(row->time, 0),
        .cluster = symbol_of(row->cluster.length ? row->cluster : slice_of(file->options->cluster)),
        .uuid = uuid_name(row->uuid),
        .slurm_index = known_or(row->slurm_index, NOT_GIVEN),
        .position = known_or(row->position, NOT_GIVEN)};
    if (row->job.length && !job_name_parse(row->job, &assignment.job, &assignment.step))
        return "its job is no job id";
    host_names_expand(&nodes, row->nodes);
    bool has_valid_nodes = nodes.of.count == 1 || (nodes.of.count && !assignment.uuid);
    for (size_t i = 0; has_valid_nodes && i < nodes.of.count; i++) {
        assignment.host = nodes.of.items[i];
        count_imported(&file->counts, assignment_store(file->store, &assignment) ? UNKNOWN : 0);
        file->counts.first_time = smaller_known(file->counts.first_time, row->time);
        file->counts.last_time = larger(file->counts.last_time, row->time);
    }
    free(nodes.of.items);
    return has_valid_nodes ? NULL : "node must be a name or, without a uuid, a list such as g[01-08]";
}
