#include "import/import.h"
#include "read/readers.h"

/* With 2>&1, sacct's own notices stand above the JSON. */
static struct slice after_notices(struct slice head)
{
    while (take_word(&head, "sacct: "))
        take_until(&head, '\n');
    return head;
}

static bool recognises(struct slice head, const struct read_options *options)
{
    (void)options;
    return looks_like_json(after_notices(head));
}

static bool read_jobs(struct import_file *file, struct error *error)
{
    struct source *source = file->source;
    source_consume(source, source->window.length - after_notices(source->window).length);
    return ingest_jobs(file, read_job_json, error);
}

const struct input input_job_json = {"job JSON", "runs", 100, recognises, read_jobs};
