#include "store/derived/energy.h"

#include "base/radix.h"
#include "slurm/hosts.h"
#include "store/derived/energy.sql.h"
#include "store/derived/refresh.h"
#include "store/derived/sums.h"

#include <math.h>

/* Memory holds the runs of only so much time. */
#define STRETCH (16 * DAY)

enum {
    CPU_WEIGHT = 5040, /* so that a run's CPUs divide evenly among a few nodes */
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
    bool has_gpus, has_nodes;
    double own_seconds; /* the mean over its nodes */
};

/* A run comes to a node, or leaves it. */
struct node_change {
    uint32_t time, node;
    uint32_t run;     /* its position among the metered ones, from 1 */
    float node_count; /* of the run */
    int64_t weight;   /* below 0 when it leaves */
};

struct node_load {
    int64_t weight, since;
    double seconds_per_weight; /* so far; a run's part is its weight times the growth of this */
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

static sqlite3_stmt *with_window(sqlite3_stmt *statement, struct window window)
{
    const int64_t values[] = {day_of_time(window.since), day_of_time(window.until - 1), window.since, window.until};
    for (int i = 0; i < (int)COUNT_OF(values); i++)
        sqlite3_bind_int64(statement, i + 1, values[i]);
    return statement;
}

static uint32_t add_metered_run(struct energy_division *division, sqlite3_stmt *row, bool has_nodes)
{
    size_t before = division->runs.count;
    struct metered_run *run = map_put(&division->runs, &(int64_t){db_integer(row, 5)});
    if (division->runs.count > before) {
        *run = (struct metered_run){run->key,
                                    {{(uint32_t)sqlite3_column_int64(row, 0)}, (uint32_t)db_integer(row, 10)},
                                    {db_integer(row, 2), db_integer(row, 3)},
                                    db_integer(row, 6),
                                    db_integer(row, 7),
                                    db_integer(row, 8),
                                    db_integer(row, 9) != 0,
                                    .has_nodes = has_nodes};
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
    uint32_t run = known(db_integer(row, 6)) ? add_metered_run(division, row, nodes.count) : NO_METER;
    int64_t weight = larger(1, larger(db_integer(row, 4), 1) * CPU_WEIGHT / larger((int64_t)nodes.count, 1));
    for (size_t i = 0; i < nodes.count; i++) {
        *ARRAY_PUSH(division->changes) = (struct node_change){since, nodes.nodes[i], run, (float)nodes.count, weight};
        *ARRAY_PUSH(division->changes) = (struct node_change){until, nodes.nodes[i], run, (float)nodes.count, -weight};
    }
    division->has_run_without_nodes |= run && !nodes.count;
    *ARRAY_PUSH(division->anywhere) = (struct node_change){since, cluster, nodes.count ? NO_METER : run, 1, 1};
    *ARRAY_PUSH(division->anywhere) = (struct node_change){until, cluster, nodes.count ? NO_METER : run, 1, -1};
}

static void sweep(struct energy_division *division, struct node_change *changes, size_t count)
{
    ARRAY(struct node_load) loads = {0};
    radix_sort(changes, count, sizeof *changes);
    for (const struct node_change *change = changes; change < changes + count; change++) {
        struct node_load *load = ARRAY_AT(loads, change->node);
        if (load->weight)
            load->seconds_per_weight += (double)(change->time - load->since) / (double)load->weight;
        load->since = change->time;
        load->weight += change->weight;
        if (change->run)
            ((struct metered_run *)map_at(&division->runs, change->run - 1))->own_seconds -=
                (double)change->weight * load->seconds_per_weight / change->node_count;
        /* Small numbers keep the differences exact. */
        if (!load->weight)
            load->seconds_per_weight = 0;
    }
    free(loads.items);
}

static void store_part(struct store *store, const struct metered_run *run)
{
    double own = run->own_seconds / (double)(run->span.until - run->span.from);
    int64_t of_others = llround((1 - own) * (double)WHOLE_METER);
    of_others = of_others > 0 && !run->has_nodes ? UNKNOWN_PART_OF_METER : larger(0, smaller(of_others, WHOLE_METER));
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
        if (days->has_undated)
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
