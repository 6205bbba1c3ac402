/* The data of a dashboard: the periods of its charts, and the results of its reports. */
#pragma once

#include "dashboard/report_cache.h"
#include "usage/recorded.h"

struct period {
    struct window window; /* the first and the last may be cut short */
    struct label label;   /* as reports name it */
    bool is_partial;      /* it is cut short, or not all recorded */
    bool is_covered;      /* some of it is recorded, so without runs it is zero, not unavailable */
    int64_t runs;         /* whatever the filters */
};

struct axis {
    struct window window;
    const struct time_unit *unit;
    ARRAY(struct period) periods;
};

struct named_colour {
    const char *split, *name;
    enum colour colour;
};

struct page_model {
    struct store *store;
    const struct request *request;
    struct recorded recorded;
    struct window window; /* the given one, with the ends of the history where that is open */
    bool can_compare;
    struct axis whole, recent;   /* without periods if the window holds no dated run */
    bool is_capped;              /* there are too many runs, so `recent` is only the end of `whole` */
    bool filters_people_or_jobs; /* there is a filter on something other than cluster and partition */
    bool filters_within_cluster; /* there is a filter on something other than the cluster */
    struct report_cache cache;
    ARRAY(struct named_colour) colours; /* so that a name looks the same in every chart */
    struct arena arena;
};

/*
 * Runs the reports of all panels. `most_runs` is about how many runs a report may read one by one. Release the model
 * after a failure too.
 */
bool page_model_init(struct page_model *model, struct store *store, const struct request *request, int64_t most_runs,
                     struct error *error);
void page_model_release(struct page_model *model);

/* The report's result, over the axis's periods if one is given. It lasts as long as the model. */
const struct table *page_model_table(struct page_model *model, const struct report_query *query,
                                     const struct axis *axis);

bool page_model_shows(const struct page_model *model, const struct panel *panel);
const struct axis *page_model_axis(const struct page_model *model, const struct report_query *query);

/* The period with that label, or NULL. The search begins at `near`, which may be NULL. */
const struct period *axis_find(const struct axis *axis, const struct value *label, const struct period *near);

/* Whether an unpacked row is about the panel's resource, if it has one. */
bool panel_keeps(const struct panel *panel, const struct table *table, const struct value *values);
