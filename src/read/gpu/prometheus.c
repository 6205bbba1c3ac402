/* Replies of Prometheus' /api/v1/query_range and /api/v1/query. */
#include "base/decimal.h"
#include "read/gpu/samples.h"
#include "read/json/stream.h"

enum {
    MAX_SAMPLES_IN_SERIES = 1 << 22 /* Prometheus gives at most 11,000 steps */
};

struct point {
    int64_t time;
    double value;
};

struct reply {
    const struct parse_context *in;
    const struct sample_sink *sink;
    ARRAY(struct point) points; /* they wait for the end of their series, whose labels may come after them */
};

bool is_prometheus_reply(struct slice head, const struct read_options *options)
{
    static const char *const first_keys[] = {"status", "data", "warnings", "infos", "error", "errorType", "isPartial"};
    struct slice rest = head;
    (void)options;
    if (!looks_like_json(head))
        return false;
    take_until(&rest, '"');
    struct slice key = take_until(&rest, '"');
    for (size_t i = 0; i < COUNT_OF(first_keys); i++)
        if (slice_is(key, first_keys[i]))
            return slice_find(head, "\"resultType\"") || slice_find(head, "\"errorType\"") ||
                   slice_find(head, "\"__name__\"");
    return false;
}

static enum json_answer reject(struct reply *reply, const struct json *node, const char *reason, struct slice text)
{
    struct buffer path = {0};
    json_add_path(&path, node);
    bool goes_on = reply->in->reject(reply->in->consumer, 0, buffer_text(&path), reason, text);
    buffer_release(&path);
    return goes_on ? JSON_DROP : JSON_STOP;
}

static enum json_answer take_point(struct reply *reply, const struct json *pair)
{
    const struct json *time = pair->first, *value = time ? time->next : NULL;
    struct point point = {UNKNOWN, 0};
    double seconds;
    if (value && decimal_parse(time->text, &seconds) && decimal_parse(value->text, &point.value))
        point.time = unix_milliseconds(seconds);
    if (!known(point.time))
        return reject(reply, pair, "a sample must be a Unix time and a number", value ? value->text : slice_of(""));
    *ARRAY_PUSH(reply->points) = point;
    if (reply->points.count <= MAX_SAMPLES_IN_SERIES)
        return JSON_DROP;
    fail(reply->in->error, "%s: a series has more than %d samples; export shorter times", reply->in->source->name,
         MAX_SAMPLES_IN_SERIES);
    return JSON_STOP;
}

static enum json_answer take_series(struct reply *reply, const struct json *result)
{
    struct labels labels = {.node_label = reply->in->options->node_label};
    struct sample_series *series;
    JSON_EACH (label, json_get(result, "metric"))
        labels_add(&labels, label->key, label->text);
    const char *problem = reply->sink->find_series(reply->sink->consumer, &labels, &series);
    for (size_t i = 0; series && i < reply->points.count; i++)
        reply->sink->add(series, reply->points.items[i].time, reply->points.items[i].value);
    reply->points.count = 0;
    return problem ? reject(reply, result, problem, labels.values[LABEL_METRIC]) : JSON_DROP;
}

static enum json_answer check_status(struct reply *reply, const struct json *document)
{
    const char *name = reply->in->source->name;
    if (slice_is(json_text(json_get(document, "status")), "error") || json_get(document, "errorType")) {
        fail(reply->in->error, "%s: it is an error reply from Prometheus: %.*s: %.*s", name,
             SLICE(json_text(json_get(document, "errorType"))), SLICE(json_text(json_get(document, "error"))));
        return JSON_STOP;
    }
    JSON_EACH (warning, json_get(document, "warnings"))
        source_note(reply->in->source, "Prometheus warned, so samples may be missing: %.*s", SLICE(json_text(warning)));
    const struct json *is_partial = json_get(document, "isPartial");
    if (is_partial && is_partial->type == JSON_TRUE)
        source_note(reply->in->source, "the reply is partial (isPartial), so samples may be missing; query again");
    return JSON_DROP;
}

static enum json_answer on_closed(void *context, const struct json *closed)
{
    if (!closed->parent)
        return check_status(context, closed);
    if (json_is_in(closed, "values") || json_has_key(closed, "value"))
        return take_point(context, closed);
    return json_is_in(closed, "result") ? take_series(context, closed) : JSON_KEEP;
}

bool read_prometheus_reply(const struct parse_context *in, const struct sample_sink *sink)
{
    struct reply reply = {in, .sink = sink};
    bool read = json_stream(in->source, on_closed, &reply, in->error);
    free(reply.points.items);
    return read;
}
