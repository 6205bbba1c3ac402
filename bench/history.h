/* A made-up job, and the two ways to print one. */
#pragma once

#include "base/buffer.h"
#include "base/hash.h"

struct partition {
    const char *name, *host_prefix;
    int64_t nodes, cpus, mib_per_cpu;
    const char *gpu_type; /* its nodes have four */
    int64_t billing_per_gpu;
};

enum usage {
    CPU_MS,
    ENERGY,
    READ,
    GPU_MEMORY,
    GPU_UTIL,
    MEMORY,
    PAGES,
    VIRTUAL,
    USAGE_COUNT
};

enum statistic {
    TOTAL,
    AVERAGE,
    LARGEST,
    STATISTIC_COUNT
};

enum {
    BATCH = -2,
    EXTERN = -1
};

struct step {
    int64_t id, start, elapsed, nodes, tasks;
    bool has_usage, has_gpu_usage;
    int64_t usage[STATISTIC_COUNT][USAGE_COUNT], largest_on[USAGE_COUNT], written;
};

struct job {
    const struct partition *partition;
    int64_t id, array_id, task, user;
    char account[40], name[48];
    const char *qos, *state;
    int64_t exit_status;
    bool backfilled;
    int64_t submit, start, end; /* 0 for none */
    int64_t elapsed, limit;
    int64_t first_node, nodes, cpus, gpus, memory_mib;
    ARRAY(struct step) steps;
};

extern const char text_head[], json_head[], json_tail[];

void add_text_job(struct buffer *out, const struct job *job);
void add_json_job(struct buffer *out, const struct job *job);
