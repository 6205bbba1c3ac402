/* What the names and labels of NVIDIA's dcgm-exporter and AMD's device-metrics-exporter mean. */
#pragma once

#include "telemetry/devices.h"
#include "telemetry/samples/samples.h"

enum label_role {
    LABEL_METRIC,
    LABEL_HOST,
    LABEL_INSTANCE,
    LABEL_CLUSTER,
    LABEL_UUID,
    LABEL_POSITION,
    LABEL_SLICE,
    LABEL_PARTITION,
    LABEL_MINOR,
    LABEL_DEVICE_FILE,
    LABEL_MODEL,
    LABEL_JOB,
    LABEL_ROLE_COUNT
};

/* Starts zeroed. */
struct labels {
    struct slice values[LABEL_ROLE_COUNT];
    size_t ranks[LABEL_ROLE_COUNT];
};

/* Keeps the value if the label means something and no better one has the same role. */
void labels_add(struct labels *labels, struct slice name, struct slice value);

struct metric_info {
    const char *name;
    enum gauge gauge; /* GAUGE_COUNT for the metric whose value is the minor number */
    double factor;    /* from the exporter's unit to ours */
    double highest;   /* anything above is a sentinel or a fault */
};

/* NULL for a metric that is not kept. */
const struct metric_info *metric_named(struct slice name);

/* Fills all but the id. False if nothing tells it from the other GPUs of its host. */
bool labels_device(const struct labels *labels, struct device *device);

/* Whether the series holds no measurement of its own device, as utilization does for a MIG slice. */
bool labels_are_void(const struct labels *labels, enum gauge gauge);
