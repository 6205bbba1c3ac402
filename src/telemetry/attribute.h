/* Finds a run's GPUs by the best evidence. The result depends only on what the database holds, and never guesses. */
#pragma once

#include "store/runs.h"
#include "telemetry/occupancy.h"
#include "telemetry/samples/reader.h"

/* Fills `out` with the run's GPUs and their measured use, in the order of the inventory. */
void attribute_run(struct sample_reader *reader, struct occupancy *occupancy, const struct run *run,
                   struct attributions *out);

/*
 * The same for one step over its own span, from the run's stored attributions. Empty if the step's GPUs are not known.
 */
void attribute_step(struct sample_reader *reader, const struct run *run, const struct step *step,
                    struct attributions *out);

/* Whether the run held a GPU for any known span of time, so that samples can belong to it. */
static inline bool run_held_gpus(const struct run *run)
{
    return run->figures.amounts[AMOUNT_GPUS] > 0 && known(run->figures.from) && run->figures.until > run->figures.from;
}
