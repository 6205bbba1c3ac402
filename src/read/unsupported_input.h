/* Files that people take for exports, recognised so that the refusal can say what they are. */
#pragma once

#include "base/slice.h"

#define EXPORT_ADVICE "export with 'sacct -a -D -P', as 'slurm-analyze import --help' shows"

/* What is wrong with a file whose first line is this, or NULL if it is none of them. */
const char *unsupported_input_reason(struct slice first_line);
