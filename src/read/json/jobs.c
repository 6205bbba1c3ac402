/* Finds the jobs in JSON: in replies, one to a line, in a bare list, or in an Elasticsearch reply or bulk file. */
#include "read/json/jobs.h"

#include "read/job_readers.h"
#include "read/sacct/notices.h"
#include "slurm/syntax.h"

struct json_reader {
    struct source *source;
    const struct read_options *options;
    struct feed *feed;
    struct error *error;
    struct job_reader job;
    struct step_list steps;
    struct reading_lists scratch;
    ARRAY(struct record) queue; /* the controller's jobs, which wait for the time of their reply */
    bool document_has_jobs, has_jobs;
    int64_t job_count;
};

static void begin_row(struct json_reader *reader)
{
    reader->job.arena = feed_arena(reader->feed);
    reader->job.wrong = NULL;
    reader->job.problem = NULL;
}

/* Sets the node aside if it could not be read. */
static bool was_rejected(struct json_reader *reader, const struct json *node)
{
    const struct json *wrong = reader->job.wrong;
    if (!wrong && !reader->job.problem)
        return false;
    struct buffer path = {0}, reason = {0};
    json_add_path(&path, wrong ? wrong : node);
    if (!wrong)
        buffer_add_text(&reason, reader->job.problem);
    else if (wrong->text.length)
        buffer_format(&reason, "'%.*s' is no valid value here", QUOTED(wrong->text));
    else
        buffer_add_text(&reason, "it is not what this field should hold");
    feed_reject(reader->feed, 0, buffer_text(&path), buffer_text(&reason), slice_of(""));
    buffer_release(&path);
    buffer_release(&reason);
    return true;
}

static enum json_answer on_step(struct json_reader *reader, const struct json *node)
{
    struct step step = {0};
    begin_row(reader);
    read_accounting_step(&reader->job, node, &step);
    if (reader->steps.steps.count == MAX_STEPS) {
        fail(reader->error, "%s: a job has more than the limit of %d steps", reader->source->name, MAX_STEPS);
        return JSON_STOP;
    }
    if (!was_rejected(reader, node))
        *ARRAY_PUSH(reader->steps.steps) = step;
    return feed_rejected_too_many(reader->feed) ? JSON_STOP : JSON_DROP;
}

typedef void job_function(struct job_reader *reader, const struct json *node, struct record *record);

static job_function *shape_of(const struct json *node)
{
    if (json_get(node, "job_id") && json_get(node, "job_state"))
        return read_controller_job;
    if (json_get(node, "job_id") && json_get(json_get(node, "time"), "elapsed"))
        return read_accounting_job;
    if (json_get(node, "jobid") && (json_get(node, "@start") || json_get(node, "@end") || json_get(node, "@submit")))
        return read_completion_job;
    return NULL;
}

static enum json_answer on_job(struct json_reader *reader, const struct json *node, job_function *read_job)
{
    struct record record;
    record_init(&record);
    begin_row(reader);
    step_list_move(&reader->steps, &record, (struct merger){&reader->scratch, reader->job.arena});
    record.version = smaller_known(reader->options->version, reader->job.version);
    if (read_job)
        read_job(&reader->job, node, &record);
    else
        reader->job.problem = "it is no job: it lacks job_id or time.elapsed";
    reader->document_has_jobs = true;
    reader->job_count++;
    if (!was_rejected(reader, node)) {
        if (read_job == read_controller_job)
            *ARRAY_PUSH(reader->queue) = record;
        else
            feed_add(reader->feed, ITEM_RECORD)->record = record;
    }
    return (reader->queue.count ? !feed_rejected_too_many(reader->feed) : feed_checkpoint(reader->feed)) ? JSON_DROP
                                                                                                         : JSON_STOP;
}

static int64_t release_in(const struct json *meta)
{
    const struct json *slurm = json_get(meta, "slurm") ? json_get(meta, "slurm") : json_get(meta, "Slurm");
    int64_t version;
    return parse_version(json_text(json_get(slurm, "release")), &version) ? version : UNKNOWN;
}

static void release_queue(struct json_reader *reader, const struct json *document)
{
    int64_t stated = json_positive(json_get(document, "last_update"), NULL);
    int64_t time = stated >= EARLIEST_TIME && stated < LATEST_TIME ? stated : reader->options->at;
    if (!known(time))
        time = controller_reply_time(reader->queue.items, reader->queue.count, reader->source->modified);
    for (size_t i = 0; i < reader->queue.count; i++) {
        controller_job_seen_at(&reader->queue.items[i], time);
        feed_add(reader->feed, ITEM_RECORD)->record = reader->queue.items[i];
    }
    reader->queue.count = 0;
}

