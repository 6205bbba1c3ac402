#include "import/gpu/gpu_import.h"

enum {
    TEXT_KEPT = 200
};

struct gpu_intake gpu_intake_begin(struct intake *intake)
{
    return (struct gpu_intake){
        .intake = intake, .gatherer = gatherer_open(intake->store, intake->options->cluster, intake->options->node)};
}

struct series *gpu_intake_series(struct gpu_intake *gpus, const struct labels *labels, const char **problem)
{
    struct slice name = labels->values[LABEL_METRIC];
    const struct metric_facts *metric = metric_named(name);
    struct series *series = NULL;
    *problem = metric ? gatherer_series(gpus->gatherer, metric, labels, &series) : NULL;
    gpus->has_gpu_metric |= metric != NULL;
    if (!metric && name.length && !*gpus->other_metric.text)
        snprintf(gpus->other_metric.text, sizeof gpus->other_metric.text, "%.*s", QUOTED(name));
    return series;
}

bool gpu_intake_reject(struct gpu_intake *gpus, const char *path, const char *reason, struct slice text,
                       struct error *error)
{
    const struct source *source = gpus->intake->source;
    text.length = (size_t)smaller((int64_t)text.length, TEXT_KEPT);
    intake_reject(gpus->intake, source->line, path, reason, text);
    return ++gpus->rejected <= MAX_SET_ASIDE || fail(error, "%s: more than %d rows cannot be read; of the last one: %s",
                                                     source->name, MAX_SET_ASIDE, reason);
}

bool gpu_intake_end(struct gpu_intake *gpus, bool read, struct error *error)
{
    struct collection collection = gatherer_close(gpus->gatherer);
    struct tally *tally = &gpus->intake->tally;
    const char *other = gpus->other_metric.text;
    tally->added = collection.new;
    tally->updated = collection.updated;
    tally->unchanged = collection.unchanged;
    tally->first_time = collection.first_time;
    tally->last_time = collection.last_time;
    if (!read || gpus->has_gpu_metric)
        return read;
    return fail(error,
                "%s: it holds no GPU metric%s%s; query DCGM_FI_DEV_GPU_UTIL or amd_gpu_gfx_activity by its name, "
                "without a function around it, for a time that Prometheus still has",
                gpus->intake->source->name, *other ? ", only others such as " : "", other);
}

void intake_holding(struct intake *intake, struct holding holding)
{
    struct tally *tally = &intake->tally;
    if (!holding.cluster)
        holding.cluster = symbol_of(slice_of(intake->options->cluster));
    (*(holding_store(intake->store, &holding) ? &tally->added : &tally->unchanged))++;
    if (holding.job == NO_JOB)
        return;
    tally->first_time = smaller_known(tally->first_time, holding.time);
    tally->last_time = larger(tally->last_time, holding.time);
}
