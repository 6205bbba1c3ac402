/* When an export of jobs was made. Where two records of a run disagree, that of the later export holds. */
#pragma once

#include "import/import_file.h"

/*
 * Sets the file's `exported_ms`, before anything is read. If it is a copy of an earlier file, the source gets that
 * one's time. Returns the hash of its beginning.
 */
int64_t export_time_find(struct import_file *file);

/* Logs the time and the hashes, once all is read. */
void export_time_store(const struct import_file *file, int64_t head_hash);
