#include "store/sample_blocks.h"

/*
 * A block is varints: a unit that divides every value, then a word for each sample or stretch of equal samples.
 * The low bits of a word say what the number above them means.
 */
enum word_kind {
    WORD_VALUE,  /* the change of the value, zigzag-coded; the samples are as far apart as the two before */
    WORD_TIMING, /* the same, followed by a new distance and a new gap */
    WORD_REPEAT, /* how many samples have the same value and distance as the last */
    KIND_BITS = 2
};

static int32_t common_unit(const struct sample *samples, size_t count)
{
    int32_t unit = 0;
    for (size_t i = 0; i < count && unit != 1; i++)
        for (int32_t rest = unit ? samples[i].value % unit : samples[i].value; rest;) {
            int32_t next = unit % rest;
            unit = rest;
            rest = next;
        }
    return unit ? unit : 1;
}

void samples_pack(const struct sample *samples, size_t count, int64_t day, struct buffer *out)
{
    int32_t unit = common_unit(samples, count);
    char *end = put_varint(buffer_reserve(out, (3 * count + 1) * VARINT_WIDTH), (uint64_t)unit);
    struct sample last = {.time = day * DAY_MS};
    int64_t distance = 0;
    uint64_t repeats = 0;
    for (const struct sample *sample = samples; sample < samples + count; last = *sample++) {
        bool same_timing = sample->time - last.time == distance && sample->gap == last.gap;
        if (same_timing && sample->value == last.value) {
            repeats++;
            continue;
        }
        if (repeats)
            end = put_varint(end, repeats << KIND_BITS | WORD_REPEAT);
        repeats = 0;
        int64_t change = (sample->value - last.value) / unit;
        uint64_t zigzag = (uint64_t)(change < 0 ? -2 * change - 1 : 2 * change);
        end = put_varint(end, zigzag << KIND_BITS | (same_timing ? WORD_VALUE : WORD_TIMING));
        distance = sample->time - last.time;
        if (!same_timing)
            end = put_varint(put_varint(end, (uint64_t)distance), (uint64_t)sample->gap);
    }
    if (repeats)
        end = put_varint(end, repeats << KIND_BITS | WORD_REPEAT);
    out->length = (size_t)(end - out->data);
}

void samples_unpack(struct slice packed, int64_t day, int64_t since, int64_t until, struct samples *out)
{
    const char *cursor = packed.data, *end = slice_end(packed);
    uint64_t unit = take_varint(&cursor, end);
    int64_t first = since * SECOND_MS, last = smaller(until * SECOND_MS, (day + 1) * DAY_MS), distance = 0;
    struct sample sample = {.time = day * DAY_MS};
    while (cursor < end) {
        uint64_t word = take_varint(&cursor, end), number = word >> KIND_BITS, count = 1;
        if (word & WORD_REPEAT)
            count = distance ? number : 1;
        else
            sample.value = (int32_t)((uint64_t)sample.value + (number >> 1 ^ -(number & 1)) * unit);
        if (word & WORD_TIMING) {
            distance = (int64_t)(take_varint(&cursor, end) & INT32_MAX);
            sample.gap = (int32_t)(take_varint(&cursor, end) & INT32_MAX);
        }
        for (; count; count--) {
            sample.time += distance;
            if (sample.time >= last)
                return;
            if (sample.time >= first)
                *ARRAY_PUSH(out->of) = sample;
        }
    }
}

void totals_pack(const int64_t *totals, size_t count, struct buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        char *end = put_varint(buffer_reserve(out, VARINT_WIDTH), (uint64_t)totals[i]);
        out->length = (size_t)(end - out->data);
    }
}

void totals_unpack(struct slice packed, int64_t *totals, size_t count)
{
    const char *cursor = packed.data;
    for (size_t i = 0; i < count; i++)
        totals[i] = (int64_t)(take_varint(&cursor, slice_end(packed)) & INT64_MAX);
}
