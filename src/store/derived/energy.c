#include "store/derived/energy.h"

#include "base/radix.h"
#include "slurm/nodes/hosts.h"
#include "store/derived/energy.sql.h"
#include "store/derived/refresh.h"
#include "store/derived/sums.h"
#include "store/dictionary.h"

#include <math.h>

/* Memory holds the runs of only so much time. */
#define STRETCH (16 * DAY)

enum {
    CPU_WEIGHT = 5040,     /* so that a run's CPUs divide evenly among a few nodes */
    MOST_ESTIMATES = 2048, /* of one node at a time */
    NO_METER = 0
};

/* A metered run, whose own part of the meters is added up stretch by stretch. */
struct metered_run {
    int64_t key; /* its id */
    struct sum_key sum_key;
    struct {
        int64_t from, until;
    } span;
    int64_t metered, of_others, joules;
    bool has_gpus;
    double joules_of_others;
    int64_t unsure_seconds; /* in which it had company, and the parts cannot be told */
};

/* What a run's reading says about the power of each of its nodes. */
struct power_estimate {
    float seconds;  /* of the run */
    uint32_t until; /* 0 without a reading */
    double watts;
};

/* A run comes to a node, or leaves it. */
struct node_change {
    uint32_t time, node;
    uint32_t run; /* its position among the metered ones, from 1 */
    struct power_estimate power;
    bool is_unsure; /* its CPUs are unknown, or it was suspended at some unknown time */
    int64_t weight; /* below 0 when it leaves */
};

/* The totals so far. A run's part of the joules is its weight times the growth of joules_per_weight. */
struct node_load {
    int64_t weight, since, runs, unsure_runs, unsure_seconds;
    double joules, joules_per_weight;
    ARRAY(struct power_estimate) estimates;
    struct power_estimate best;
};

struct energy_division {
    struct store *store;
    struct arena arena;
    struct hosts hosts;
    struct map runs;
    ARRAY(struct node_change) changes;
    ARRAY(struct node_change) anywhere; /* the same on one imagined node of each cluster, for runs without nodes */
    bool has_run_without_nodes;
    sqlite3_stmt *reach, *occupants;
};

void energy_days_note(struct energy_days *days, const struct run *run)
{
    const struct figures *figures = &run->figures;
    days->has_undated |= figures->held && !known(figures->from);
    for (int64_t day = figures->from / DAY; figures->held && figures->from >= 0 && day <= figures->until / DAY; day++)
        *ARRAY_AT(days->is_changed, (size_t)day) = true;
}

void energy_keep_part(struct store *store, struct energy_days *days, const struct record *record)
{
    struct run run = {0};
    derive_figures(&(struct segment){record, {.version = UNKNOWN, .gpu_mean_ppm = UNKNOWN}, &run.figures}, 1);
    if (!run.figures.held || !known(run.figures.metered_joules) || !known(run.figures.from) || !known(record->id.raw))
        return;
    db_run(&store->db, sql_keep_part, "iiisiiii", record->id.raw, record_anchor(record),
           id_or_null(name_id(store, record->cluster)), record->row.node_list, run.figures.from, run.figures.until,
           run.figures.amounts[AMOUNT_CPUS], run.figures.metered_joules);
    energy_days_note(days, &run);
}

static sqlite3_stmt *with_window(sqlite3_stmt *statement, struct window window)
{
    const int64_t values[] = {day_of_time(window.since), day_of_time(window.until - 1), window.since, window.until};
    for (int i = 0; i < (int)COUNT_OF(values); i++)
        sqlite3_bind_int64(statement, i + 1, values[i]);
    return statement;
}

static uint32_t add_metered_run(struct energy_division *division, sqlite3_stmt *row)
{
    size_t before = division->runs.count;
    struct metered_run *run = map_put(&division->runs, &(int64_t){db_integer(row, 5)});
    if (division->runs.count > before) {
        *run = (struct metered_run){run->key,
                                    {{(uint32_t)sqlite3_column_int64(row, 19)}, (uint32_t)db_integer(row, 10)},
                                    {db_integer(row, 2), db_integer(row, 3)},
                                    db_integer(row, 6),
                                    db_integer(row, 7),
                                    db_integer(row, 8),
                                    db_integer(row, 9) != 0,
                                    .joules_of_others = 0};
        for (int i = BY_ACCOUNT; i < DIMENSION_COUNT; i++)
            run->sum_key.names[i] = (uint32_t)sqlite3_column_int64(row, 10 + i);
    }
    return (uint32_t)map_index_of(&division->runs, run) + 1;
}

