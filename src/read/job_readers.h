/* The readers of job records. */
#pragma once

#include "read/feed.h"
#include "read/parse_context.h"

/* sacct's text, in any of its forms. */
reader_function read_sacct_text;

/* Jobs in JSON: from accounting, from the controller, or as job-completion documents. */
reader_function read_job_json;

recogniser is_job_json;
