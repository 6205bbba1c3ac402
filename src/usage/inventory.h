/* The nodes that each cluster had over time, from the snapshots that were imported. */
#pragma once

#include "report/relations/relation.h"

/* What tells the nodes of one cluster apart. */
#define DIMENSIONS_OF_NODES (1U << BY_PARTITION | 1U << BY_GPU_MIX)

struct node {
    symbol key;
    symbol partitions; /* with commas between */
    uint32_t gpu_mix;  /* a name's id */
    int64_t cpus, gpus;
};

/* A time in which a cluster's nodes stayed the same. The first reaches back for ever, and the last forward. */
struct node_period {
    uint32_t cluster; /* a name's id */
    struct window window;
    int64_t taken_at, config;
    struct map nodes;
};

struct inventory {
    const struct scope *scope;
    ARRAY(struct node_period) periods; /* in the order of time */
    int64_t horizon;                   /* where its walks end */
    int64_t only_cluster;              /* the id under which all runs are, 0 included; else UNKNOWN */
};

void inventory_load(struct inventory *inventory, const struct scope *scope);

/* The id under which that cluster's runs are stored. Either side may lack the name while there is only one. */
uint32_t inventory_cluster(const struct inventory *inventory, struct slice name);

/* NULL if no snapshot has it at that time. */
const struct node *inventory_node(const struct inventory *inventory, uint32_t cluster, symbol name, int64_t time);

/* Whether the selection groups only by what a node has: cluster, partition, GPU type and time. */
bool groups_suit_nodes(const struct groups *groups);

/* Whether it groups or filters by anything else, which only jobs have. */
bool chooses_among_jobs(const struct scope *scope);

/*
 * Like groups_walk for a node, which the filters on cluster, partition and GPU type apply to. A node is in the group of
 * each of its partitions; a share `is_first` only for the first.
 */
void inventory_walk(const struct inventory *inventory, uint32_t cluster, const struct node *node, struct window stretch,
                    piece_visitor *visit, void *context);
void inventory_release(struct inventory *inventory);
