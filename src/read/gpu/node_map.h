/* A site's table of which of Slurm's nodes each host of its telemetry is. */
#pragma once

#include "read/source.h"

typedef void node_map_consumer(void *consumer, struct slice host, struct slice node);

bool read_node_map(const char *path, node_map_consumer *take, void *consumer, struct error *error);
