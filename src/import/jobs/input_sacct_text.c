#include "import/import.h"
#include "read/readers.h"

/* Whatever is nothing else comes here, because this reader can best say what is wrong with it. */
static bool recognises(struct slice head, const struct read_options *options)
{
    (void)head;
    (void)options;
    return true;
}

static bool read_jobs(struct import_file *file, struct error *error)
{
    return ingest_jobs(file, read_sacct_text, error);
}

const struct input input_sacct_text = {"sacct text", "runs", 101, recognises, read_jobs};
