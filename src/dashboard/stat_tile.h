/* One number, with what stands behind it and how it changed. */
#pragma once

#include "dashboard/page_model.h"

/* `period` is empty, or says which part of the window the number covers. */
void figure_add(struct buffer *out, struct board *board, const struct panel *panel, const char *period);
