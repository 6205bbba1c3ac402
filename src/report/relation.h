/*
 * `usage`, the relation that reports read: a virtual table with a row for each group and each combination of the
 * statuses that the report's SQL names. Preparing that SQL tells it what to load.
 */
#pragma once

#include "report/cover.h"

struct relation {
    uint64_t columns_used;
    struct map usage;  /* struct usage, in the order of the groups */
    struct map totals; /* the same for all groups together */
    bool shows_totals; /* which of the two SQL sees */
};

void relation_attach(struct relation *relation, struct store *store);

/* Loads what the statements that have been prepared since relation_attach need. */
void relation_load(struct relation *relation, struct groups *groups, struct sieve *sieve, bool only_gpu_runs);

/* The statements must have been finalized. */
void relation_detach(struct relation *relation, struct store *store);
