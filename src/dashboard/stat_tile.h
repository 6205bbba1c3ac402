/* A tile with one large number, a detail such as its coverage, and its change from the period before. */
#pragma once

#include "dashboard/page_model.h"

/* `period` is empty, or says which part of the window the number covers. */
void stat_tile_add(struct buffer *out, struct page_model *model, const struct panel *panel, const char *period);
