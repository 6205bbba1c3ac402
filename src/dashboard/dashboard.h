/* One web page with the charts and tables of a window. */
#pragma once

#include "report/report.h"

struct dashboard_options {
    const char *title; /* NULL for the names of the clusters */
    bool reads_all_runs;
};

/* Adds the whole page, inside the caller's transaction. Only the request's selection and extensions matter. */
bool dashboard_render(struct buffer *out, struct store *store, const struct request *request,
                      struct dashboard_options options, struct error *error);
