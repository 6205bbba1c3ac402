/* Which GPU runs were on a host at a time. The database has no index by host, so days are read as they are needed. */
#pragma once

#include "telemetry/devices.h"

struct occupant {
    int64_t run, since, until;
    symbol cluster;
    uint32_t next; /* on the same host and day, counted from 1 */
    bool has_peak; /* Slurm itself saw its GPUs work */
};

struct occupancy {
    struct store *store;
    struct map lists, sizes;
    ARRAY(struct occupant) occupants;
    struct host_names hosts;
};

void occupancy_init(struct occupancy *occupancy, struct store *store);

/* The first GPU run on the host that day, or NULL. It and the next ones are valid until the next call. */
const struct occupant *occupancy_first(struct occupancy *occupancy, symbol host, int64_t day);

static inline const struct occupant *occupancy_next(const struct occupancy *occupancy, const struct occupant *occupant)
{
    return occupant->next ? &occupancy->occupants.items[occupant->next - 1] : NULL;
}

void occupancy_release(struct occupancy *occupancy);

/* The fewest GPUs that any listing of nodes gave each host. host_size is 0 if none gave it any. */
struct map host_sizes_load(struct store *store);
int64_t host_size(const struct map *sizes, symbol host);
