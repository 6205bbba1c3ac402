/* Draws a chart. Places are percentages, so that it fits any width while its text keeps its size. */
#pragma once

#include "dashboard/series.h"

/* Adds the picture and its legend. `title` is for screen readers. */
void svg_add_chart(struct buffer *out, const struct chart *chart, const char *title);
