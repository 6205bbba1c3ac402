/* A dashboard in the making: its periods, and the reports that have been run for it. */
#pragma once

#include "dashboard/report_cache.h"

struct period {
    struct window window; /* the first and the last may be cut short */
    struct label label;   /* as reports name it */
    bool is_partial;
    bool is_covered; /* by an export, so that no run means zero */
    int64_t runs;    /* whatever the filters */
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
    struct window extent;   /* of the whole history */
    struct window recorded; /* the part of the window that the history reaches */
    bool can_compare;
    struct axis whole, recent; /* without periods if the window holds no dated run */
    bool is_capped;            /* `recent` is less than the whole */
    bool is_for_group;         /* a filter picks people or jobs, not a part of the machine */
    struct report_cache cache;
    ARRAY(struct named_colour) colours; /* so that a name looks the same in every chart */
    struct arena arena;
};

/* `most_runs` is about how many runs a report may read one by one. */
void page_model_init(struct page_model *page_model, struct store *store, const struct request *request,
                     int64_t most_runs);
void page_model_release(struct page_model *page_model);

/* The report's result, over the axis's periods if one is given. It lasts as long as the board. */
const struct table *page_model_ask(struct page_model *page_model, const struct report_query *query,
                                   const struct axis *axis);

bool page_model_shows(const struct page_model *page_model, const struct panel *panel);
const struct axis *page_model_axis(const struct page_model *page_model, const struct report_query *query);

/* The period with that label, or NULL. The search begins at `near`, which may be NULL. */
const struct period *axis_find(const struct axis *axis, const struct value *label, const struct period *near);

/* Whether an unpacked row is about the panel's resource, if it has one. */
bool panel_keeps(const struct panel *panel, const struct table *table, const struct value *values);
