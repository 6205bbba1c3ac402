/* Steps whose job row is not above them. Each joins its run, or is set aside until an export brings that. */
#pragma once

#include "import/jobs/ingest.h"
#include "slurm/merge.h"

struct arrival {
    symbol cluster;
    struct job_id id;
    struct step step;
};

struct orphan_steps {
    struct import_file *file;
    struct reading_lists *scratch;
    struct arena arena;
    struct run_list neighbours;
    struct map woken; /* of the runs of orphans whose job has since got a row */

    /* A sorted file scatters a job's steps. They are gathered, so that its run is not rewritten for each. */
    ARRAY(struct arrival) arrivals;
    struct arena arrived;
};

void orphan_steps_init(struct orphan_steps *orphans, struct import_file *file, struct reading_lists *scratch);
void orphan_steps_add(struct orphan_steps *orphans, const struct record *steps);
void orphan_steps_retry(struct orphan_steps *orphans, int64_t run_id);

/* Places the steps that have arrived, and tries again with those of the runs that were woken. */
void orphan_steps_place(struct orphan_steps *orphans);
void orphan_steps_release(struct orphan_steps *orphans);