static void add_occupant(struct energy_division *division, sqlite3_stmt *row, struct window stretch)
{
    uint32_t cluster = (uint32_t)sqlite3_column_int64(row, 0);
    uint32_t since = (uint32_t)larger(db_integer(row, 2), stretch.since);
    uint32_t until = (uint32_t)smaller(smaller(db_integer(row, 3), stretch.until), UINT32_MAX);
    if (since >= until)
        return;
    struct host_list nodes = hosts_expand(&division->hosts, cluster, db_bytes(row, 1));
    int64_t metered = db_integer(row, 6), cpus = db_integer(row, 4), count = larger((int64_t)nodes.count, 1);
    double seconds = (double)(db_integer(row, 3) - db_integer(row, 2));
    struct node_change change = {.run = known(metered) && known(db_integer(row, 5)) ? add_metered_run(division, row)
                                                                                    : NO_METER,
                                 .is_unsure = !known(cpus) || db_integer(row, 20),
                                 .weight = larger(1, larger(cpus, 1) * CPU_WEIGHT / count)};
    if (known(metered) && metered <= MAX_TOTAL)
        change.power = (struct power_estimate){(float)seconds, until, (double)metered / seconds / (double)count};
    for (int is_leaving = 0; is_leaving < 2; is_leaving++, change.weight = -change.weight) {
        change.time = is_leaving ? until : since;
        for (size_t i = 0; i < nodes.count; i++) {
            change.node = nodes.nodes[i];
            *ARRAY_PUSH(division->changes) = change;
        }
        *ARRAY_PUSH(division->anywhere) = (struct node_change){
            change.time, cluster, nodes.count ? NO_METER : change.run, .is_unsure = true, .weight = change.weight};
    }
    division->has_run_without_nodes |= change.run && !nodes.count;
}

/* Power changes as runs come and go, so the shortest run that is there knows it best. */
static void weigh_estimate(struct node_load *load, struct power_estimate estimate)
{
    if (!load->best.until || estimate.seconds < load->best.seconds ||
        (estimate.seconds <= load->best.seconds && estimate.watts < load->best.watts))
        load->best = estimate;
}

static void advance(struct node_load *load, int64_t time)
{
    if (load->best.until && load->best.until <= load->since) {
        size_t count = load->estimates.count;
        load->best = (struct power_estimate){0};
        load->estimates.count = 0;
        for (size_t i = 0; i < count; i++)
            if (load->estimates.items[i].until > load->since)
                weigh_estimate(load, load->estimates.items[load->estimates.count++] = load->estimates.items[i]);
    }
    if (load->runs > 1) {
        double joules = load->best.watts * (double)(time - load->since);
        load->joules += joules;
        load->joules_per_weight += joules / (double)load->weight;
        load->unsure_seconds += load->unsure_runs ? time - load->since : 0;
    }
    load->since = time;
}

static void sweep(struct energy_division *division, struct node_change *changes, size_t count)
{
    ARRAY(struct node_load) loads = {0};
    radix_sort(changes, count, sizeof *changes);
    for (const struct node_change *change = changes; change < changes + count; change++) {
        struct node_load *load = ARRAY_AT(loads, change->node);
        int64_t sign = change->weight > 0 ? 1 : -1;
        if (change->time > load->since)
            advance(load, change->time);
        load->weight += change->weight;
        load->runs += sign;
        load->unsure_runs += sign * change->is_unsure;
        if (sign > 0 && change->power.until && load->estimates.count < MOST_ESTIMATES)
            weigh_estimate(load, *ARRAY_PUSH(load->estimates) = change->power);
        if (!change->run)
            continue;
        struct metered_run *run = map_at(&division->runs, change->run - 1);
        run->joules_of_others += (double)change->weight * load->joules_per_weight - (double)sign * load->joules;
        run->unsure_seconds -= sign * load->unsure_seconds;
    }
    for (size_t i = 0; i < loads.count; i++)
        free(loads.items[i].estimates.items);
    free(loads.items);
}

