/* A report's rows, turned into the series of a chart. */
#pragma once

#include "dashboard/page_model.h"

struct series {
    const char *label;
    const char *needs; /* the export that would fill it */
    enum colour colour;
    bool is_dashed; /* it only accompanies the others */
    double *values; /* for each period; NAN where unavailable */
};

struct chart {
    const struct axis *axis;
    const struct table *table;
    enum unit unit;
    bool is_stacked;
    size_t count;
    struct series series[COLOUR_COUNT];
};

/* The memory is the board's. */
struct chart chart_of(struct page_model *page_model, const struct panel *panel);

bool series_has_values(const struct chart *chart, const struct series *series);
bool chart_has_values(const struct chart *chart);
