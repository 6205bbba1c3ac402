#include "telemetry/gpu_assignments.h"

#include "telemetry/gpu_assignments.sql.h"
#include "telemetry/telemetry.h"

bool holding_store(struct store *store, const struct holding *holding)
{
    const char *host = symbol_text(holding->host), *cluster = symbol_text(holding->cluster);
    const char *uuid = symbol_text(holding->uuid);
    db_run(&store->db, sql_insert, "ititiiti", holding->job, host, holding->slurm_index, cluster, holding->step,
           holding->time, uuid, holding->position);
    if (!sqlite3_changes(store->db.handle))
        return false;
    if (holding->job != NO_JOB) {
        telemetry_job_changed(store, holding->job);
        return true;
    }
    db_run(&store->db, sql_supersede, "titti", host, holding->slurm_index, cluster, uuid, holding->position);
    telemetry_host_changed(store, holding->host);
    return true;
}
