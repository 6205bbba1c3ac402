/* The parsers of `sacctmgr -P show event` and `sacctmgr -P show assoc`. */
#pragma once

#include "read/cluster/nodes.h"
#include "read/table/delimited_table.h"

/* A time for which a node was out of service or, without a node, for which the cluster had one size. */
struct node_event {
    symbol cluster, node, state, reason;
    int64_t since, until; /* `until` is UNKNOWN while the event lasts */
    struct machine_size size;
};

struct account_parent {
    symbol cluster, account, parent;
};

extern const struct delimited_format event_table, association_table;

/* The cluster of a row that names none is 0. The users of associations are not passed on. */
bool read_events(const struct parse_context *in, bool (*take)(void *consumer, struct node_event event));
bool read_associations(const struct parse_context *in, bool (*take)(void *consumer, struct account_parent link));
