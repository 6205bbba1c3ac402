/* The parsers of records that say which GPU a job held, or which GPU one of Slurm's indexes is. */
#pragma once

#include "read/parse_context.h"

enum {
    MAX_GPU_INDEX = 4096
};

/* One GPU on each node of a host list. Text that is not given is empty, and a number that is not given is UNKNOWN. */
struct assignment_row {
    struct slice cluster, nodes, job, uuid;
    int64_t time, slurm_index, position;
};

/* Returns what is wrong with the row, or NULL. */
typedef const char *assignment_consumer(void *consumer, const struct assignment_row *row);
typedef bool assignment_parser(const struct parse_context *in, assignment_consumer *take);

recogniser is_device_log, is_scontrol_jobs, is_gpu_map;
assignment_parser read_device_log, read_scontrol_jobs, read_gpu_map;
