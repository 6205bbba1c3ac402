/* The readers of job records. */
#pragma once

#include "read/feed.h"

/* sacct's text, in any of its forms. */
reader_function read_sacct_text;

/* Jobs in JSON: from accounting, from the controller, or as job-completion documents. */
reader_function read_job_json;

/* Whether an input begins like JSON. */
bool looks_like_json(struct slice head);
