/* Recent totals in the text format that node_exporter's textfile collector reads. */
#pragma once

#include "report/report.h"

/* Adds all metrics, inside the caller's transaction. The request's `by` gives the labels. */
bool prometheus_render(struct buffer *out, struct store *store, const struct request *request, struct error *error);
