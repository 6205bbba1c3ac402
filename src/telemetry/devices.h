/* The hosts and GPUs that telemetry has named, and the names by which it knows hosts and jobs. */
#pragma once

#include "slurm/record.h"
#include "store/store.h"

enum {
    NOT_GIVEN = -1, /* a position, slice, minor number, index or step */
    NO_JOB = 0,
    MINOR_STATED = 1 << 20 /* added to a minor number that a source gave under that name */
};

/* A GPU as one source describes it. */
struct device {
    int64_t id;
    symbol uuid, host, cluster, model;
    int64_t position, slice, minor;
    const struct gpu *gpu; /* the GPU that this description is of, in an inventory */
};

/* A whole GPU or a MIG slice, over all the ways in which it was described. */
struct gpu {
    symbol host, cluster;
    symbol name;   /* on its host: "0", "0.3" for a slice, or the UUID */
    symbol parent; /* the name without the slice */
    symbol title;  /* with its host */
    int64_t position, slice;
    int64_t minor;        /* NOT_GIVEN unless it is known to be the real minor number */
    bool minor_is_stated; /* and not taken from the name of a device file */
    int64_t device;       /* the id of its fullest description */
    const struct device *devices;
    size_t device_count;
};

struct gpu_host {
    symbol key;
    const struct gpu *gpus; /* in the order of their positions */
    size_t gpu_count;
};

struct gpu_inventory {
    ARRAY(struct device) devices; /* those of a GPU are together */
    ARRAY(struct gpu) gpus;
    struct map hosts, ids;
};

void gpu_inventory_load(struct gpu_inventory *inventory, struct store *store);
void gpu_inventory_release(struct gpu_inventory *inventory);

/* These give NULL if there is none. */
const struct gpu_host *gpu_inventory_host(const struct gpu_inventory *inventory, symbol host);
const struct device *gpu_inventory_device(const struct gpu_inventory *inventory, int64_t id);

/* Such as g01:0. */
symbol gpu_title(symbol host, symbol name);

/* In lower case and without a port or a domain, so that Slurm and the exporters agree. */
symbol host_name(struct slice text);

/* In one spelling, with or without "GPU-". */
symbol uuid_name(struct slice text);

struct host_names {
    ARRAY(symbol) of;
};

/* Fills it from one of Slurm's host lists, and leaves it empty for a malformed one. */
void host_names_expand(struct host_names *hosts, struct slice list);
bool host_names_have(const struct host_names *hosts, symbol host);

/* A record without a cluster may belong to any cluster. */
static inline bool clusters_agree(symbol a, symbol b)
{
    return !a || !b || a == b;
}

/* The numbers by which a label or a record can name a job: by its raw id and as an array task. Either may be NO_JOB. */
struct job_names {
    int64_t raw, task;
};

struct job_names job_names_of(const struct job_id *id);

/* Reads 123, 123_7 or 123+1, perhaps with a step. False for anything else. */
bool job_name_parse(struct slice text, int64_t *job, int64_t *step);