static bool check_document(struct json_reader *reader, const struct json *document)
{
    static const char *const list_keys[] = {"jobs", "hits", "index", "create", "update", "delete"};
    const char *name = reader->source->name;
    const struct json *failure = json_get(document, "error"), *timed_out = json_get(document, "timed_out");
    if (!json_check_reply(document, name, reader->error))
        return false;
    if (failure && !reader->document_has_jobs)
        return fail(reader->error, "%s: it is an error reply: %.*s", name,
                    SLICE(json_text(failure->type == JSON_OBJECT ? json_get(failure, "reason") : failure)));
    if (timed_out && timed_out->type == JSON_TRUE)
        return fail(reader->error, "%s: the search timed out, so the reply is incomplete", name);
    bool may_list_jobs = document->type == JSON_ARRAY && !document->first;
    for (size_t i = 0; i < COUNT_OF(list_keys); i++)
        may_list_jobs |= json_get(document, list_keys[i]) != NULL;
    /* A reply that found nothing may have no list at all. */
    may_list_jobs |= json_get(document, "errors") && json_get(document, "errors")->first;
    if (!reader->document_has_jobs && !may_list_jobs && !reader->has_jobs)
        return fail(reader->error,
                    "%s: this JSON holds no Slurm jobs, nor anything else that 'slurm-analyze import --help' lists",
                    name);
    if (!reader->document_has_jobs && !may_list_jobs)
        on_job(reader, document, NULL);
    reader->has_jobs = true;
    return true;
}

static enum json_answer on_document(struct json_reader *reader, const struct json *document)
{
    if (!check_document(reader, document))
        return JSON_STOP;
    release_queue(reader, document);
    feed_add(reader->feed, ITEM_END_OF_REPLY)->record.version = reader->job.version;
    reader->job.version = UNKNOWN;
    reader->document_has_jobs = false;
    reader->steps.steps.count = 0;
    return feed_checkpoint(reader->feed) ? JSON_DROP : JSON_STOP;
}

static enum json_answer on_close(void *context, const struct json *node)
{
    struct json_reader *reader = context;
    const struct json *parent = node->parent;
    if (json_is_in(node, "steps"))
        return on_step(reader, node);
    if (json_is_in(node, "hits"))
        return JSON_DROP;
    if (json_has_key(node, "meta") && !parent->parent)
        reader->job.version = release_in(node);
    bool is_listed = json_is_in(node, "jobs") || (parent && !parent->parent && parent->type == JSON_ARRAY);
    bool is_wrapped = json_has_key(node, "_source") || json_has_key(node, "doc") || json_has_key(node, "payload");
    job_function *read_job = is_listed || is_wrapped || !parent ? shape_of(node) : NULL;
    enum json_answer answer = JSON_KEEP;
    /* A list of whole replies, as jq -s makes it. */
    if (is_listed && !read_job && json_get(node, "jobs"))
        return on_document(reader, node);
    if (is_listed && !read_job && !parent->parent && reader->document_has_jobs && !node->first)
        return JSON_DROP;
    if (read_job || (is_listed && !json_get(node, "_index")))
        answer = on_job(reader, node, read_job);
    return parent || answer == JSON_STOP ? answer : on_document(reader, node);
}

/* With 2>&1, sacct's own notices stand above the JSON. */
static struct slice after_notices(struct slice head, struct error *first_error)
{
    for (struct slice rest = head; take_sacct_notice(take_until(&rest, '\n'), first_error);)
        head = rest;
    return head;
}

bool is_job_json(struct slice head, const struct read_options *options)
{
    (void)options;
    return looks_like_json(after_notices(head, &(struct error){0}));
}

bool read_job_json(struct source *source, const struct read_options *options, struct feed *feed, struct error *error)
{
    struct json_reader *reader = allocate(1, sizeof *reader);
    struct error notice = {0};
    source_consume(source, source->window.length - after_notices(source->window, &notice).length);
    *reader = (struct json_reader){source, options, feed, error, .job.version = UNKNOWN};
    bool read = json_stream(source, on_close, reader, error);
    read = pass_on_sacct_error(source, &notice, reader->job_count || !read, error) && read;
    free(reader->steps.steps.items);
    free(reader->queue.items);
    free(reader);
    return read;
}
