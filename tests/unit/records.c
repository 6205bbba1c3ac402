/* Merging records, and the figures that are derived from one. */
#include "unit.h"

#include "slurm/measures.h"
#include "slurm/merge.h"
#include "slurm/syntax.h"

/* Times are given in hours after this. */
#define ORIGIN INT64_C(1772409600)
#define NONE (-1)

static struct reading_lists lists;
static struct arena arena;

static int64_t at(int64_t hours)
{
    return hours == NONE ? UNKNOWN : ORIGIN + hours * HOUR;
}

static struct readings readings_of(enum reading_kind kind, const char *list)
{
    assert_true(parse_tres_list(slice_of(list), kind, &lists));
    return lists_pack(&lists, &arena);
}

static struct record run_of(const char *state, int64_t submit, int64_t start, int64_t end, int64_t hours)
{
    struct record record;
    record_init(&record);
    record.id.raw = 1;
    record.submit = at(submit);
    record.row.state = symbol_of(slice_of(state));
    record.row.start = at(start);
    record.row.end = at(end);
    record.row.elapsed = hours * HOUR;
    record.row.flags = EXPORTED_ALL;
    record.row.alloc = readings_of(KIND_ALLOC, "cpu=4,gres/gpu=2,mem=8G,node=1");
    assert_null(row_complete(&record.row, (struct allocation_evidence){0}));
    return record;
}

static struct record with_step(struct record record, const char *usage)
{
    struct step step = {.id = STEP_BATCH, .tasks = 1, .row = record.row};
    step.row.usage = readings_of(KIND_IN_TOT, usage);
    record.steps = arena_copy(&arena, &step, sizeof step);
    record.step_count = 1;
    return record;
}

static void expect_match(struct record a, struct record b, enum run_match expected)
{
    assert_int_equal(record_match(&a, &b), expected);
    assert_int_equal(record_match(&b, &a), expected);
}

TEST(which_records_are_one_run)
{
    struct record run = run_of("COMPLETED", 0, 1, 3, 2), unsupported = run_of("COMPLETED", NONE, 1, 3, 2);
    expect_match(run, run_of("RUNNING", 0, 1, NONE, 1), MATCH_CERTAIN);
    expect_match(run, run_of("RUNNING", NONE, 1, NONE, 1), MATCH_LIKELY);
    expect_match(run, run_of("COMPLETED", 3, 4, 6, 2), MATCH_NEXT);
    expect_match(run, run_of("COMPLETED", 5, 6, 8, 2), MATCH_MOVED);
    expect_match(run, run_of("COMPLETED", 15, 16, 18, 2), MATCH_MOVED);
    expect_match(run, run_of("COMPLETED", 24, 25, 27, 2), MATCH_NONE);
    expect_match(run, run_of("COMPLETED", 27, 28, 30, 2), MATCH_NONE);
    expect_match(run_of("PENDING", 0, NONE, NONE, 0), unsupported, MATCH_NONE);
    expect_match(run, unsupported, MATCH_CERTAIN);
    run.user = symbol_of(slice_of("ana"));
    unsupported.user = symbol_of(slice_of("ben"));
    expect_match(run, unsupported, MATCH_CERTAIN);
    unsupported.row.alloc = readings_of(KIND_ALLOC, "cpu=8,gres/gpu=2,mem=8G,node=1");
    expect_match(run, unsupported, MATCH_NONE);
}

/* Merges three records in each order, and then again. */
static void expect_span(const struct record records[3], int64_t start, int64_t end)
{
    static const char *const orders[] = {"012", "021", "102", "120", "201", "210"};
    struct merger merger = {&lists, &arena};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        struct record kept = records[orders[i][0] - '0'];
        record_merge(&kept, &records[orders[i][1] - '0'], merger);
        record_merge(&kept, &records[orders[i][2] - '0'], merger);
        for (size_t again = 0; again < 3; again++)
            assert_false(record_merge(&kept, &records[again], merger).has_new_facts);
        assert_int_equal(kept.row.start, at(start));
        assert_int_equal(kept.row.end, at(end));
        assert_int_equal(kept.row.elapsed, (end - start) * HOUR);
        assert_string_equal(symbol_text(kept.row.state), "FAILED");
    }
}

static struct record as_completion(struct record record)
{
    record.row.rank = RANK_COMPLETION;
    return record;
}

TEST(pieces_unite_in_any_order)
{
    struct record first = run_of("RUNNING", 0, 1, 4, 3), last = run_of("FAILED", 0, 8, 9, 1);
    expect_span((struct record[]){first, run_of("FAILED", 0, 4, 8, 4), last}, 1, 9);
    expect_span((struct record[]){first, as_completion(run_of("FAILED", 0, 1, 9, 8)), last}, 1, 9);
    expect_span((struct record[]){run_of("RUNNING", 0, 1, NONE, 7), run_of("PENDING", 0, NONE, NONE, 0), last}, 1, 9);
}

