/* Records of which GPU a job held, and the site's map of Slurm's indexes. */
#pragma once

#include "telemetry/devices.h"

/*
 * One GPU of a job, named by `slurm_index`, `uuid` or `position`. A row of the site's map has NO_JOB, a `slurm_index`,
 * and the `uuid` or `position` that it stands for.
 */
struct gpu_assignment {
    int64_t job, step, time;
    symbol cluster, host, uuid;
    int64_t slurm_index, position;
};

/* True if it is new. A row of the map replaces the last one for its host and index. */
bool assignment_store(struct store *store, const struct gpu_assignment *assignment);
