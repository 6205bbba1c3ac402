/* Reads stored samples back, and the claims that runs have on them. */
#pragma once

#include "telemetry/devices.h"
#include "telemetry/samples/samples.h"

/* How a GPU is known to have been a run's, the best last. The numbers are part of the database format. */
enum evidence {
    EVIDENCE_NONE, /* it is on one of the run's nodes, and may have been the run's */
    EVIDENCE_WHOLE_NODE,
    EVIDENCE_SLURM_INDEX,
    EVIDENCE_DEVICE_LOG,
    EVIDENCE_JOB_LABEL,
    EVIDENCE_COUNT
};

extern const char *const evidence_names[EVIDENCE_COUNT];

struct claim {
    const struct gpu *gpu;
    int64_t run;
    enum evidence evidence;
    bool only_labelled;
    int64_t since, until;
    int64_t observed; /* milliseconds of utilization samples */
    double busy;      /* and how many of those the GPU worked */
};

struct claims {
    ARRAY(struct claim) of;
};

struct archive {
    struct store *store;
    struct fleet fleet;
    struct samples row, spare;
};

/* Which of a GPU's samples to read. */
struct excerpt {
    const struct gpu *gpu;
    int64_t since, until;
    struct job_names job; /* those with this label */
    bool unlabelled;      /* and those with none */
    bool other_jobs;      /* and those with any other */
};

void archive_open(struct archive *archive, struct store *store);
void archive_close(struct archive *archive);

/* Replaces `out`. Engine activity fills in for GAUGE_UTIL, and package power for GAUGE_POWER. */
void archive_read(struct archive *archive, const struct excerpt *excerpt, enum gauge gauge, struct samples *out);

/* The fullest description of the GPU under which it has samples on the UTC days of that span, or NULL. */
const struct device *archive_device(struct archive *archive, const struct gpu *gpu, int64_t since, int64_t until);

/* These replace `out`: a run's claims in the order of the fleet, or those on a GPU during a span. */
void archive_claims_of(struct archive *archive, int64_t run, struct claims *out);
void archive_claims_on(struct archive *archive, const struct gpu *gpu, int64_t since, int64_t until,
                       struct claims *out);

static inline struct excerpt claim_excerpt(const struct claim *claim, const struct job_id *job)
{
    return (struct excerpt){claim->gpu, claim->since, claim->until, job_names_of(job), !claim->only_labelled, false};
}

void claims_sort(struct claims *claims);

/* Sets `observed` and `busy` from the samples of the claim's span. `room` is left holding them. */
void claim_measure(struct archive *archive, struct claim *claim, const struct job_id *job, struct samples *room);

/* What some claims say together. */
struct gpu_mean {
    int64_t gpus;
    int64_t covered; /* milliseconds, each GPU's cut to its span */
    int64_t observed;
    double busy;
};

void gpu_mean_add(struct gpu_mean *mean, const struct claim *claim);
struct gpu_mean claims_mean(const struct claims *claims);

/* The share of that many GPU-seconds that the samples cover. */
double gpu_mean_coverage(const struct gpu_mean *mean, int64_t gpu_seconds);

/* In millionths, or UNKNOWN if the samples cover too little of them. */
int64_t gpu_mean_ppm(const struct gpu_mean *mean, int64_t gpu_seconds);
