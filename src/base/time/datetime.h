/* Dates and times as Slurm, people and spreadsheets spell them. */
#pragma once

#include "base/slice.h"
#include "base/time/zone.h"

/* How to read 03/04/2026. */
enum date_order {
    DATE_ORDER_UNKNOWN,
    DAY_FIRST,
    MONTH_FIRST
};

enum datetime_outcome {
    DATETIME_READ,
    DATETIME_UNREADABLE,
    DATETIME_AMBIGUOUS /* it needs a date_order */
};

struct datetime {
    int64_t seconds;       /* since 1970: in UTC if has_offset, else on the wall clock */
    bool has_offset;       /* also for Unix seconds */
    bool has_time;         /* more than a date */
    bool has_seconds;      /* more than hours and minutes */
    enum date_order order; /* DAY_FIRST or MONTH_FIRST if this date can be read in only one way */
};

enum datetime_outcome datetime_parse(struct slice text, enum date_order order, struct datetime *out);

/* The instants that the date and time can mean in that zone. */
struct instants datetime_instants(const struct datetime *datetime, const struct zone *zone);

/* Fails if SLURM_ANALYZE_NOW is set and is no time. */
bool clock_check(struct error *error);

/* The present, or the time that SLURM_ANALYZE_NOW pins it to. */
int64_t clock_now(void);
