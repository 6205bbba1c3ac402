/* Runs the reports that a page needs, each once, and two at a time. */
#pragma once

#include "dashboard/panels.h"
#include "report/report.h"

struct cached_report {
    struct report_query query;
    const struct time_unit *unit; /* or NULL */
    struct request request;       /* it owns the list of its filters, but not their patterns */
    struct table table;
};

struct report_cache {
    ARRAY(struct cached_report *) of;
    size_t done; /* how many of them have their tables */
};

/* The answer to that question, which is added with neither request nor table if it is new. */
struct cached_report *report_cache_put(struct report_cache *cache, const struct report_query *query,
                                       const struct time_unit *unit);

/* Fills the tables of all that were added since the last call, inside the caller's transaction. */
void report_cache_fill(struct report_cache *cache, struct store *store);
void report_cache_release(struct report_cache *cache);
