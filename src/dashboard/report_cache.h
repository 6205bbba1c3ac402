/* Runs the reports that a page needs, each once, and two at a time. */
#pragma once

#include "dashboard/panels.h"
#include "report/report.h"

struct answer {
    struct question question;
    const struct time_unit *unit; /* or NULL */
    struct request request;       /* it owns the list of its filters, but not their patterns */
    struct table table;
};

struct answers {
    ARRAY(struct answer *) of;
    size_t done; /* how many of them have their tables */
};

/* The answer to that question, which is added with neither request nor table if it is new. */
struct answer *answers_put(struct answers *answers, const struct question *question, const struct time_unit *unit);

/* Fills the tables of all that were added since the last call, inside the caller's transaction. */
void answers_work_out(struct answers *answers, struct store *store);
void answers_release(struct answers *answers);
