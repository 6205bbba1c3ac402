/* Days that no export covers: between others, and from the last one up to now. */
#include "doctor/check.h"

#include "base/time/datetime.h"
#include "doctor/check_days.sql.h"

enum {
    BUSY_DAY_RUNS = 20, /* between two days with so many, one with none is no quiet day */
    DAYS_OF_GRACE = 2,
    DAYS_TO_BE_RETIRED = 90,
    DAYS_LOOKED_BACK = 7,
    DAYS_IN_DAILY_USE = 4, /* among those */
    GAPS_NAMED = 10
};

enum cover {
    COVER_NONE,
    COVER_SPANNED, /* an export has runs from before and after */
    COVER_CERTAIN
};

struct covered_day {
    int64_t key;
    enum cover cover;
};

static int64_t own_runs(const struct examination *examination, int64_t day, int64_t most)
{
    return db_run(&examination->store->db, sql_own_runs, "iii", examination->cluster, day, most);
}

static bool is_busy(const struct examination *examination, int64_t day)
{
    return own_runs(examination, day, BUSY_DAY_RUNS) == BUSY_DAY_RUNS;
}

/* Returns the last day that `collect` has reached, or UNKNOWN. */
static int64_t note_exports(const struct examination *examination, struct map *days)
{
    struct db *db = &examination->store->db;
    int64_t collected = UNKNOWN;
    for (sqlite3_stmt *row = db_query(db, sql_exported, "it", examination->cluster, examination->name);
         db_next(db, row);) {
        enum cover cover = db_integer(row, 2) ? COVER_CERTAIN : COVER_SPANNED;
        int64_t last = day_of_time(db_integer(row, 1));
        for (int64_t day = day_of_time(db_integer(row, 0)); day <= last; day++) {
            struct covered_day *covered = map_put(days, &day);
            covered->cover = cover > covered->cover ? cover : covered->cover;
        }
        collected = cover == COVER_CERTAIN ? larger(collected, last) : collected;
    }
    return collected;
}

static enum cover cover_of(const struct examination *examination, const struct map *days, int64_t day)
{
    const struct covered_day *covered = map_find(days, &day);
    enum cover cover = covered ? covered->cover : COVER_NONE;
    return cover != COVER_CERTAIN && own_runs(examination, day, 1) ? COVER_CERTAIN : cover;
}

struct gaps {
    ARRAY(struct spread) of;
};

static void add_day(struct gaps *gaps, int64_t day)
{
    if (!gaps->of.count || gaps->of.items[gaps->of.count - 1].last_day != day - 1)
        *ARRAY_PUSH(gaps->of) = NO_SPREAD;
    spread_add(&gaps->of.items[gaps->of.count - 1], day, 1);
}

/* The nearest day in that direction that is certainly covered, or one beyond the cluster's history. */
static int64_t nearest_certain(const struct examination *examination, const struct map *days, int64_t day, int64_t step)
{
    while (day >= examination->first_day && day <= examination->last_day &&
           cover_of(examination, days, day) != COVER_CERTAIN)
        day += step;
    return day;
}

/* Long runs reach back before the first export. That is where the history begins, and no gap. */
static int64_t first_exported(const struct examination *examination, const struct map *days)
{
    int64_t day = examination->first_day;
    while (cover_of(examination, days, day - 1) == COVER_CERTAIN)
        day--;
    while (day < examination->last_day && cover_of(examination, days, day) == COVER_NONE)
        day++;
    return day;
}

/* Likewise they reach past the last export, which is a gap only if a busy cluster then falls silent for days. */
static void drop_tail(const struct examination *examination, struct gaps *gaps)
{
    const struct spread *tail = gaps->of.count ? &gaps->of.items[gaps->of.count - 1] : NULL;
    if (tail && tail->last_day == examination->last_day &&
        (tail->count == 1 || !is_busy(examination, tail->first_day - 1)))
        gaps->of.count--;
}

static struct gaps find_gaps(const struct examination *examination, const struct map *days, int64_t first, int64_t last)
{
    struct gaps gaps = {0};
    int64_t after = UNKNOWN;
    bool amid_busy_days = false;
    for (int64_t day = first; day <= last; day++) {
        enum cover cover = cover_of(examination, days, day);
        if (cover == COVER_SPANNED && day > after) {
            after = nearest_certain(examination, days, day, 1);
            amid_busy_days =
                is_busy(examination, after) && is_busy(examination, nearest_certain(examination, days, day, -1));
        }
        if (cover == COVER_NONE || (cover == COVER_SPANNED && amid_busy_days))
            add_day(&gaps, day);
    }
    drop_tail(examination, &gaps);
    return gaps;
}

