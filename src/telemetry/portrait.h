/* Each GPU of one run or step, for showing it. */
#pragma once

#include "store/runs.h"
#include "telemetry/archive.h"

enum {
    TIMELINE_CELLS = 24
};

/* Each number may be NAN. */
struct gpu_portrait {
    symbol title;
    const char *source; /* the evidence that it was the run's, or "jobstats" */
    double mean_pct, sm_pct, watts;
    double peak_mib, total_mib;
    double timeline[TIMELINE_CELLS]; /* the mean in equal parts of the span */
    bool has_timeline;
};

struct portraits {
    ARRAY(struct gpu_portrait) of;
    int64_t mean_ppm; /* or UNKNOWN */
    bool from_jobstats;
    double coverage;    /* the share of its GPU time that samples cover */
    bool has_ambiguous; /* there are samples from its nodes that may be its own */
};

/* `step` may be NULL. The caller frees of.items. */
struct portraits portraits_draw(struct archive *archive, const struct run *run, const struct step *step);

/* The mean of a step over its own span, or UNKNOWN. */
int64_t step_mean_ppm(struct archive *archive, const struct run *run, const struct step *step);

/* Whether any GPU is, or may be, attributed to the run. */
bool run_has_claims(struct store *store, int64_t run);
