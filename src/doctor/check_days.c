/* Days that no export covers: between others, and from the last one up to now. */
#include "doctor/check.h"

#include "base/time/datetime.h"
#include "doctor/check_days.sql.h"

enum {
    BUSY_DAY_RUNS = 20, /* an empty day between two days with so many runs counts as missing */
    DAYS_OF_GRACE = 2,
    DAYS_TO_BE_RETIRED = 90,
    DAYS_LOOKED_BACK = 7,
    DAYS_IN_DAILY_USE = 4, /* among those */
    GAPS_NAMED = 10
};

enum day_coverage {
    COVERAGE_NONE,
    COVERAGE_SPANNED, /* an export has runs from before and after */
    COVERAGE_CERTAIN
};

struct covered_day {
    int64_t key;
    enum day_coverage coverage;
};

static int64_t runs_within_day(const struct check_context *context, int64_t day, int64_t most)
{
    return db_run(&context->store->db, sql_runs_within_day, "iii", context->cluster, day, most);
}

static bool is_busy(const struct check_context *context, int64_t day)
{
    return runs_within_day(context, day, BUSY_DAY_RUNS) == BUSY_DAY_RUNS;
}

/* Returns the last day that `collect` has reached, or UNKNOWN. */
static int64_t mark_exported_days(const struct check_context *context, struct map *days)
{
    struct db *db = &context->store->db;
    int64_t collected = UNKNOWN;
    for (sqlite3_stmt *row = db_query(db, sql_exported, "it", context->cluster, context->name); db_next(db, row);) {
        enum day_coverage coverage = db_integer(row, 2) ? COVERAGE_CERTAIN : COVERAGE_SPANNED;
        int64_t last = day_of_time(db_integer(row, 1));
        for (int64_t day = day_of_time(db_integer(row, 0)); day <= last; day++) {
            struct covered_day *covered = map_put(days, &day);
            covered->coverage = coverage > covered->coverage ? coverage : covered->coverage;
        }
        collected = coverage == COVERAGE_CERTAIN ? larger(collected, last) : collected;
    }
    return collected;
}

static enum day_coverage coverage_of(const struct check_context *context, const struct map *days, int64_t day)
{
    const struct covered_day *covered = map_find(days, &day);
    enum day_coverage coverage = covered ? covered->coverage : COVERAGE_NONE;
    return coverage != COVERAGE_CERTAIN && runs_within_day(context, day, 1) ? COVERAGE_CERTAIN : coverage;
}

struct day_ranges {
    ARRAY(struct day_range) of;
};

/* The nearest day in that direction that is certainly covered, or one beyond the cluster's history. */
static int64_t nearest_certain(const struct check_context *context, const struct map *days, int64_t day, int64_t step)
{
    while (day >= context->first_day && day <= context->last_day && coverage_of(context, days, day) != COVERAGE_CERTAIN)
        day += step;
    return day;
}

/* The history begins with the first export. Long runs reach back before it, but those days are no gap. */
static int64_t first_exported(const struct check_context *context, const struct map *days)
{
    int64_t day = context->first_day;
    while (coverage_of(context, days, day - 1) == COVERAGE_CERTAIN)
        day--;
    while (day < context->last_day && coverage_of(context, days, day) == COVERAGE_NONE)
        day++;
    return day;
}

/* Long runs also reach past the last export. Those days are a gap only if they are several and follow a busy day. */
static void drop_trailing_gap(const struct check_context *context, struct day_ranges *gaps)
{
    const struct day_range *tail = gaps->of.count ? &gaps->of.items[gaps->of.count - 1] : NULL;
    if (tail && tail->last_day == context->last_day && (tail->count == 1 || !is_busy(context, tail->first_day - 1)))
        gaps->of.count--;
}

static struct day_ranges find_gaps(const struct check_context *context, const struct map *days, int64_t first,
                                   int64_t last)
{
    struct day_ranges gaps = {0};
    int64_t after = UNKNOWN;
    bool amid_busy_days = false;
    for (int64_t day = first; day <= last; day++) {
        enum day_coverage coverage = coverage_of(context, days, day);
        if (coverage == COVERAGE_SPANNED && day > after) {
            after = nearest_certain(context, days, day, 1);
            amid_busy_days = is_busy(context, after) && is_busy(context, nearest_certain(context, days, day, -1));
        }
        if (coverage == COVERAGE_CERTAIN || (coverage == COVERAGE_SPANNED && !amid_busy_days))
            continue;
        if (!gaps.of.count || gaps.of.items[gaps.of.count - 1].last_day != day - 1)
            *ARRAY_PUSH(gaps.of) = EMPTY_DAY_RANGE;
        day_range_add(&gaps.of.items[gaps.of.count - 1], day, 1);
    }
    drop_trailing_gap(context, &gaps);
    return gaps;
}

