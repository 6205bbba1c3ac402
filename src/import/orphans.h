/* Steps whose job row is not above them. Each joins its run, or is set aside until an export brings that. */
#pragma once

#include "import/ingest.h"
#include "slurm/merge.h"

struct orphanage {
    struct intake *intake;
    struct reading_lists *scratch;
    struct arena arena;
    struct run_list neighbours;
    struct map woken; /* of the runs of orphans whose job has since got a row */
};

void orphanage_init(struct orphanage *orphanage, struct intake *intake, struct reading_lists *scratch);
void orphanage_admit(struct orphanage *orphanage, const struct record *steps);
void orphanage_wake(struct orphanage *orphanage, int64_t run_id);

/* Tries again to place the steps of the runs that were woken. */
void orphanage_settle(struct orphanage *orphanage);
void orphanage_release(struct orphanage *orphanage);
