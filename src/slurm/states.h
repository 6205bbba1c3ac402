/* What each of Slurm's job states says about a run. */
#pragma once

#include "base/buffer.h"

enum phase {
    PHASE_UNKNOWN, /* no state, or a word that Slurm has added since */
    PHASE_ENDED,
    PHASE_WAITING,
    PHASE_RUNNING,
    PHASE_NEVER_RAN,
    PHASE_CALLED_OFF /* it ended, perhaps before it started */
};

/* These take the state in upper case. */
enum phase phase_of(struct slice state);

/* Whether a job can go on after a run in that state, in a record of its own. */
bool state_has_successor(struct slice state);

static inline bool state_is_unfinished(struct slice state)
{
    return phase_of(state) == PHASE_WAITING || phase_of(state) == PHASE_RUNNING;
}

/* Adds the states in which a run that held an allocation can end to a list with commas. */
void list_final_states(struct buffer *names);
