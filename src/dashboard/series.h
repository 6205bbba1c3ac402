/* A report's rows, turned into the series of a chart. */
#pragma once

#include "dashboard/page_model.h"

struct chart_series {
    const char *label;
    const char *needs; /* the export that would fill it */
    enum colour colour;
    bool is_dashed; /* a coverage line, which alone does not make a chart worth showing */
    double *values; /* for each period; NAN where unavailable */
};

struct chart {
    struct page_model *model;
    const struct panel *panel;
    const struct axis *axis;
    const struct table *table;
    enum unit unit;
    bool is_stacked;
    size_t count;
    struct chart_series series[COLOUR_COUNT];
};

/* The chart lasts as long as the model. */
struct chart chart_of(struct page_model *model, const struct panel *panel);

bool series_has_values(const struct chart *chart, const struct chart_series *series);
bool chart_has_values(const struct chart *chart);
