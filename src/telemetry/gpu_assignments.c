#include "telemetry/gpu_assignments.h"

#include "telemetry/gpu_assignments.sql.h"
#include "telemetry/telemetry.h"

bool assignment_store(struct store *store, const struct gpu_assignment *assignment)
{
    const char *host = symbol_text(assignment->host), *cluster = symbol_text(assignment->cluster);
    const char *uuid = symbol_text(assignment->uuid);
    db_run(&store->db, sql_insert, "ititiiti", assignment->job, host, assignment->slurm_index, cluster,
           assignment->step, assignment->time, uuid, assignment->position);
    if (!sqlite3_changes(store->db.handle))
        return false;
    if (assignment->job != NO_JOB) {
        telemetry_job_changed(store, assignment->job);
        return true;
    }
    db_run(&store->db, sql_supersede, "titti", host, assignment->slurm_index, cluster, uuid, assignment->position);
    telemetry_host_changed(store, assignment->host);
    return true;
}
