/* Runs without an end that are not simply still running. */
#include "doctor/check.h"

#include "doctor/check_unfinished.sql.h"
#include "store/derived/sums.h"

enum {
    JOBS_NAMED = 5
};

struct suspects {
    struct spread spread;
    struct buffer ids;
};

static void add_suspect(struct suspects *suspects, sqlite3_stmt *row)
{
    int64_t start = db_integer(row, 1);
    if (suspects->spread.count <= JOBS_NAMED && db_text(row, 0))
        buffer_add_item(&suspects->ids, ", ", suspects->spread.count < JOBS_NAMED ? db_text(row, 0) : "...");
    spread_add(&suspects->spread, known(start) ? day_of_time(start) : UNDATED, 1);
}

/* Whether its time limit ran out well before the last day of the data, and no export has shown its end. */
static bool is_overdue(const struct examination *examination, sqlite3_stmt *row)
{
    int64_t start = db_integer(row, 1), limit = db_integer(row, 4);
    return known(start) && known(limit) &&
           day_of_time(larger(start + limit, db_integer(row, 2))) + 2 < examination->last_day;
}

static void run(const struct examination *examination)
{
    struct db *db = &examination->store->db;
    struct suspects runaways = {NO_SPREAD, {0}}, overdue = runaways;
    sqlite3_stmt *row =
        db_query(db, sql_unfinished, "iii", examination->cluster, examination->window.since, examination->window.until);
    while (db_next(db, row))
        if (db_integer(row, 3) == 1)
            add_suspect(&runaways, row);
        else if (is_overdue(examination, row))
            add_suspect(&overdue, row);
    if (runaways.spread.count)
        diagnose(
            examination,
            (struct diagnosis){"runaway", false, runaways.spread,
                               "Run 'sacctmgr show runawayjobs' and let it close them; the next 'slurm-analyze "
                               "collect' fetches them again."},
            "%s%s (%s), started %s: still RUNNING more than a day past the time limit, and counted up to the limit",
            counted(examination, runaways.spread.count, "runaway job"), examination->on, buffer_text(&runaways.ids),
            spread_days(examination, runaways.spread));
    if (overdue.spread.count)
        diagnose(examination,
                 (struct diagnosis){"never-ended", false, overdue.spread,
                                    "Run 'slurm-analyze collect', which fetches them again, or import: sacct -a -D -P "
                                    "--noconvert -o ALL -j IDS"},
                 "%s%s (%s), started %s, must have ended, but no export shows the end, so hours are missing",
                 counted(examination, overdue.spread.count, "run"), examination->on, buffer_text(&overdue.ids),
                 spread_days(examination, overdue.spread));
    buffer_release(&runaways.ids);
    buffer_release(&overdue.ids);
}

const struct check check_unfinished = {20, DOCTOR_COMPLETENESS, run};