static void report_gap(const struct examination *examination, struct spread gap, const char *shape)
{
    const char *fix = arena_format(
        examination->arena, "Run 'slurm-analyze collect --since %s --until %s', or import: %s",
        label_of_day(gap.first_day).text, label_of_day(gap.last_day + 1).text, export_command(examination, gap));
    diagnose(examination, (struct diagnosis){"missing-days", false, gap, fix},
             "There is no export%s for %s, %s %s, so runs may be missing", examination->on,
             counted(examination, gap.count, "day"), shape, spread_days(examination, gap));
}

static void report_gaps(const struct examination *examination, const struct gaps *gaps)
{
    size_t earlier = gaps->of.count > GAPS_NAMED ? gaps->of.count - GAPS_NAMED + 1 : 0;
    struct spread rest = NO_SPREAD;
    for (size_t i = 0; i < earlier; i++) {
        spread_add(&rest, gaps->of.items[i].first_day, 0);
        spread_add(&rest, gaps->of.items[i].last_day, gaps->of.items[i].count);
    }
    if (earlier)
        report_gap(examination, rest, "in several gaps");
    for (size_t i = earlier; i < gaps->of.count; i++)
        report_gap(examination, gaps->of.items[i], "a gap");
}

/* An export that was made after a month, of a cluster that is seldom used, may well end early and be complete. */
static bool may_be_quiet(const struct examination *examination, const struct map *days, int64_t reached)
{
    int64_t in_use = 0;
    if (examination->scope != DOCTOR_COMPLETENESS || is_busy(examination, reached) ||
        db_run(&examination->store->db, sql_latest_import, "") < known_or(examination->window.until, INT64_MAX))
        return false;
    for (int64_t day = reached; day > reached - DAYS_LOOKED_BACK; day--)
        in_use += cover_of(examination, days, day) == COVER_CERTAIN;
    return in_use < DAYS_IN_DAILY_USE;
}

static void check_freshness(const struct examination *examination, const struct map *days, int64_t reached)
{
    int64_t now = clock_now(), until = examination->window.until;
    bool is_over = known(until) && until <= now;
    int64_t wanted = day_of_time(is_over ? until - 1 : now);
    if (reached >= wanted - (is_over ? 0 : DAYS_OF_GRACE))
        return;
    struct spread gap = {wanted - reached, reached + 1, wanted};
    bool is_retired =
        reached + DAYS_TO_BE_RETIRED < smaller(db_run(&examination->store->db, sql_latest_day, ""), wanted);
    diagnose(examination,
             (struct diagnosis){"stale", is_retired || may_be_quiet(examination, days, reached), gap,
                                "Run 'slurm-analyze collect', which catches up, and see why cron did not; or import "
                                "the later exports."},
             "The data%s is stale: it ends on %s, %s before %s", examination->on, label_of_day(reached).text,
             counted(examination, gap.count, "day"), is_over ? "the period does" : "today");
}

static void check_beginning(const struct examination *examination, int64_t beginning)
{
    struct window window = examination->window;
    if (!known(window.since) || !known(window.until) || day_of_time(window.since) >= beginning)
        return;
    struct spread before = {0, day_of_time(window.since), smaller(beginning - 1, day_of_time(window.until - 1))};
    before.count = before.last_day - before.first_day + 1;
    diagnose(examination,
             (struct diagnosis){"late-beginning", true, before,
                                "If the cluster is older, run 'slurm-analyze collect --since' with an earlier date."},
             "The history%s begins only on %s", examination->on, label_of_day(beginning).text);
}

static void run(const struct examination *examination)
{
    struct window window = examination->window;
    struct map days = MAP_OF(struct covered_day);
    int64_t reached = larger(note_exports(examination, &days), examination->last_day);
    if (known(examination->first_day)) {
        int64_t beginning = first_exported(examination, &days);
        check_beginning(examination, beginning);
        int64_t first = larger(beginning, known(window.since) ? day_of_time(window.since) : UNKNOWN);
        int64_t last = smaller_known(reached, known(window.until) ? day_of_time(window.until - 1) : UNKNOWN);
        struct gaps gaps = find_gaps(examination, &days, first, last);
        report_gaps(examination, &gaps);
        free(gaps.of.items);
    }
    if (known(reached))
        check_freshness(examination, &days, reached);
    map_release(&days);
}

const struct check check_days = {10, DOCTOR_COMPLETENESS, run};
