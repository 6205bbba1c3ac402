/* Takes samples in any order, and merges them into the database in bounded memory. */
#pragma once

#include "telemetry/samples/labels.h"

struct collection {
    int64_t new, updated, unchanged; /* series */
    int64_t first_time, last_time;   /* UNKNOWN without samples */
};

struct gatherer;
struct series;

/* `cluster` and `host`, which may be NULL, are for series that name none. */
struct gatherer *gatherer_open(struct store *store, const char *cluster, const char *host);

/*
 * Sets *series, to NULL if its samples are not kept. Returns why the labels cannot be used, or NULL.
 * A series lasts as long as the gatherer.
 */
const char *gatherer_series(struct gatherer *gatherer, const struct metric_facts *metric, const struct labels *labels,
                            struct series **series);

/* `time` is in Unix milliseconds. NaN and sentinels are no samples. */
void gatherer_add(struct gatherer *gatherer, struct series *series, int64_t time, double value);

/* Stores what is left, and frees the gatherer. */
struct collection gatherer_close(struct gatherer *gatherer);

/* Unix milliseconds from seconds or milliseconds; UNKNOWN if it is neither. */
int64_t sample_time(double number);
