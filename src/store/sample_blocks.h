/* The stored forms of GPU telemetry: a day of one series' samples, and a day's totals. */
#pragma once

#include "base/buffer.h"

#define SECOND_MS INT64_C(1000)
#define DAY_MS (DAY * SECOND_MS)

struct sample {
    int64_t time; /* Unix milliseconds */
    int32_t value;
    int32_t gap; /* the milliseconds that the sample stands for; 0 if its series had no other sample */
};

struct samples {
    ARRAY(struct sample) of;
};

/* Adds the stored form of samples that are in order and lie in that UTC day. */
void samples_pack(const struct sample *samples, size_t count, int64_t day, struct buffer *out);

/* Adds the stored samples that lie in [since, until), in seconds. */
void samples_unpack(struct slice packed, int64_t day, int64_t since, int64_t until, struct samples *out);

void totals_pack(const int64_t *totals, size_t count, struct buffer *out);
void totals_unpack(struct slice packed, int64_t *totals, size_t count);
