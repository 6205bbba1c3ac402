/* Steps whose job row is not above them. Each joins its run, or is set aside until an export brings that. */
#pragma once

#include "import/jobs/ingest.h"
#include "slurm/merge.h"

struct arrival {
    symbol cluster;
    struct job_id id;
    struct step step;
};

struct orphanage {
    struct intake *intake;
    struct reading_lists *scratch;
    struct arena arena;
    struct run_list neighbours;
    struct map woken; /* of the runs of orphans whose job has since got a row */

    /* A sorted file scatters a job's steps. They are gathered, so that its run is not rewritten for each. */
    ARRAY(struct arrival) arrivals;
    struct arena arrived;
};

void orphanage_init(struct orphanage *orphanage, struct intake *intake, struct reading_lists *scratch);
void orphanage_admit(struct orphanage *orphanage, const struct record *steps);
void orphanage_wake(struct orphanage *orphanage, int64_t run_id);

/* Places the steps that have arrived, and tries again with those of the runs that were woken. */
void orphanage_settle(struct orphanage *orphanage);
void orphanage_release(struct orphanage *orphanage);
