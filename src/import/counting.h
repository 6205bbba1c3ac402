/* For inputs of other things than jobs. */
#pragma once

#include "import/jobs/ingest.h"

/* When the export was made, if it does not say: --at, else the file's time. */
static inline int64_t import_file_time(const struct import_file *file)
{
    return known_or(file->options->at, file->source->modified);
}

/* Counts one thing, by whether it differs from the stored one: UNKNOWN if there was none. */
static inline void count_imported(struct import_counts *counts, int64_t differs)
{
    if (!known(differs))
        counts->added++;
    else if (differs)
        counts->updated++;
    else
        counts->unchanged++;
}
