/* What the inputs for GPU telemetry share. */
#pragma once

#include "import/import.h"
#include "telemetry/gpu_assignments.h"
#include "telemetry/samples/writer.h"

#define GPU_SERIES "GPU series"
#define GPU_RECORDS "GPU device records"

struct gpu_import {
    struct import_file *file;
    struct sample_writer *writer;
    bool has_gpu_metric;
    struct label other_metric; /* the first that is not kept, for the message */
    int64_t rejected;
};

struct gpu_import gpu_import_begin(struct import_file *file);

/* The series of those labels, or NULL: for another metric, or with *problem set if the labels are of no use. */
struct sample_series *gpu_import_series(struct gpu_import *gpus, const struct labels *labels, const char **problem);

/* Sets a row aside. False, with the error, once there are so many that the file must be being misread. */
bool gpu_import_reject(struct gpu_import *gpus, const char *path, const char *reason, struct slice text,
                       struct error *error);

/* Stores and counts the series. Fails if `read` is false, or the file had no GPU metric. */
bool gpu_import_end(struct gpu_import *gpus, bool read, struct error *error);

/* Stores and counts a record. Without a cluster it gets that of --cluster. */
void import_assignment(struct import_file *file, struct gpu_assignment assignment);
