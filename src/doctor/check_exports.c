/* Exports that were made the wrong way: without columns, with -X or -T, or with rows that cannot be read. */
#include "doctor/check.h"

#include "base/time/datetime.h"
#include "doctor/check_exports.sql.h"
#include "store/derived/sums.h"

enum {
    FEWEST_RUNS_AT_EDGE = 3,
    DAYS_SET_ASIDE_IS_NEWS = 31
};

/* The sign, in a run's quality, that its export lacked something. */
static const struct lack {
    const char *columns, *figure;
    enum metric metric; /* METRIC_COUNT if the sign is an unknown amount */
    enum amount amount;
    bool is_minor; /* no core report rests on it */
} lacks[] = {
    {"Elapsed", "all hours", METRIC_COUNT, AMOUNT_SECONDS, false},
    {"AllocTRES", "GPU hours", METRIC_COUNT, AMOUNT_GPUS, false},
    {"TotalCPU", "CPU efficiency", METRIC_CPU, 0, false},
    {"MaxRSS", "memory efficiency", METRIC_MEMORY, 0, true},
    {"TRESUsageInTot", "GPU utilization", METRIC_GPU, 0, false},
};

static bool shows_lack(const struct lack *lack, quality bits)
{
    return lack->metric == METRIC_COUNT ? (bits & QUALITY_UNKNOWN(lack->amount)) != 0
                                        : quality_verdict(bits, lack->metric) == VERDICT_NOT_EXPORTED;
}

static const char *exporting_again(const struct examination *examination, struct spread runs, const char *how)
{
    return arena_format(examination->arena, "Use 'slurm-analyze collect', or export those days again%s: %s", how,
                        export_command(examination, runs));
}

static void check_columns(const struct examination *examination)
{
    struct spread runs = NO_SPREAD;
    struct buffer columns = {0}, figures = {0};
    unsigned lacking = 0;
    bool has_undated = false;
    size_t at = 0;
    for (const struct cohort *cohort; (cohort = next_cohort(examination, &at));) {
        unsigned own = 0;
        for (size_t i = 0; i < COUNT_OF(lacks); i++)
            own |= (unsigned)shows_lack(&lacks[i], cohort->key.quality) << i;
        if (own || cohort->key.day == UNDATED)
            spread_add(&runs, cohort->key.day, cohort->runs);
        has_undated |= cohort->key.day == UNDATED;
        lacking |= own;
    }
    bool is_minor = !has_undated;
    if (has_undated) {
        buffer_add_text(&columns, "Submit, Start, End");
        buffer_add_text(&figures, "reports on a period");
    }
    for (size_t i = 0; i < COUNT_OF(lacks); i++)
        if (lacking >> i & 1) {
            buffer_add_item(&columns, ", ", lacks[i].columns);
            buffer_add_item(&figures, ", ", lacks[i].figure);
            is_minor &= lacks[i].is_minor;
        }
    if (runs.count)
        diagnose(examination,
                 (struct diagnosis){"missing-columns", is_minor || spread_is_past(examination, runs), runs,
                                    exporting_again(examination, runs, "")},
                 "Columns are missing (%s) from the exports of %s%s %s. Unavailable for them: %s",
                 buffer_text(&columns), counted(examination, runs.count, "run"), examination->on,
                 spread_days(examination, runs), buffer_text(&figures));
    buffer_release(&columns);
    buffer_release(&figures);
}

struct day_of_runs {
    int64_t key;
    int64_t finished, stepless;
};

