#include "store/amend/amend.h"

#include "base/time/datetime.h"
#include "slurm/syntax.h"
#include "store/amend/amend.sql.h"
#include "store/amend/amended_runs.h"
#include "store/derived/rebuild.h"
#include "store/derived/refresh.h"
#include "store/dictionary.h"
#include "store/forget/erased_users.h"

static void reload(struct store *store)
{
    amendments_release(store);
    store->is_amending = true;
}

int64_t amendment_begin(struct store *store, struct window window, const char *reason)
{
    struct arena arena = {0};
    db_run(&store->db, sql_begin, "itsii", clock_now(), store_operator(store),
           without_erased_users(store, slice_of(reason), &arena), window.since, window.until);
    arena_release(&arena);
    return sqlite3_last_insert_rowid(store->db.handle);
}

static void add_term(struct store *store, int64_t number, int64_t clause, const char *role, const char *field,
                     struct slice value, symbol owner, struct window submits)
{
    db_run(&store->db, sql_add_term, "iitttsii", number, clause, role, field, symbol_text(symbol_of(value)),
           symbol_slice(owner), submits.since, submits.until);
    reload(store);
}

void amendment_add_term(struct store *store, int64_t number, int64_t clause, const char *role, const char *field,
                        struct slice value)
{
    add_term(store, number, clause, role, field, value, 0, ALL_HISTORY);
}

bool amendment_add_job(struct store *store, int64_t number, int64_t clause, struct slice text, struct error *error)
{
    struct job_id id;
    if (!parse_whole_job(text, &id, error))
        return false;
    struct arena arena = {0};
    struct window submits = ALL_HISTORY;
    symbol owner = 0, cluster = 0;
    bool is_one_job = true, has_run = false;
    sqlite3_stmt *row = db_query(&store->db, sql_runs_of_job, "iii", known_or(id.leader, id.raw), id.form, id.index);
    for (; db_next(&store->db, row); arena_clear(&arena)) {
        struct run run;
        run_from_row(store, row, &run, &arena);
        struct amendable_run seen = amendable_of(&run.record);
        if (!amendment_keeps(store, number, &seen))
            continue;
        is_one_job &= !has_run || (owner == seen.names[BY_USER] && cluster == seen.names[BY_CLUSTER]);
        has_run = true;
        owner = seen.names[BY_USER];
        cluster = seen.names[BY_CLUSTER];
        int64_t submit = known_or(seen.submit, seen.start);
        if (known(submit))
            submits = (struct window){smaller_known(submits.since, submit), larger(submits.until, submit + 1)};
    }
    arena_release(&arena);
    /* A job that has not arrived yet is one that exists by now, or soon. */
    add_term(store, number, clause, "job", symbol_text(cluster), text, owner,
             has_run ? submits : (struct window){0, clock_now() + 30 * DAY});
    return is_one_job || fail(error,
                              "the id %.*s stands for jobs of several users or clusters; choose one with --user, "
                              "--cluster or a period",
                              SLICE(text));
}

bool amendment_undo(struct store *store, int64_t number, const char *reason, struct error *error)
{
    struct arena arena = {0};
    int64_t is_undone = db_run(&store->db, sql_is_undone, "i", number);
    if (is_undone)
        return fail(error,
                    known(is_undone) ? "amendment %" PRId64 " is undone already"
                                     : "there is no amendment %" PRId64 "; 'slurm-analyze amend' lists them",
                    number);
    db_run(&store->db, sql_undo, "itsi", clock_now(), store_operator(store),
           without_erased_users(store, slice_of(reason), &arena), number);
    arena_release(&arena);
    reload(store);
    return true;
}

struct run_id_list {
    ARRAY(int64_t) of;
};

/* Whether the amendments would treat the run otherwise if it had started at `time`. */
static bool differs_from(struct store *store, struct amendable_run run, int64_t time, struct slice applied)
{
    struct buffer otherwise = {0};
    run.start = time;
    amendments_apply(store, &run, &otherwise);
    bool differs = !slice_equal(buffer_slice(&otherwise), applied);
    buffer_release(&otherwise);
    return differs;
}

