/* For inputs of other things than jobs. */
#pragma once

#include "import/jobs/ingest.h"

/* When the export was made, if it does not say: --at, else the file's time. */
static inline int64_t intake_time(const struct intake *intake)
{
    return known_or(intake->options->at, intake->source->modified);
}

/* Counts one thing, by whether it differs from the stored one: UNKNOWN if there was none. */
static inline void tally_count(struct tally *tally, int64_t differs)
{
    if (!known(differs))
        tally->added++;
    else if (differs)
        tally->updated++;
    else
        tally->unchanged++;
}