/* An allocation in which nothing was launched has no steps either, so a day counts only if most runs have none. */
static void check_steps(const struct examination *examination)
{
    struct map days = MAP_OF(struct day_of_runs);
    struct spread runs = NO_SPREAD;
    size_t at = 0;
    if (!known(db_run(&examination->store->db, sql_any_stepless_export, "")))
        return;
    for (const struct cohort *cohort; (cohort = next_cohort(examination, &at));) {
        enum verdict verdict = quality_verdict(cohort->key.quality, METRIC_CPU);
        struct day_of_runs *day = map_put(&days, &cohort->key.day);
        day->finished += verdict != VERDICT_RUNNING ? cohort->runs : 0;
        day->stepless += verdict == VERDICT_NO_STEPS ? cohort->runs : 0;
    }
    for (size_t i = 0; i < days.count; i++) {
        const struct day_of_runs *day = map_at(&days, i);
        if (day->stepless && 2 * day->stepless >= day->finished)
            spread_add(&runs, day->key, day->stepless);
    }
    if (runs.count)
        diagnose(examination,
                 (struct diagnosis){"no-steps", spread_is_past(examination, runs), runs,
                                    exporting_again(examination, runs,
                                                    " without -X (and see that AccountingStorageEnforce in slurm.conf "
                                                    "does not say nosteps)")},
                 "There are no steps for %s%s %s, as after sacct -X, so their CPU, memory and GPU use is unavailable",
                 counted(examination, runs.count, "run"), examination->on, spread_days(examination, runs));
    map_release(&days);
}

/* A finished run that was cut bears no mark. But several do not by chance start or end at an export's very edge. */
static int64_t runs_cut_at(const struct examination *examination, int64_t edge)
{
    struct db *db = &examination->store->db;
    int64_t day = day_of_time(edge), count = 0;
    for (sqlite3_stmt *row = db_query(db, sql_runs_at_edge, "iii", examination->cluster, day, edge); db_next(db, row);)
        if (db_integer(row, 0) >= FEWEST_RUNS_AT_EDGE && (db_integer(row, 1) == 1 || edge == day_start(day)))
            count = db_integer(row, 0);
    return count;
}

static void check_clipping(const struct examination *examination)
{
    struct db *db = &examination->store->db;
    struct window window = examination->window;
    struct spread runs = NO_SPREAD;
    sqlite3_stmt *row = db_query(db, sql_clipped_unfinished_runs, "iiii", examination->cluster, window.since,
                                 window.until, (int64_t)ROW_CLIPPED);
    while (db_next(db, row))
        spread_add(&runs, known(db_integer(row, 0)) ? day_of_time(db_integer(row, 0)) : UNDATED, 1);
    for (row = db_query(db, sql_round_edges, "iii", examination->cluster, window.since, window.until);
         db_next(db, row);) {
        int64_t count = runs_cut_at(examination, db_integer(row, 0));
        if (count)
            spread_add(&runs, day_of_time(db_integer(row, 0)), count);
    }
    if (runs.count)
        diagnose(examination,
                 (struct diagnosis){"clipped", spread_is_past(examination, runs), runs,
                                    exporting_again(examination, runs, " without -T")},
                 "An export's window has cut %s%s %s, as sacct -T does. They lack hours, and their efficiency reads "
                 "too high",
                 counted(examination, runs.count, "run"), examination->on, spread_days(examination, runs));
}

static void check_rows_set_aside(const struct examination *examination)
{
    struct db *db = &examination->store->db;
    struct spread rows = NO_SPREAD;
    int64_t latest = UNKNOWN;
    sqlite3_stmt *row = db_query(db, sql_set_aside, "ii", examination->window.since, examination->window.until);
    while (db_next(db, row)) {
        rows.count = db_integer(row, 0);
        latest = db_integer(row, 1);
    }
    if (rows.count)
        diagnose(examination,
                 (struct diagnosis){"rows-set-aside", latest + DAYS_SET_ASIDE_IS_NEWS * DAY < clock_now(), rows,
                                    "'slurm-analyze imports --rejected' lists them with file, line and cause. Mend or "
                                    "export them again, and import the result."},
                 "Imports have set aside %s, last on %s, so runs or steps may be missing",
                 counted(examination, rows.count, "row"), label_of_day(day_of_time(latest)).text);
}

static void run(const struct examination *examination)
{
    check_columns(examination);
    check_steps(examination);
    check_clipping(examination);
    if (!examination->is_first)
        return;
    struct examination of_all = *examination;
    of_all.name = NULL;
    check_rows_set_aside(&of_all);
    if (!db_run(&examination->store->db, sql_has_runs, ""))
        diagnose(&of_all,
                 (struct diagnosis){"empty", false, NO_SPREAD,
                                    "Run 'slurm-analyze collect --since 1y', or import an export made with sacct -a."},
                 "The database has no runs");
}

const struct check check_exports = {30, DOCTOR_EVERYTHING, run};
