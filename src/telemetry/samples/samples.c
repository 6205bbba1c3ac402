#include "telemetry/samples/samples.h"

enum {
    STRAY_GAPS_ONE_IN = 100,
    SHORTEST_OUTAGE = 5 * MINUTE * SECOND_MS, /* as long as Prometheus repeats a sample */
    GAPS_IN_OUTAGE = 10
};

/*
 * The stored form is varints: a unit that divides every value, then a word for each sample or run of equal samples.
 * A word is a number above one of these marks.
 */
enum mark {
    MARK_VALUE,  /* the change of the value, zigzagged; the sample is as far from the last as that was from its own */
    MARK_TIMING, /* the same, followed by a new distance and a new gap */
    MARK_REPEAT, /* how many samples change nothing */
    MARK_BITS = 2
};

static int by_time(const void *first, const void *second)
{
    return compare_numbers(((const struct sample *)first)->time, ((const struct sample *)second)->time);
}

static int32_t smaller_gap(int32_t a, int32_t b)
{
    return a && (a < b || !b) ? a : b;
}

void samples_settle(struct samples *samples)
{
    struct sample *items = samples->of.items;
    size_t count = samples->of.count, ordered = 1, kept = 0;
    while (ordered < count && items[ordered - 1].time < items[ordered].time)
        ordered++;
    if (ordered >= count)
        return;
    while (ordered < count && items[ordered - 1].time <= items[ordered].time)
        ordered++;
    if (ordered < count)
        qsort(items, count, sizeof *items, by_time);
    for (size_t i = 1; i < count; i++)
        if (items[i].time != items[kept].time)
            items[++kept] = items[i];
        else
            items[kept] = (struct sample){items[i].time, (int32_t)larger(items[i].value, items[kept].value),
                                          smaller_gap(items[i].gap, items[kept].gap)};
    samples->of.count = kept + 1;
}

void samples_merge(struct samples *samples, const struct samples *other)
{
    size_t mine = samples->of.count, theirs = other->of.count;
    ARRAY_RESERVE(samples->of, theirs);
    struct sample *items = samples->of.items;
    for (samples->of.count += theirs; theirs;)
        if (mine && items[mine - 1].time > other->of.items[theirs - 1].time) {
            items[mine + theirs - 1] = items[mine - 1];
            mine--;
        } else {
            items[mine + theirs - 1] = other->of.items[theirs - 1];
            theirs--;
        }
    if (!other->of.count)
        return;
    size_t untouched = mine ? mine - 1 : 0;
    struct samples tail = {{items + untouched, samples->of.count - untouched, 0}};
    samples_settle(&tail);
    samples->of.count = untouched + tail.of.count;
}

/* The smallest gap above `floor`, or more than a day. */
static int64_t gap_above(const struct samples *samples, int64_t floor)
{
    int64_t smallest = DAY_MS + 1;
    for (size_t i = 1; i < samples->of.count; i++) {
        int64_t gap = samples->of.items[i].time - samples->of.items[i - 1].time;
        smallest = gap > floor ? smaller(smallest, gap) : smallest;
    }
    return smallest;
}

static size_t gaps_up_to(const struct samples *samples, int64_t ceiling)
{
    size_t count = 0;
    for (size_t i = 1; i < samples->of.count; i++)
        count += samples->of.items[i].time - samples->of.items[i - 1].time <= ceiling;
    return count;
}

int32_t samples_smallest_gap(const struct samples *samples)
{
    int64_t gap = gap_above(samples, 0);
    while (gap <= DAY_MS && gaps_up_to(samples, gap + gap / 50) < samples->of.count / STRAY_GAPS_ONE_IN)
        gap = gap_above(samples, gap + gap / 50);
    return gap <= DAY_MS ? (int32_t)gap : 0;
}

void samples_fit_gaps(struct samples *samples)
{
    int64_t usual = UNKNOWN;
    int32_t finest = 0;
    for (size_t i = 0; i < samples->of.count; i++)
        finest = smaller_gap(finest, samples->of.items[i].gap);
    for (size_t i = 0; i < samples->of.count; i++) {
        struct sample *sample = &samples->of.items[i];
        /* A file that has only the samples on either side of an outage takes the outage for their period. */
        if (sample->gap > SHORTEST_OUTAGE && sample->gap / GAPS_IN_OUTAGE > finest)
            sample->gap = finest;
        if (!sample->gap && !known(usual))
            usual = samples_smallest_gap(samples);
        if (!sample->gap)
            sample->gap = (int32_t)usual;
        if (i + 1 < samples->of.count)
            sample->gap = (int32_t)smaller(sample->gap, sample[1].time - sample->time);
    }
}

void samples_fill_from(struct samples *samples, const struct samples *other)
{
    size_t count = samples->of.count, at = 0;
    for (size_t i = 0; i < other->of.count; i++) {
        struct sample sample = other->of.items[i];
        while (at < count && samples->of.items[at].time + larger(samples->of.items[at].gap, 1) <= sample.time)
            at++;
        if (at == count || samples->of.items[at].time >= sample.time + larger(sample.gap, 1))
            *ARRAY_PUSH(samples->of) = sample;
    }
    if (samples->of.count > count)
        samples_settle(samples);
}

static size_t first_from(const struct samples *samples, int64_t seconds)
{
    size_t low = 0, high = samples->of.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (samples->of.items[middle].time < seconds * SECOND_MS)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct samples samples_between(const struct samples *samples, int64_t since, int64_t until)
{
    size_t first = first_from(samples, since), end = first_from(samples, until);
    return end > first ? (struct samples){{samples->of.items + first, end - first, 0}} : (struct samples){0};
}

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
            end = put_varint(end, repeats << MARK_BITS | MARK_REPEAT);
        repeats = 0;
        int64_t change = (sample->value - last.value) / unit;
        uint64_t zigzag = (uint64_t)(change < 0 ? -2 * change - 1 : 2 * change);
        end = put_varint(end, zigzag << MARK_BITS | (same_timing ? MARK_VALUE : MARK_TIMING));
        distance = sample->time - last.time;
        if (!same_timing)
            end = put_varint(put_varint(end, (uint64_t)distance), (uint64_t)sample->gap);
    }
    if (repeats)
        end = put_varint(end, repeats << MARK_BITS | MARK_REPEAT);
    out->length = (size_t)(end - out->data);
}

void samples_unpack(struct slice packed, int64_t day, int64_t since, int64_t until, struct samples *out)
{
    const char *cursor = packed.data, *end = slice_end(packed);
    uint64_t unit = take_varint(&cursor, end);
    int64_t first = since * SECOND_MS, last = smaller(until * SECOND_MS, (day + 1) * DAY_MS), distance = 0;
    struct sample sample = {.time = day * DAY_MS};
    while (cursor < end) {
        uint64_t word = take_varint(&cursor, end), number = word >> MARK_BITS, count = 1;
        if (word & MARK_REPEAT)
            count = distance ? number : 1;
        else
            sample.value = (int32_t)((uint64_t)sample.value + (number >> 1 ^ -(number & 1)) * unit);
        if (word & MARK_TIMING) {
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

struct integral samples_integrate(const struct samples *samples)
{
    struct integral integral = {.peak = UNKNOWN};
    wide_int sum = 0;
    for (size_t i = 0; i < samples->of.count; i++) {
        const struct sample *sample = &samples->of.items[i];
        integral.observed += sample->gap;
        integral.peak = larger(integral.peak, sample->value);
        sum += (int64_t)sample->value * sample->gap;
    }
    integral.sum = (double)sum;
    return integral;
}
