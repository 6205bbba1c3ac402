/* The log of what later exports have corrected, which `job` shows. */
#pragma once

#include "import/import_file.h"

/* Logs how a run's facts differ from those before the file, and counts it if its owner, account or allocation do. */
void run_changes_note(struct import_file *file, int64_t run_id, const struct record *before,
                      const struct record *after);
