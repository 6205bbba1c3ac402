/* One number, with what stands behind it and how it changed. */
#pragma once

#include "dashboard/page_model.h"

/* `period` is empty, or says which part of the window the number covers. */
void stat_tile_add(struct buffer *out, struct page_model *page_model, const struct panel *panel, const char *period);
