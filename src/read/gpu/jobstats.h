/* The summary that Princeton's jobstats leaves in AdminComment: "JS1:" and base64 of gzip of JSON. */
#pragma once

#include "slurm/record.h"

/* A run has a mean when its readings cover this much of its GPU time, whatever their source. */
#define LEAST_GPU_COVERAGE 0.8

struct jobstats_gpu {
    symbol host, name;                /* the name is the device's minor number */
    double percent;                   /* its mean utilization */
    double memory_used, memory_total; /* in bytes, or NAN */
};

struct jobstats {
    ARRAY(struct jobstats_gpu) gpus; /* only those with a utilization */
    double seconds;                  /* that it covers, or NAN */
};

/* Any other comment, and a damaged or oversized summary, gives no GPUs. The caller frees gpus.items. */
struct jobstats jobstats_decode(struct slice comment);

/* The mean of a run's GPUs in millionths. UNKNOWN if the summary covers too little of the row, or another attempt. */
int64_t jobstats_mean_ppm(const struct jobstats *summary, const struct row *row);