static void report_gap(const struct check_context *context, struct day_range gap, const char *shape)
{
    const char *fix = arena_format(context->arena, "Run 'slurm-analyze collect --since %s --until %s', or import: %s",
                                   label_of_day(gap.first_day).text, label_of_day(gap.last_day + 1).text,
                                   export_command(context, gap));
    add_finding(context, "missing-days", false, gap, fix, "There is no export%s for %s, %s %s, so runs may be missing",
                context->on, counted(context, gap.count, "day"), shape, day_range_days(context, gap));
}

static void report_gaps(const struct check_context *context, const struct day_ranges *gaps)
{
    size_t earlier = gaps->of.count > GAPS_NAMED ? gaps->of.count - GAPS_NAMED + 1 : 0;
    struct day_range rest = EMPTY_DAY_RANGE;
    for (size_t i = 0; i < earlier; i++) {
        day_range_add(&rest, gaps->of.items[i].first_day, 0);
        day_range_add(&rest, gaps->of.items[i].last_day, gaps->of.items[i].count);
    }
    if (earlier)
        report_gap(context, rest, "in several gaps");
    for (size_t i = earlier; i < gaps->of.count; i++)
        report_gap(context, gaps->of.items[i], "a gap");
}

/* Whether the data may end early only because the cluster is seldom used, and was exported after the window's end. */
static bool may_be_quiet(const struct check_context *context, const struct map *days, int64_t reached)
{
    int64_t in_use = 0;
    if (context->scope != DOCTOR_COMPLETENESS || is_busy(context, reached) ||
        db_run(&context->store->db, sql_latest_import, "") < known_or(context->window.until, INT64_MAX))
        return false;
    for (int64_t day = reached; day > reached - DAYS_LOOKED_BACK; day--)
        in_use += coverage_of(context, days, day) == COVERAGE_CERTAIN;
    return in_use < DAYS_IN_DAILY_USE;
}

static void check_freshness(const struct check_context *context, const struct map *days, int64_t reached)
{
    int64_t now = clock_now(), until = context->window.until;
    bool is_over = known(until) && until <= now;
    int64_t wanted = day_of_time(is_over ? until - 1 : now);
    if (reached >= wanted - (is_over ? 0 : DAYS_OF_GRACE))
        return;
    struct day_range gap = {wanted - reached, reached + 1, wanted};
    bool is_retired = reached + DAYS_TO_BE_RETIRED < smaller(db_run(&context->store->db, sql_latest_day, ""), wanted);
    add_finding(context, "stale", is_retired || may_be_quiet(context, days, reached), gap,
                "Run 'slurm-analyze collect', which catches up, and see why cron did not; or import the later exports.",
                "The data%s is stale: it ends on %s, %s before %s", context->on, label_of_day(reached).text,
                counted(context, gap.count, "day"), is_over ? "the period does" : "today");
}

static void check_beginning(const struct check_context *context, int64_t beginning)
{
    struct window window = context->window;
    if (!known(window.since) || !known(window.until) || day_of_time(window.since) >= beginning)
        return;
    struct day_range before = {0, day_of_time(window.since), smaller(beginning - 1, day_of_time(window.until - 1))};
    before.count = before.last_day - before.first_day + 1;
    add_finding(context, "late-beginning", true, before,
                "If the cluster is older, run 'slurm-analyze collect --since' with an earlier date.",
                "The history%s begins only on %s", context->on, label_of_day(beginning).text);
}

static void run(const struct check_context *context)
{
    struct window window = context->window;
    struct map days = MAP_OF(struct covered_day);
    int64_t reached = larger(mark_exported_days(context, &days), context->last_day);
    if (known(context->first_day)) {
        int64_t beginning = first_exported(context, &days);
        check_beginning(context, beginning);
        int64_t first = larger(beginning, known(window.since) ? day_of_time(window.since) : UNKNOWN);
        int64_t last = smaller_known(reached, known(window.until) ? day_of_time(window.until - 1) : UNKNOWN);
        struct day_ranges gaps = find_gaps(context, &days, first, last);
        report_gaps(context, &gaps);
        free(gaps.of.items);
    }
    if (known(reached))
        check_freshness(context, &days, reached);
    map_release(&days);
}

const struct check check_days = {10, DOCTOR_COMPLETENESS, run};
