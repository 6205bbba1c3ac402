/* The messages of sacct itself, which 2>&1 puts among its output. */
#pragma once

#include "read/source.h"

/* Whether the line is such a message. `first_error` starts empty, and keeps the first one that is an error. */
bool take_sacct_notice(struct slice line, struct error *first_error);

/* Notes the error, if there was one. Without any job it is why the file is refused, and the result is false. */
bool pass_on_sacct_error(struct source *source, const struct error *first_error, bool has_jobs, struct error *error);
