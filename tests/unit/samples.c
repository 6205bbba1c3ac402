#include "telemetry/samples/samples.h"

#include "unit.h"

#define SOME_DAY INT64_C(20514)

static uint32_t next_random(uint32_t *state)
{
    return (*state = *state * 1664525 + 1013904223) >> 8;
}

static struct samples regular(size_t count, int64_t first, int32_t gap, int32_t value)
{
    struct samples samples = {0};
    for (size_t i = 0; i < count; i++)
        *ARRAY_PUSH(samples.of) = (struct sample){SOME_DAY * DAY_MS + first + (int64_t)i * gap, value, gap};
    return samples;
}

TEST(any_series_is_unpacked_as_it_was_packed)
{
    for (uint32_t round = 0, seed = 1; round < 300; round++) {
        struct samples samples = regular(round + 1, round % 3, 30000, 0), unpacked = {0};
        struct buffer packed = {0};
        for (size_t i = 0; i < samples.of.count; i++) {
            struct sample *sample = &samples.of.items[i];
            bool repeats = i && next_random(&seed) % 3;
            sample->value = repeats ? sample[-1].value : (int32_t)(next_random(&seed) % 100000 * (round % 7));
            if (next_random(&seed) % 10 == 0)
                *sample = (struct sample){sample->time + next_random(&seed) % 999, sample->value, (int32_t)round};
        }
        samples_pack(samples.of.items, samples.of.count, SOME_DAY, &packed);
        samples_unpack(buffer_slice(&packed), SOME_DAY, 0, (SOME_DAY + 1) * DAY, &unpacked);
        assert_int_equal(unpacked.of.count, samples.of.count);
        assert_memory_equal(unpacked.of.items, samples.of.items, samples.of.count * sizeof(struct sample));
        buffer_release(&packed);
        free(samples.of.items);
        free(unpacked.of.items);
    }
}

TEST(an_idle_day_takes_a_few_bytes)
{
    struct samples samples = regular(2880, 0, 30000, 0);
    struct buffer packed = {0};
    samples_pack(samples.of.items, samples.of.count, SOME_DAY, &packed);
    assert_in_range(packed.length, 1, 20);
    buffer_release(&packed);
    free(samples.of.items);
}

TEST(merging_keeps_each_time_once_in_either_order)
{
    for (int order = 0; order < 2; order++) {
        struct samples pair[] = {regular(10, 0, 60000, 5), regular(10, 450000, 30000, 7)};
        samples_merge(&pair[order], &pair[!order]);
        samples_fit_gaps(&pair[order]);
        struct integral integral = samples_integrate(&pair[order]);
        assert_int_equal(pair[order].of.count, 18);
        assert_int_equal(integral.observed, 750000);
        assert_int_equal((int64_t)integral.sum, 450000 * 5 + 300000 * 7);
        free(pair[0].of.items);
        free(pair[1].of.items);
    }
}

TEST(one_stray_gap_does_not_become_the_series_gap)
{
    struct samples samples = regular(500, 0, 30000, 1);
    samples.of.items[100].time -= 29000;
    assert_int_equal(samples_smallest_gap(&samples), 30000);
    samples.of.count = 102;
    assert_int_equal(samples_smallest_gap(&samples), 1000);
    free(samples.of.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_series_is_unpacked_as_it_was_packed),
        cmocka_unit_test(an_idle_day_takes_a_few_bytes),
        cmocka_unit_test(merging_keeps_each_time_once_in_either_order),
        cmocka_unit_test(one_stray_gap_does_not_become_the_series_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
