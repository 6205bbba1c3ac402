/* Windows of time as users write them, and the days, weeks and months that reports cut them into. */
#pragma once

#include "base/error.h"
#include "base/time/calendar.h"

/* [since, until). An open end is UNKNOWN. */
struct window {
    int64_t since, until;
};

#define ALL_HISTORY ((struct window){UNKNOWN, UNKNOWN})

/* A date, a date and time, or how long before `now`. `option` names it in the message. */
bool parse_instant(const char *option, const char *text, int64_t now, int64_t *time, struct error *error);

/* `fiscal_month` is the month, from 1, in which the fiscal year begins. */
bool parse_period(const char *text, int64_t now, int64_t fiscal_month, struct window *window, struct error *error);

struct time_unit {
    const char *name, *heading;
    int64_t (*bucket_of)(int64_t time);
    int64_t (*start_of)(int64_t bucket);
    struct label (*label_of)(int64_t bucket);
};

/* Ended by a NULL name. */
extern const struct time_unit time_units[];
