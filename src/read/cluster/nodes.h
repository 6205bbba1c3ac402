/* Snapshots of a cluster's nodes: `scontrol show nodes` in either layout, and the JSON of slurmrestd's /nodes. */
#pragma once

#include "base/symbol.h"
#include "read/source.h"

/* Each may be UNKNOWN. */
struct machine_size {
    int64_t cpus, gpus, nodes;
    symbol gpu_mix;
};

/* From a list of TRES and, if that has no GPUs, from a Gres such as gpu:a100:4(S:0-1). Either may be empty. */
bool read_machine_size(struct slice tres, struct slice gres, struct machine_size *size);

struct listed_node {
    symbol name, partitions, state, reason;
    int64_t reason_time; /* or UNKNOWN */
    struct machine_size size;
};

struct node_snapshot {
    symbol cluster;   /* 0 unless it says */
    int64_t taken_at; /* UNKNOWN unless it says */
    ARRAY(struct listed_node) nodes;
};

bool looks_like_nodes(struct slice head);

/* A node that cannot be read fails the file, because the others would pass for the whole cluster. Free the nodes either
 * way. */
bool read_nodes(struct source *source, const struct read_options *options, struct node_snapshot *snapshot,
                struct error *error);
