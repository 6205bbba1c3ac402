/* Files that people take for exports, recognised so that the refusal can say what they are. */
#pragma once

#include "base/slice.h"

#define EXPORT_ADVICE "export with 'sacct -a -D -P', as 'slurm-analyze import --help' shows"

/* What is wrong with a file whose first line is this, or NULL if it is none of them. */
const char *unsupported_input_reason(struct slice first_line);

/* Whether the line is the header of squeue's text, with any of its formats; and why that is refused. */
bool is_squeue_header(struct slice line);
extern const char squeue_reason[];
