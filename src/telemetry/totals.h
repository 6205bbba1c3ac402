/* What a GPU did over a span of time, whoever held it. The totals of whole days are kept. */
#pragma once

#include "telemetry/samples/reader.h"

/* In milliseconds unless the name says otherwise. The order is part of the database format. */
enum gpu_total {
    TOTAL_OBSERVED, /* that samples of utilization stand for */
    TOTAL_BUSY,
    TOTAL_ALLOCATED,    /* held by runs to which the GPU is attributed */
    TOTAL_UNATTRIBUTED, /* observed outside those, while it worked, had a job label or may have been some run's */
    TOTAL_SM_OBSERVED,
    TOTAL_SM_ACTIVE,
    TOTAL_POWER_OBSERVED,
    TOTAL_MILLIJOULES,
    TOTAL_PEAK_MEMORY_MIB, /* one more than that, so that 0 is none; it does not add up */
    TOTAL_COUNT
};

struct gpu_totals {
    int64_t of[TOTAL_COUNT];
};

void gpu_totals_add(struct gpu_totals *totals, const struct gpu_totals *more);

/* `run` is 0 for the time in which no run is known to have held it. Runs that shared it share that time equally. */
typedef void totals_visitor(void *context, const struct device *device, int64_t run, const struct gpu_totals *totals);

/* Works out from the samples what every GPU did in a span that lies within one day. */
void totals_measure_all(struct sample_reader *reader, int64_t since, int64_t until, totals_visitor *visit,
                        void *context);

/* Works out and stores the totals of the host's GPUs for a day of the site's calendar. */
void totals_store_day(struct sample_reader *reader, const struct gpu_host *host, int64_t day);

/* Visits the stored totals of a day, which are not by run. */
void totals_visit_day(struct sample_reader *reader, int64_t day, totals_visitor *visit, void *context);
