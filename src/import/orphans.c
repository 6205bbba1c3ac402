#include "import/orphans.h"

#include "import/orphans.sql.h"
#include "store/refresh.h"

struct woken_run {
    int64_t key;
};

void orphanage_init(struct orphanage *orphanage, struct intake *intake, struct reading_lists *scratch)
{
    *orphanage = (struct orphanage){intake, scratch, .woken = MAP_OF(struct woken_run)};
}

static bool find_neighbours(struct orphanage *orphanage, const struct record *record, int64_t time)
{
    runs_flush(orphanage->intake->store);
    return runs_near(orphanage->intake->store, record, known_or(time, INT64_MAX), true, &orphanage->neighbours,
                     &orphanage->arena);
}

/* The id of the latest attempt during which the step began, or 0. */
static int64_t home_of(const struct orphanage *orphanage, const struct step *step)
{
    const struct run *home = NULL;
    for (size_t i = 0; i < orphanage->neighbours.of.count; i++) {
        const struct run *run = &orphanage->neighbours.of.items[i];
        if (row_started(&run->record.row) && step_began_during(step, &run->record) &&
            (!home || record_anchor(&run->record) > record_anchor(&home->record)))
            home = run;
    }
    return home ? home->id : 0;
}

/* Adds the steps to a stored run, or to a new one if its id is 0. */
static void add_steps(struct orphanage *orphanage, struct run *run, struct record *steps)
{
    struct store *store = orphanage->intake->store;
    struct merger merger = {orphanage->scratch, &orphanage->arena};
    struct run old = *run;
    if (run->id)
        run_load_steps(store, run, &orphanage->arena);
    steps->orphans = run->record.orphans;
    record_sort_steps(steps, merger);
    if (!record_add_steps(&run->record, steps->steps, steps->step_count, merger))
        return;
    refresh_save(store, run, old.id ? &old : NULL);
    refresh_mark(store, run->id);
}

/* Moves to their runs the steps that have one, and leaves the others in the record. `from` is where they waited, or 0.
 */
static void place_steps(struct orphanage *orphanage, struct record *record, int64_t from)
{
    struct store *store = orphanage->intake->store;
    size_t count = record->step_count;
    int64_t *homes = arena_take(&orphanage->arena, count * sizeof *homes);
    struct record moving = {.steps = arena_take(&orphanage->arena, count * sizeof *moving.steps)};
    bool has_all_attempts = false;
    for (size_t i = 0; i < count; i++) {
        has_all_attempts = has_all_attempts || find_neighbours(orphanage, record, record->steps[i].row.start);
        homes[i] = home_of(orphanage, &record->steps[i]);
    }
    record->step_count = 0;
    for (size_t first = 0; first < count; first++) {
        int64_t home = homes[first];
        struct run run;
        if (!home)
            record->steps[record->step_count++] = record->steps[first];
        if (home <= 0)
            continue;
        moving.step_count = 0;
        for (size_t i = first; i < count; i++) {
            if (homes[i] != home)
                continue;
            const struct step *step = &record->steps[i];
            moving.steps[moving.step_count++] = *step;
            homes[i] = -1;
            if (from)
                db_run(&store->db, sql_take_back, "iii", from, step->id, step->row.start);
        }
        if (run_load(store, home, &run, &orphanage->arena))
            add_steps(orphanage, &run, &moving);
    }
}

void orphanage_admit(struct orphanage *orphanage, const struct record *steps)
{
    struct record left = *steps;
    arena_clear(&orphanage->arena);
    place_steps(orphanage, &left, 0);
    if (!left.step_count)
        return;
    struct run waiting = {.digest = UNKNOWN, .record = left};
    waiting.record.step_count = 0;
    for (size_t i = 0; i < orphanage->neighbours.of.count; i++)
        if (orphanage->neighbours.of.items[i].record.orphans)
            waiting = orphanage->neighbours.of.items[i];
    add_steps(orphanage, &waiting, &left);
    for (const struct step *step = left.steps; step < left.steps + left.step_count; step++)
        db_run(&orphanage->intake->store->db, sql_set_aside, "iitiii", orphanage->intake->id, step->line,
               arena_format(&orphanage->arena, "%s.%s", label_of_job(&left.id).text, label_of_step(step->id).text),
               waiting.id, step->id, step->row.start);
}

void orphanage_wake(struct orphanage *orphanage, int64_t run_id)
{
    map_put(&orphanage->woken, &run_id);
}

void orphanage_settle(struct orphanage *orphanage)
{
    struct store *store = orphanage->intake->store;
    for (size_t i = 0; i < orphanage->woken.count; i++) {
        struct run waiting;
        arena_clear(&orphanage->arena);
        runs_flush(store);
        if (!run_load(store, ((const struct woken_run *)map_at(&orphanage->woken, i))->key, &waiting,
                      &orphanage->arena))
            continue;
        run_load_steps(store, &waiting, &orphanage->arena);
        /* Steps that named no cluster may be of the one that has been named since. */
        symbol own_cluster = waiting.record.cluster;
        struct error ignored;
        if (!own_cluster && !intake_default_cluster(orphanage->intake, &waiting.record.cluster, &ignored))
            continue;
        place_steps(orphanage, &waiting.record, waiting.id);
        waiting.record.cluster = own_cluster;
        if (waiting.record.step_count)
            run_write(store, &waiting, true);
        else
            run_erase(store, waiting.id);
    }
}

void orphanage_release(struct orphanage *orphanage)
{
    arena_release(&orphanage->arena);
    map_release(&orphanage->woken);
    free(orphanage->neighbours.of.items);
}