static void store_part(struct store *store, const struct metered_run *run)
{
    double part = fmin(fmax(run->joules_of_others / (double)larger(run->metered, 1), 0), 1);
    int64_t of_others = run->unsure_seconds ? UNKNOWN_PART_OF_METER : llround(part * (double)WHOLE_METER);
    if (of_others == run->of_others)
        return;
    /* An unknown part changes the run's status too. */
    if (of_others == UNKNOWN_PART_OF_METER || run->of_others == UNKNOWN_PART_OF_METER || run->metered > MAX_TOTAL) {
        db_run(&store->db, sql_set_part, "iii", ENERGY_PART_BASE - of_others, run->joules, run->key);
        refresh_mark(store, run->key);
        return;
    }
    int64_t joules = own_joules(run->metered, of_others);
    db_run(&store->db, sql_set_part, "iii", ENERGY_PART_BASE - of_others, joules, run->key);
    sums_change_energy(store, &run->sum_key, run->has_gpus, (struct window){run->span.from, run->span.until},
                       run->joules, joules);
}

/* The runs that begin before `whole` keep their parts, since nothing has changed while they ran. */
static void divide_stretch(struct energy_division *division, struct window whole, struct window stretch)
{
    struct db *db = &division->store->db;
    division->changes.count = division->anywhere.count = 0;
    division->has_run_without_nodes = false;
    for (sqlite3_stmt *row = with_window(division->occupants, stretch); db_next(db, row);)
        add_occupant(division, row, stretch);
    sweep(division, division->changes.items, division->changes.count);
    sweep(division, division->anywhere.items, division->has_run_without_nodes ? division->anywhere.count : 0);
    struct map all = division->runs;
    division->runs = MAP_OF(struct metered_run);
    for (size_t i = 0; i < all.count; i++) {
        const struct metered_run *run = map_at(&all, i);
        if (run->span.until > stretch.until)
            *(struct metered_run *)map_put(&division->runs, &run->key) = *run;
        else if (run->span.from >= whole.since)
            store_part(division->store, run);
    }
    map_release(&all);
}

/* Widens the changed time to all of each metered run that reaches into it. */
static void divide_time(struct energy_division *division, struct window changed)
{
    struct db *db = &division->store->db;
    struct window whole = changed;
    const int64_t edges[] = {changed.since, changed.until - 1};
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        for (sqlite3_stmt *row = with_window(division->reach, (struct window){edges[i], edges[i] + 1});
             db_next(db, row);)
            whole = (struct window){smaller_known(whole.since, db_integer(row, 0)),
                                    larger(whole.until, db_integer(row, 1))};
    for (int64_t since = whole.since; since < whole.until; since += STRETCH)
        divide_stretch(division, whole, (struct window){since, smaller(since + STRETCH, whole.until)});
    map_clear(&division->runs);
}

void energy_divide(struct store *store, struct energy_days *days)
{
    struct db *db = &store->db;
    if ((days->is_changed.count || days->has_undated) && known(db_run(db, sql_has_meters, ""))) {
        struct energy_division division = {store, .runs = MAP_OF(struct metered_run)};
        const char *from = from_runs_of_days(store);
        division.hosts = hosts_in(&division.arena);
        division.reach = db_prepare(db, arena_format(&division.arena, "%s %s %s", sql_reach, from, sql_metered_then));
        division.occupants =
            db_prepare(db, arena_format(&division.arena, "%s %s %s", sql_occupants, from, sql_held_then));
        for (size_t first = 0, end = 0; first < days->is_changed.count; first = end + 1) {
            for (end = first; end < days->is_changed.count && days->is_changed.items[end];)
                end++;
            if (end > first)
                divide_time(&division, (struct window){(int64_t)first * DAY, (int64_t)end * DAY});
        }
        refresh_mark_rows(store, db_query(db, sql_judge_undated, "ii", UNKNOWN_PART_OF_METER, ENERGY_PART_BASE));
        sqlite3_finalize(division.reach);
        sqlite3_finalize(division.occupants);
        hosts_release(&division.hosts);
        map_release(&division.runs);
        arena_release(&division.arena);
        free(division.changes.items);
        free(division.anywhere.items);
    }
    days->is_changed.count = days->has_undated = 0;
}
