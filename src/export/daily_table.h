/* The view usage_daily works each day out from the runs, which is too slow for a panel of Grafana. */
#pragma once

#include "store/store.h"

/* Replaces the view by an indexed table with the same rows. The sums must have just been rebuilt. */
void daily_table_make(struct store *store);
