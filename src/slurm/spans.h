/* The times of one run, as several exports show them: whole, unfinished, in the pieces of sacct -T, or inexact. */
#pragma once

#include "slurm/record.h"

/* The flags that go with a row's times. */
#define TIME_FLAGS (ROW_STARTED | ROW_CLIPPED | ROW_START_ACCOUNTED)

/* Whether two times, each with its enum time_precision, can be one. */
bool times_agree(int64_t a, int64_t precision_of_a, int64_t b, int64_t precision_of_b);

/* A row's times, and the rank of the row that they came from. */
struct ranked_times {
    const struct row *row;
    int64_t rank;
};

/*
 * Sets the times of `united` to span both rows. False if the rows are not parts of one span; the caller then keeps the
 * better row's times.
 */
bool times_unite(struct ranked_times a, struct ranked_times b, struct row *united);

/* Whether a day begins then, at the site or in UTC, as most windows of sacct do. */
bool is_midnight(int64_t time);
