#include "read/gpu/samples.h"

#include "base/time/calendar.h"

/* Among the labels of one role, a later one is preferred. */
static const struct {
    const char *name;
    enum label_role role;
} known_labels[] = {
    {"__name__", LABEL_METRIC},
    {"kubernetes_node", LABEL_HOST},
    {"nodename", LABEL_HOST},
    {"node", LABEL_HOST},
    {"host", LABEL_HOST},
    {"hostname", LABEL_HOST},
    {"instance", LABEL_INSTANCE},
    {"exported_instance", LABEL_INSTANCE},
    {"cluster_name", LABEL_CLUSTER},
    {"pci_bus_id", LABEL_UUID},
    {"serial_number", LABEL_UUID},
    {"gpu_uuid", LABEL_UUID},
    {"uuid", LABEL_UUID},
    {"gpu_id", LABEL_POSITION},
    {"gpu", LABEL_POSITION},
    {"GPU_I_ID", LABEL_SLICE},
    {"gpu_partition_id", LABEL_PARTITION},
    {"minor", LABEL_MINOR},
    {"minor_number", LABEL_MINOR},
    {"DCGM_FI_DEV_MINOR_NUMBER", LABEL_MINOR},
    {"device", LABEL_DEVICE_FILE},
    {"card_model", LABEL_MODEL},
    {"modelName", LABEL_MODEL},
    {"jobid", LABEL_JOB},
    {"slurm_job_id", LABEL_JOB},
    {"job_id", LABEL_JOB},
    {"hpc_job", LABEL_JOB},
};

void labels_add(struct labels *labels, struct slice name, struct slice value)
{
    if (labels->node_label && slice_is(name, labels->node_label))
        labels->values[LABEL_NODE] = value;
    for (size_t i = 0; i < COUNT_OF(known_labels) && value.length; i++)
        if (i >= labels->ranks[known_labels[i].role] && slice_is(name, known_labels[i].name)) {
            labels->values[known_labels[i].role] = value;
            labels->ranks[known_labels[i].role] = i;
        }
}

int64_t unix_milliseconds(double number)
{
    double seconds = number < (double)LATEST_TIME ? number : number / 1000;
    return seconds >= (double)EARLIEST_TIME && seconds < (double)LATEST_TIME ? (int64_t)(seconds * 1000 + 0.25)
                                                                             : UNKNOWN;
}
