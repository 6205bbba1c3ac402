/* `waits`: for each group, the percentiles of the waits of the runs that started in it. */
#include "base/radix.h"
#include "report/relations/relation.h"
#include "report/relations/waits.sql.h"

#include <math.h>

static const double percentiles[] = {50, 90, 99, 100};

struct wait {
    uint32_t seconds;
    uint32_t group : 31;
    uint32_t counts_once : 1;
};

struct wait_tally {
    int64_t jobs, waits, seconds, backfilled, with_scheduler, from_submit;
    int64_t seen; /* how many of its waits see_next_wait has had */
    double at_percentiles[COUNT_OF(percentiles)];
};

struct waits {
    struct groups *groups;
    ARRAY(struct wait) all;
    ARRAY(struct wait_tally) tallies;
    struct wait_tally total;
    int64_t seconds, flags; /* of the run that is being added */
    bool lacks_eligible;
};

static void count_run(struct wait_tally *tally, const struct waits *waits)
{
    tally->jobs++;
    tally->waits += known(waits->seconds);
    tally->from_submit += known(waits->seconds) && waits->lacks_eligible;
    tally->seconds += known_or(waits->seconds, 0);
    tally->backfilled += (waits->flags & ROW_BACKFILLED) != 0;
    tally->with_scheduler += (waits->flags & (ROW_BACKFILLED | ROW_NOT_BACKFILLED)) != 0;
}

static void add_to_group(void *context, const struct group_share *share)
{
    struct waits *waits = context;
    count_run(ARRAY_AT(waits->tallies, share->group), waits);
    if (share->is_first)
        count_run(&waits->total, waits);
    if (known(waits->seconds))
        *ARRAY_PUSH(waits->all) =
            (struct wait){(uint32_t)waits->seconds, (uint32_t)share->group & INT32_MAX, share->is_first};
}

static void add_run(void *context, const struct scanned_run *run)
{
    struct waits *waits = context;
    if (sqlite3_column_int(run->row, 2))
        return;
    int64_t seconds = db_integer(run->row, 0);
    waits->seconds = known(seconds) ? larger(0, seconds) : UNKNOWN;
    waits->flags = sqlite3_column_int64(run->row, 1);
    waits->lacks_eligible = sqlite3_column_int(run->row, 3);
    groups_walk(waits->groups, run->key.names, (struct window){run->figures.from, run->figures.from}, add_to_group,
                waits);
}

/* Takes the waits from the shortest up. A percentile that falls between two waits is interpolated. */
static void see_next_wait(struct wait_tally *tally, uint32_t seconds)
{
    for (size_t i = 0; i < COUNT_OF(percentiles); i++) {
        double distance = fabs((double)(tally->waits - 1) * percentiles[i] / 100 - (double)tally->seen);
        if (distance < 1)
            tally->at_percentiles[i] += seconds * (1 - distance);
    }
    tally->seen++;
}

static void add_row(struct relation *relation, size_t group, const struct wait_tally *tally)
{
    struct value values[6 + COUNT_OF(percentiles)] = {integer_value(tally->jobs), integer_value(tally->waits),
                                                      integer_value(tally->seconds), integer_value(tally->backfilled),
                                                      integer_value(tally->with_scheduler)};
    for (size_t i = 0; i < COUNT_OF(percentiles) && tally->waits; i++)
        values[5 + i] = real_value(tally->at_percentiles[i]);
    values[5 + COUNT_OF(percentiles)] = integer_value(tally->from_submit);
    if (tally->jobs)
        relation_add(relation, group, values);
}

static void load(struct relation *relation, const struct scope *scope)
{
    struct waits waits = {.groups = scope->groups};
    scope_scan(scope, (struct scan){.extra = sql_columns, .visit = add_run, .context = &waits});
    radix_sort(waits.all.items, waits.all.count, sizeof *waits.all.items);
    for (size_t i = 0; i < waits.all.count; i++) {
        const struct wait *wait = &waits.all.items[i];
        see_next_wait(&waits.tallies.items[wait->group], wait->seconds);
        if (wait->counts_once)
            see_next_wait(&waits.total, wait->seconds);
    }
    for (size_t group = 0; group < waits.tallies.count; group++)
        add_row(relation, group, &waits.tallies.items[group]);
    add_row(relation, ALL_GROUPS, &waits.total);
    free(waits.all.items);
    free(waits.tallies.items);
}

const struct relation_kind waits_relation = {
    "waits", "jobs, known_waits, seconds, backfilled, known_schedulers, median, p90, p99, longest, from_submit",
    .reads_runs = true, .has_totals = true, .load = load};
