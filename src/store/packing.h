/* Readings as they are stored: a layout and packed numbers. schema/core.sql has the format. */
#pragma once

#include "slurm/readings.h"
#include "store/store.h"

/* UNKNOWN for no readings. */
int64_t packing_layout_id(struct store *store, const struct layout *layout);

/* The packed text, valid until the next call. Empty for no readings. */
struct slice packing_text(struct store *store, const struct readings *readings);
struct readings packing_unpack(struct store *store, int64_t layout_id, struct slice text, struct arena *arena);

/* AllocTRES and ReqTRES are stored once each, in tres_lists. UNKNOWN stands for none. */
int64_t packing_list_id(struct store *store, const struct readings *readings);
struct readings packing_list(struct store *store, int64_t id, struct arena *arena);

void packing_release(struct store *store);
