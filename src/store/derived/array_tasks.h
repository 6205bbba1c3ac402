/* One record stands for the unstarted tasks of an array. Those that have since got records of their own are not its. */
#pragma once

#include "store/store.h"

/* How many tasks in the list of such a run have no record. Of a list that was cut, only the visible part counts. */
int64_t tasks_without_record(struct store *store, int64_t run_id);
