#include "telemetry/samples/samples.h"

enum {
    STRAY_GAPS_ONE_IN = 100,
    SHORTEST_OUTAGE = 5 * MINUTE * SECOND_MS, /* as long as Prometheus repeats a sample */
    GAPS_IN_OUTAGE = 10
};

static int by_time(const void *first, const void *second)
{
    return compare_numbers(((const struct sample *)first)->time, ((const struct sample *)second)->time);
}

static int32_t smaller_gap(int32_t a, int32_t b)
{
    return a && (a < b || !b) ? a : b;
}

void samples_sort(struct samples *samples)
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
    for (size_t end = samples->of.count += theirs; theirs;)
        items[--end] =
            mine && items[mine - 1].time > other->of.items[theirs - 1].time ? items[--mine] : other->of.items[--theirs];
    if (!other->of.count)
        return;
    size_t untouched = mine ? mine - 1 : 0;
    struct samples tail = {{items + untouched, samples->of.count - untouched, 0}};
    samples_sort(&tail);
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
        samples_sort(samples);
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
