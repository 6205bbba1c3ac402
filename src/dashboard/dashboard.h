/* The page that shows a window at a glance. */
#pragma once

#include "report/report.h"

struct dashboard_options {
    const char *title; /* NULL for the names of the clusters */
    bool reads_all_runs;
};

/* Adds the whole page, inside the caller's transaction. Only the request's selection and extensions matter. */
void dashboard_render(struct buffer *out, struct store *store, const struct request *request,
                      struct dashboard_options options);
