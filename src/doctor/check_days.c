/* Days that no export covers: between others, and from the last one up to now. */
#include "doctor/check.h"

#include "base/datetime.h"
#include "doctor/check_days.sql.h"

enum {
    BUSY_DAY_RUNS = 20, /* between two days with so many, one with none is no quiet day */
    DAYS_OF_GRACE = 2,
    DAYS_TO_BE_RETIRED = 90,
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

/* Returns the last day that `collect` has reached, or UNKNOWN. */
static int64_t note_exports(const struct examination *examination, struct map *days)
{
    struct db *db = &examination->store->db;
    int64_t collected = UNKNOWN;
    for (sqlite3_stmt *row = db_query(db, sql_exported, "t", examination->name); db_next(db, row);) {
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
                own_runs(examination, after, BUSY_DAY_RUNS) == BUSY_DAY_RUNS &&
                own_runs(examination, nearest_certain(examination, days, day, -1), BUSY_DAY_RUNS) == BUSY_DAY_RUNS;
        }
        if (cover == COVER_NONE || (cover == COVER_SPANNED && amid_busy_days))
            add_day(&gaps, day);
    }
    return gaps;
}

static const char *fetching(const struct examination *examination, struct spread days)
{
    return arena_format(examination->arena, "Run 'slurm-analyze collect --since %s --until %s', or import: %s",
                        label_of_day(days.first_day).text, label_of_day(days.last_day + 1).text,
                        export_command(examination, days));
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
        diagnose(examination, (struct diagnosis){"missing-days", false, rest, fetching(examination, rest)},
                 "There is no export%s for %s in %zu gaps %s, so runs are missing", examination->on,
                 counted(examination, rest.count, "day"), earlier, spread_days(examination, rest));
    for (const struct spread *gap = gaps->of.items + earlier; gap < gaps->of.items + gaps->of.count; gap++)
        diagnose(examination, (struct diagnosis){"missing-days", false, *gap, fetching(examination, *gap)},
                 "There is no export%s for %s, a gap %s, so runs are missing", examination->on,
                 counted(examination, gap->count, "day"), spread_days(examination, *gap));
}

static void check_freshness(const struct examination *examination, int64_t reached)
{
    int64_t now = clock_now(), until = examination->window.until;
    bool is_over = known(until) && until <= now;
    int64_t wanted = day_of_time(is_over ? until - 1 : now);
    if (reached >= wanted - (is_over ? 0 : DAYS_OF_GRACE))
        return;
    int64_t latest_of_all = smaller(db_run(&examination->store->db, sql_latest_of_all, ""), wanted);
    struct spread days = {wanted - reached, reached + 1, wanted};
    diagnose(examination,
             (struct diagnosis){"stale", reached + DAYS_TO_BE_RETIRED < latest_of_all, days,
                                "Run 'slurm-analyze collect', which catches up, and see why cron did not; or import "
                                "the later exports."},
             "The data%s is stale: it ends on %s, %s before %s", examination->on, label_of_day(reached).text,
             counted(examination, days.count, "day"), is_over ? "the period does" : "today");
}

static void run(const struct examination *examination)
{
    struct window window = examination->window;
    struct map days = MAP_OF(struct covered_day);
    int64_t reached = larger(note_exports(examination, &days), examination->last_day);
    if (known(examination->first_day)) {
        int64_t first = larger(examination->first_day, known(window.since) ? day_of_time(window.since) : UNKNOWN);
        int64_t last = smaller_known(reached, known(window.until) ? day_of_time(window.until - 1) : UNKNOWN);
        struct gaps gaps = find_gaps(examination, &days, first, last);
        report_gaps(examination, &gaps);
        free(gaps.of.items);
    }
    if (known(reached))
        check_freshness(examination, reached);
    map_release(&days);
}

const struct check check_days = {10, DOCTOR_COMPLETENESS, run};