TEST(finished_accounting_has_the_last_word)
{
    struct record runaway = run_of("RUNNING", 0, 1, NONE, 900),
                  other_source = as_completion(run_of("TIMEOUT", 0, 0, 5, 5));
    expect_span((struct record[]){runaway, other_source, run_of("FAILED", 0, 1, 2, 1)}, 1, 2);
}

TEST(an_exact_reading_beats_a_rounded_one)
{
    struct record kept = with_step(run_of("FAILED", 0, 1, 2, 1), "mem=1.00G,vmem=5");
    struct record exact = with_step(kept, "mem=1073741000");
    assert_true(record_merge(&kept, &exact, (struct merger){&lists, &arena}).has_new_facts);
    assert_int_equal(readings_get(&kept.steps[0].row.usage, KIND_IN_TOT, TRES_MEM).value, 1073741000);
    assert_int_equal(readings_get(&kept.steps[0].row.usage, KIND_IN_TOT, TRES_VMEM).value, 5);
}

static struct figures figures_of(struct record record, int64_t mean_ppm)
{
    struct figures figures;
    derive_figures(&(struct segment){&record, {.version = UNKNOWN, .gpu_mean_ppm = mean_ppm}, &figures}, 1);
    return figures;
}

static int64_t cpu_verdict(struct slice usage)
{
    return verdict_of(figures_of(with_step(run_of("FAILED", 0, 1, 2, 1), usage.data), UNKNOWN).statuses, METRIC_CPU);
}

TEST(verdicts_on_cpu_time)
{
    CHECK_EXAMPLES(cpu_verdict, {"cpu=08:00:00", VERDICT_MEASURED}, {"cpu=08:00:01", VERDICT_IMPLAUSIBLE},
                   {"cpu=00:00:00", VERDICT_ZERO}, {"energy=5", VERDICT_LOST});
}

TEST(a_mean_decides_the_status_and_contradicts_a_zero_from_five_percent)
{
    struct record idle = with_step(run_of("FAILED", 0, 1, 2, 1), "gres/gpuutil=0");
    assert_int_equal(verdict_of(figures_of(idle, 49999).statuses, METRIC_GPU_PEAK), VERDICT_ZERO);
    struct figures figures = figures_of(idle, 50000);
    assert_int_equal(verdict_of(figures.statuses, METRIC_GPU_PEAK), VERDICT_CONTRADICTED);
    assert_int_equal(verdict_of(figures.statuses, METRIC_GPU), VERDICT_MEASURED);
    assert_int_equal(measure_total(MEASURE_GPU_MEAN_BUSY_MS, &figures), 360000);
    assert_int_equal(verdict_of(figures_of(run_of("RUNNING", 0, 1, NONE, 1), 0).statuses, METRIC_GPU), VERDICT_ZERO);
}

static int64_t is_mig(struct slice type)
{
    return gpu_type_is_mig(type);
}

TEST(names_of_mig_slices)
{
    CHECK_EXAMPLES(is_mig, {"1g.10gb", true}, {"nvidia_a100_3g.39gb", true}, {"1g.10gb+me", true}, {"a100_80gb", false},
                   {"a10g", false}, {"a100.20gb", true}, {"a100_1g_10gb", true}, {"A100-MIG", true}, {"h100_3g", true},
                   {"a100-40gb", false}, {"v100_16gb", false}, {"rtx_a4000_8g", false}, {"migaloo", false},
                   {"a3000.12gb", false}, {"a100=2,1g.5gb=1", true}, {"", false});
}

TEST(shares_add_up_exactly_and_do_not_overflow)
{
    struct figures figures = {.from = 10, .until = 13};
    assert_int_equal(share_between(10, &figures, 0, 11), 3);
    assert_int_equal(share_between(10, &figures, 11, 12), 3);
    assert_int_equal(share_between(10, &figures, 12, 99), 4);
    assert_int_equal(share_between(INT64_C(9000000000000000000), &figures, 0, 12), INT64_C(6000000000000000000));
    figures.until = 10;
    assert_int_equal(share_between(7, &figures, 0, 10), 0);
    assert_int_equal(share_between(7, &figures, 10, 11), 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(which_records_are_one_run),
        cmocka_unit_test(pieces_unite_in_any_order),
        cmocka_unit_test(finished_accounting_has_the_last_word),
        cmocka_unit_test(an_exact_reading_beats_a_rounded_one),
        cmocka_unit_test(verdicts_on_cpu_time),
        cmocka_unit_test(a_mean_decides_the_status_and_contradicts_a_zero_from_five_percent),
        cmocka_unit_test(names_of_mig_slices),
        cmocka_unit_test(shares_add_up_exactly_and_do_not_overflow),
    };
    int failures = cmocka_run_group_tests_name("records", tests, NULL, NULL);
    arena_release(&arena);
    return failures;
}
