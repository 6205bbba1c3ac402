/* The options that say where a result goes, and in which format. These functions exit on failure. */
#pragma once

#include "cli/cli.h"
#include "write/output.h"

extern const struct option_spec output_options[]; /* --format, -o and so on */

struct output output_of(const struct invocation *invocation);
void write_output(const struct output *output, const struct table *table);
