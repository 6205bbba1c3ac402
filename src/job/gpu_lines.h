/* The part of a job's page that shows each of its GPUs. */
#pragma once

#include "telemetry/run_gpus.h"

/* Adds a table with a line for each GPU, for a terminal of that width. */
void write_gpu_lines(struct buffer *page, const struct run_gpus *run_gpus, size_t width);

/* Adds the words that go with the mean: where it came from, or why there is none. */
void explain_gpu_mean(struct buffer *text, const struct run_gpus *run_gpus, int64_t gpus, bool is_step);
