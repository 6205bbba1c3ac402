/* Checks the derived tables against the runs. */
#pragma once

#include "store/store.h"

/*
 * Counts every run again, into temporary tables, and compares. Returns how many days and months have other sums or
 * lists of runs than the stored ones. It changes nothing in the file, and takes about as long as reading all the runs.
 */
int64_t count_wrong_sums(struct store *store);
