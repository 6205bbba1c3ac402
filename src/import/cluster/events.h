/* Stores the times for which nodes were out of service, and the sizes that clusters had. */
#pragma once

#include "import/counting.h"
#include "read/cluster/nodes.h"

struct node_event {
    symbol cluster, node, state, reason; /* no node stands for the whole cluster */
    int64_t since, until, seen;
    bool from_snapshot;
    struct machine_size size;
};

/* Unites it with what other exports said of it, in a way that does not depend on their order, and counts it. */
void event_save(struct store *store, const struct node_event *event, struct import_counts *counts);
