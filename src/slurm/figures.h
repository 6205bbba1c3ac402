/* What is derived from a run: its allocation, its use, and how far each measurement can be trusted. */
#pragma once

#include "slurm/record.h"

/*
 * The version of the rules that turn facts into figures, sums and attributions of telemetry. Raise it with any change
 * that can give a stored run another figure: each database is then derived again when it is next opened.
 */
#define RULES_VERSION "2"

enum status {
    MEASURED,
    ZERO,
    DOUBTFUL,
    UNAVAILABLE
};

/* A status together with its reason. The numbers are part of the database format: add new ones at the end. */
enum verdict {
    VERDICT_NONE, /* the metric does not apply: the run never started, or had no GPU */
    VERDICT_MEASURED,
    VERDICT_ZERO,
    VERDICT_IMPLAUSIBLE,
    VERDICT_MIG,
    VERDICT_BLIND,
    VERDICT_SLURM_BUG,
    VERDICT_PARTIAL,
    VERDICT_CONTRADICTED,
    VERDICT_TASKS_UNKNOWN,
    VERDICT_RUNNING,
    VERDICT_NO_STEPS,
    VERDICT_NOT_EXPORTED,
    VERDICT_LOST,
    VERDICT_NOT_GATHERED,
    VERDICT_ROUNDED,
    VERDICT_MISSING_STEPS,
    VERDICT_COUNT
};

struct verdict_info {
    enum status status;
    const char *reason;      /* NULL for measured and zero */
    const char *explanation; /* for people, with what to do about it */
};

extern const struct verdict_info verdicts[VERDICT_COUNT];
extern const char *const status_names[];

/* The word for its status, or NULL if the metric does not apply. */
static inline const char *verdict_status(enum verdict verdict)
{
    return verdict == VERDICT_NONE ? NULL : status_names[verdicts[verdict].status];
}

/* Whether a value with that verdict enters ratios. */
static inline bool verdict_counts(enum verdict verdict)
{
    return verdict == VERDICT_MEASURED || verdict == VERDICT_ZERO;
}

enum metric {
    METRIC_CPU,
    METRIC_MEMORY,
    METRIC_GPU, /* the mean's verdict if there is a mean, else the peak's */
    METRIC_GPU_PEAK,
    METRIC_GPU_MEMORY,
    METRIC_ENERGY,
    METRIC_IO,
    METRIC_COUNT
};

/* What a run was allocated and what it used. Each may be UNKNOWN. A used amount is kept even when it is doubtful. */
enum amount {
    AMOUNT_SECONDS, /* Elapsed, cut to the time limit for a runaway */
    AMOUNT_NODES,
    AMOUNT_CPUS,
    AMOUNT_GPUS,
    AMOUNT_MEMORY_MIB,
    AMOUNT_BILLING,
    AMOUNT_LIMIT_SECONDS,
    AMOUNT_CPU_MS,
    AMOUNT_PEAK_MEMORY_BYTES,
    AMOUNT_GPU_PEAK_BUSY_MS, /* GPU-milliseconds */
    AMOUNT_GPU_MEAN_BUSY_MS,
    AMOUNT_ENERGY_JOULES,
    AMOUNT_READ_BYTES,
    AMOUNT_WRITTEN_BYTES,
    AMOUNT_COUNT
};

enum trait {
    TRAIT_RUNAWAY,
    TRAIT_GPU_SILENT, /* it has a GPU entry, and read no utilization and no GPU memory */
    TRAIT_GPU_ACTIVE, /* it has a GPU entry, and read either */
    TRAIT_AMD,
    TRAIT_VERSION_UNKNOWN, /* its GPU zero counts, and its Slurm release is not known */
    TRAIT_COUNT
};

/* A run's verdicts, its traits and which of its amounts are unknown, packed into one word by the macros below. */
typedef uint64_t status_bits;

enum {
    VERDICT_BITS = 5,
    STATUS_BITS_FIRST_TRAIT = METRIC_COUNT * VERDICT_BITS,
    STATUS_BITS_FIRST_AMOUNT = STATUS_BITS_FIRST_TRAIT + TRAIT_COUNT
};

#define STATUS_BITS_OF_METRIC(metric) ((((status_bits)1 << VERDICT_BITS) - 1) << (metric)*VERDICT_BITS)
#define STATUS_BITS_OF_TRAIT(trait) ((status_bits)1 << (STATUS_BITS_FIRST_TRAIT + (trait)))
#define STATUS_BITS_UNKNOWN(amount) ((status_bits)1 << (STATUS_BITS_FIRST_AMOUNT + (amount)))

static inline enum verdict verdict_of(status_bits bits, enum metric metric)
{
    uint64_t verdict = (bits & STATUS_BITS_OF_METRIC(metric)) >> metric * VERDICT_BITS;
    return verdict < VERDICT_COUNT ? (enum verdict)verdict : VERDICT_NONE;
}

struct figures {
    bool held;           /* it held an allocation, and is counted */
    int64_t from, until; /* the span over which its hours are spread; UNKNOWN if it has no times */
    symbol gpu_mix;      /* its GPU type, or for several their proportions: "a100=2,v100=1" */
    status_bits statuses;
    int64_t amounts[AMOUNT_COUNT];
};

/* What the figures depend on besides the record itself. */
struct derive_context {
    int64_t version;      /* the release of Slurm that ran it, or UNKNOWN */
    int64_t gpu_mean_ppm; /* true mean utilization in millionths, or UNKNOWN */
    bool blind_group;     /* every GPU run of its month, partition and GPU type read zero */
    bool superseded;      /* it has no times, and another record of the job is counted instead */
};

struct segment {
    const struct record *record;
    struct derive_context context;
    struct figures *figures;
};

/* Derives the figures of one run, or of all the segments of a resized job together, first to last. */
void derive_figures(const struct segment *segments, size_t count);

/* A part of a GPU mix. */
struct gpu_share {
    symbol type;
    int64_t weight;
};

/* Fills at most MAX_TRES_IN_LIST + 1 shares and returns how many. No mix is one share without a type. */
size_t gpu_mix_shares(symbol mix, struct gpu_share *shares);

/* Whether a GPU type names a MIG slice. */
bool gpu_type_is_mig(struct slice type);
