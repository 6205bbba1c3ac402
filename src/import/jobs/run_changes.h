/* The log of what later exports have corrected, which `job` shows. */
#pragma once

#include "import/import_file.h"

/* Logs that an earlier export, which came later, has the run under another user. True if that is news. */
bool run_changes_note_former_user(struct import_file *file, const struct run *run, const struct record *earlier);

/* Logs how a run's facts differ from those before the file, and counts it if its owner, account or allocation do. */
void run_changes_note(struct import_file *file, int64_t run_id, const struct record *before,
                      const struct record *after);
