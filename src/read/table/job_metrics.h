/* A site's table of job_id,key,value, and optionally cluster. It is streamed, so it may have any size. */
#pragma once

#include "read/parse_context.h"
#include "read/table/delimited_table.h"
#include "slurm/record.h"

struct metric_row {
    struct job_id job;
    struct slice cluster, key, value; /* `cluster` may be empty */
    bool is_number;
    int64_t integer; /* UNKNOWN unless the value is a whole number */
    double real;
};

extern const struct delimited_format metric_table;
bool read_metric_table(const struct parse_context *in, bool (*take)(void *consumer, const struct metric_row *row));
