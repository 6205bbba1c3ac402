/* The parsers of GPU samples. Each gives series with the labels that dcgm-exporter would give them. */
#pragma once

#include "read/parse_context.h"

enum label_role {
    LABEL_METRIC,
    LABEL_NODE, /* the one that --node-label names */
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

/* It starts zeroed, but for `node_label`, which may be NULL. */
struct labels {
    const char *node_label;
    struct slice values[LABEL_ROLE_COUNT];
    size_t ranks[LABEL_ROLE_COUNT];
};

/* Keeps the value if the label means something and no preferred label has the same role. */
void labels_add(struct labels *labels, struct slice name, struct slice value);

/* Unix milliseconds from a time in seconds or milliseconds; UNKNOWN if the number is neither. */
int64_t unix_milliseconds(double number);

struct sample_series;

struct sample_sink {
    void *consumer;
    bool (*keeps_metric)(struct slice name);
    /* Sets *series, to NULL if its samples are not wanted. Returns why the labels cannot be used, or NULL. */
    const char *(*find_series)(void *consumer, const struct labels *labels, struct sample_series **series);
    void (*add)(struct sample_series *series, int64_t milliseconds, double value);
};

typedef bool sample_parser(const struct parse_context *in, const struct sample_sink *sink);

recogniser is_prometheus_reply, is_openmetrics, is_nvidia_smi_log;
sample_parser read_prometheus_reply, read_openmetrics, read_nvidia_smi_log;
