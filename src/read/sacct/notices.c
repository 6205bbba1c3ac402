#include "read/sacct/notices.h"

bool take_sacct_notice(struct slice line, struct error *first_error)
{
    if (!take_word(&line, "sacct: "))
        return false;
    if (!*first_error->message && (take_word(&line, "error: ") || take_word(&line, "fatal: ")))
        fail(first_error, "%.*s", SLICE(slice_trim(line)));
    return true;
}

bool pass_on_sacct_error(struct source *source, const struct error *first_error, bool has_jobs, struct error *error)
{
    if (!*first_error->message)
        return true;
    if (!has_jobs)
        return fail(error, "%s: sacct failed: %s", source->name, first_error->message);
    source_note(source, "sacct reported an error, so jobs may be missing: %s", first_error->message);
    return true;
}
