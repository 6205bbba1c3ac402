/* What has changed in a run since it was first imported. */
#pragma once

#include "job/job.h"

/* Calls `write` with a sentence for each later export that changed the run, and for each amendment that applies. */
void job_history(const struct job_match *match, void (*write)(void *context, const char *heading, struct slice text),
                 void *context);