/* Reads only a few columns of each run, since most are as they should be. */
static struct run_id_list find_outdated_runs(struct store *store, int64_t window_start, struct amend_counts *counts)
{
    struct run_id_list ids = {0};
    struct buffer applied = {0};
    runs_flush(store);
    for (sqlite3_stmt *row = db_query(&store->db, sql_all_runs, ""); db_next(&store->db, row);) {
        struct amendable_run exported = {
            .id = {db_integer(row, 10), db_integer(row, 11), db_integer(row, 12), db_integer(row, 13), {0}},
            .job_name = db_bytes(row, 14),
            .submit = db_integer(row, 15),
            .start = db_integer(row, 16),
            .has_only_steps = db_integer(row, 18)};
        for (int i = 0; i < DIMENSION_COUNT; i++)
            exported.names[i] = name_of_id(store, sqlite3_column_int64(row, i));
        struct amendable_run amended = exported;
        amended.id_of_run = exported.id_of_run = db_integer(row, 9);
        bool is_amended = amendments_apply(store, &amended, &applied);
        if (!slice_equal(buffer_slice(&applied), db_bytes(row, 19)) ||
            (is_amended &&
             name_of_id(store, db_integer(row, 20)) != cluster_renamed(store, exported.names[BY_CLUSTER])))
            *ARRAY_PUSH(ids.of) = db_integer(row, 9);
        counts->crossing += exported.start < window_start && db_integer(row, 17) > window_start &&
                            differs_from(store, exported, window_start, buffer_slice(&applied));
    }
    buffer_release(&applied);
    return ids;
}

static void note_months(struct store *store, int64_t number, const struct run *run)
{
    if (known(number) && run->figures.held)
        db_run(&store->db, sql_note_month, "itii", number, symbol_text(run->record.account), run->figures.from,
               run->figures.until);
}

static void amend_run(struct store *store, int64_t id, int64_t number, struct merger merger,
                      struct amend_counts *counts)
{
    struct run old, run;
    struct run_list others = {0};
    if (!run_load(store, id, &old, merger.arena))
        return;
    run = old;
    run.record = run_as_exported(store, &old);
    int64_t duplicates = 0;
    if (cluster_renamed(store, run.record.cluster) != old.record.cluster && !run.record.orphans) {
        runs_flush(store);
        runs_near_exported(store, &run.record, true, &others, merger.arena);
        if (others.of.count)
            run_load_steps(store, &run, merger.arena);
        duplicates = run_absorb_duplicates(store, &run, &others, merger);
        free(others.of.items);
    }
    run_save_amended(store, &run, &old, duplicates);
    counts->duplicates += duplicates;
    counts->moved += run.record.cluster != old.record.cluster;
    for (enum dimension i = 0; i < AMENDABLE_COUNT; i++)
        if (run_dimension(&run, i) != run_dimension(&old, i)) {
            counts->runs += run.status < RUN_SUPERSEDED;
            note_months(store, number, &old);
            note_months(store, number, &run);
            break;
        }
}

struct amend_counts amend_runs_after(struct store *store, int64_t number)
{
    struct amend_counts counts = {0};
    struct arena arena = {0};
    struct merger merger = {allocate(1, sizeof *merger.scratch), &arena};
    struct run_id_list ids = find_outdated_runs(store, db_run(&store->db, sql_window_start, "i", number), &counts);
    for (size_t i = 0; i < ids.of.count; i++, arena_clear(&arena)) {
        if (i % 65536 == 65535)
            show_progress("%zu of %zu runs", i, ids.of.count);
        amend_run(store, ids.of.items[i], number, merger, &counts);
    }
    hide_progress();
    refresh_derived(store);
    /* A cluster's release of Slurm, its telemetry and its blind groups all bear on the figures. */
    if (counts.moved || known(db_run(&store->db, sql_sets_cluster, "i", number))) {
        db_script(&store->db, sql_list_moves);
        rebuild(store);
    }
    free(ids.of.items);
    free(merger.scratch);
    arena_release(&arena);
    return counts;
}

void amend_all_runs(struct store *store)
{
    if (has_amendments(store))
        amend_runs_after(store, UNKNOWN);
}
