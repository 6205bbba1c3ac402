#include "collect/collect.h"

#include "collect/collect.sql.h"
#include "collect/sacct_probe.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

enum {
    IDS_AT_A_TIME = 500,
    FIRST_DAYS = 30
};

/* Covers records that reach slurmdbd late, and a sacct that reads -S and -E in another zone. */
#define OVERLAP DAY

struct job_fetch {
    struct collection *collection;
    struct db *db;
    const char *cluster_option; /* " -M CLUSTER", or empty */
    const char *command;        /* without --cluster, the sacct command, which is the marker's key; else empty */
    int64_t now, reached;
    enum visibility visibility;
    bool cluster_is_unlisted;
    struct sacct_probe probe;
    struct arena arena;
};

struct label label_for_slurm(int64_t time, const struct zone *zone)
{
    struct label label;
    struct tm parts;
    time_t wall_clock = time + zone_offset(zone, time);
    strftime(label.text, sizeof label.text, "%FT%T", gmtime_r(&wall_clock, &parts));
    return label;
}

bool collect_output(struct importer *importer, const char *name, FILE *output, struct error *error)
{
    int descriptor = lseek(fileno(output), 0, SEEK_SET) == 0 ? dup(fileno(output)) : -1;
    if (descriptor < 0)
        return fail(error, "cannot read the output of %s: %s", name, strerror(errno));
    bool imported = import_descriptor(importer, name, descriptor, error);
    /* The caller explains a refusal itself. */
    importer->failed_files = 0;
    return imported;
}

static bool others_may_be_hidden(const struct job_fetch *state)
{
    return !state->probe.has_others_jobs && (state->visibility == VISIBILITY_DOUBTFUL ||
                                             (state->visibility == VISIBILITY_UNKNOWN && state->probe.has_own_jobs));
}

static bool hidden_by_private_data(const struct job_fetch *state, struct error *error)
{
    const char *login = state->collection->slurm->login;
    return fail(error,
                "%s other users' jobs from %s, and the history would lack them; run collect as root or SlurmUser, or "
                "give that user the right: sacctmgr modify user %s set AdminLevel=Operator",
                state->visibility == SEES_OWN_JOBS ? "PrivateData hides"
                                                   : "sacct shows nobody else, so PrivateData seems to hide",
                login ? login : "this user", login ? login : "NAME");
}

static bool cluster_seems_unknown(const struct job_fetch *state)
{
    return state->cluster_is_unlisted && !state->probe.has_own_jobs && !state->probe.has_others_jobs;
}

/* Slurm takes a name in any letter case, and its jobs show how it spells it. */
static const char *cluster_of(const struct job_fetch *state)
{
    const char *given = state->collection->cluster;
    symbol shown = state->probe.cluster;
    return shown && (*state->command || slice_is(symbol_slice(shown), given)) ? symbol_text(shown) : given;
}

/* Runs inside the transaction of a day's import. */
static bool move_marker(void *context, struct import_file *file, struct error *error)
{
    (void)error;
    struct job_fetch *state = context;
    const char *cluster = cluster_of(state) ? cluster_of(state) : "";
    int64_t since = state->collection->window.since;
    if (!file || others_may_be_hidden(state) || cluster_seems_unknown(state))
        return true;
    db_run(state->db, sql_name_cluster, "tt", cluster, state->command);
    db_run(state->db, sql_add_period, "ttiii", cluster, state->command, since, state->reached, clock_now());
    db_run(state->db, sql_drop_merged_periods, "ttiii", cluster, state->command, since, state->reached, clock_now());
    return true;
}

/* sacct ends before the import begins, so that a slow one keeps nobody from the database. */
static bool fetch(struct job_fetch *state, const char *selection, const char *shown_selection, struct error *error)
{
    struct collection *collection = state->collection;
    struct process process;
    char *arguments = format_text("-a -D -P --noconvert --delimiter=\x1f -o %s%s %s", collection->slurm->columns,
                                  state->cluster_option, selection);
    bool fetched = slurm_run(collection->slurm, "sacct", arguments, &process, error);
    const char *name =
        arena_format(&state->arena, "%s%s %s", collection->slurm->command, state->cluster_option, shown_selection);
    if (fetched) {
        sacct_probe_output(&state->probe, process.output, collection->slurm->login);
        collection->importer->options.cluster = cluster_of(state);
        fetched = collect_output(collection->importer, name, process.output, error);
    } else if (process.exit_status == EXIT_NOT_FOUND) {
        fail(error, "%s; say how to reach sacct with --sacct, or use 'slurm-analyze import'", error->message);
    } else {
        fail(error, "%s: %s", name, error->message);
    }
    process_release(&process);
    free(arguments);
    return fetched;
}

static bool fetch_days(struct job_fetch *state, struct error *error)
{
    struct collection *collection = state->collection;
    struct importer *importer = collection->importer;
    bool fetched = true;
    importer->before_commit = move_marker;
    importer->context = state;
    for (int64_t since = collection->window.since; fetched && since < collection->window.until;
         since = state->reached) {
        state->reached = smaller(day_start(day_of_time(since) + 1), collection->window.until);
        const char *window = arena_format(&state->arena, "-S %s -E %s", label_for_slurm(since, importer->zone).text,
                                          label_for_slurm(state->reached, importer->zone).text);
        if (!collection->is_quiet)
            show_progress("%s, %" PRId64 " days to go", label_of_day(day_of_time(since)).text,
                          (collection->window.until - since) / DAY);
        fetched = fetch(state, window, window, error);
    }
    hide_progress();
    importer->before_commit = NULL;
    return fetched;
}

struct wanted_job {
    int64_t id, since;
};

static bool fetch_jobs(struct job_fetch *state, const struct wanted_job *jobs, size_t count, struct error *error)
{
    struct buffer selection = {0};
    int64_t since = larger(jobs[0].since - OVERLAP, EARLIEST_TIME);
    /* Without -S, an id that recurs under scrontab would bring its whole history each night. */
    buffer_format(&selection, "-S %s -j", label_for_slurm(since, state->collection->importer->zone).text);
    for (size_t i = 0; i < count; i++)
        buffer_format(&selection, "%c%" PRId64, i ? ',' : ' ', jobs[i].id);
    return fetch(state, buffer_finish(&selection, &state->arena),
                 arena_format(&state->arena, "-j %" PRId64 "%s", jobs[0].id, count > 1 ? ",..." : ""), error);
}

/* Fetches again the runs that are unfinished or may lack steps. `collected_from` is the time before which nothing had
 * been collected, or UNKNOWN. */
static bool fetch_incomplete(struct job_fetch *state, int64_t collected_from, struct error *error)
{
    ARRAY(struct wanted_job) jobs = {0};
    bool reaches_now = state->collection->window.until == state->now, fetched = true;
    sqlite3_stmt *row =
        db_query(state->db, sql_incomplete, "tiiii", cluster_of(state), reaches_now ? state->now - MINUTE : INT64_MAX,
                 collected_from, known(collected_from) ? day_of_time(collected_from) : UNKNOWN, (int64_t)RANK_RUNNING);
    while (db_next(state->db, row))
        *ARRAY_PUSH(jobs) = (struct wanted_job){db_integer(row, 0), db_integer(row, 1)};
    for (size_t at = 0; fetched && at < jobs.count; at += IDS_AT_A_TIME)
        fetched = fetch_jobs(state, jobs.items + at, (size_t)smaller((int64_t)(jobs.count - at), IDS_AT_A_TIME), error);
    free(jobs.items);
    return fetched;
}

/* The end of the last collection. An unknown command may be a known cluster's sacct, so it gets the earliest marker. */
static int64_t find_marker(const struct job_fetch *state)
{
    int64_t marker = db_run(state->db, sql_marker, "tt", state->collection->cluster, state->command);
    return known(marker) || !*state->command ? marker : db_run(state->db, sql_earliest_marker, "");
}

static void choose_window(struct job_fetch *state)
{
    struct window *window = &state->collection->window;
    int64_t marker = find_marker(state);
    int64_t resumed = known(marker) ? smaller(marker, state->now) - OVERLAP : UNKNOWN;
    /* A later --since alone must not jump over days that are still to be caught up on. */
    if (known(window->since) && !known(window->until) && known(marker) && marker < window->since)
        window->since = resumed;
    window->until = smaller_known(window->until, state->now);
    if (known(window->since) || known(marker)) {
        window->since = known_or(window->since, resumed);
        return;
    }
    int64_t imported = db_run(state->db, sql_latest_import, "");
    window->since = day_start(day_of_time(smaller_known(imported, window->until - (FIRST_DAYS - 1) * DAY)) - 1);
    if (!state->collection->is_quiet)
        say("This first collection begins on %s; for more history, add --since 2y.",
            label_of_moment(window->since).text);
}

static bool collect(struct job_fetch *state, struct error *error)
{
    struct collection *collection = state->collection;
    if (state->visibility == SEES_OWN_JOBS)
        return hidden_by_private_data(state, error);
    for (sqlite3_stmt *row = db_query(state->db, sql_own_cluster, "t", state->command);
         *state->command && db_next(state->db, row);)
        collection->cluster = symbol_text(symbol_of(db_bytes(row, 0)));
    choose_window(state);
    int64_t since = collection->window.since;
    bool continues = known(db_run(state->db, sql_is_collected, "tti", collection->cluster, state->command, since));
    if (!fetch_days(state, error))
        return false;
    if (cluster_seems_unknown(state))
        return fail(error, "Slurm has no cluster '%s'; 'sacctmgr show cluster' lists the ones that it has",
                    collection->cluster);
    if (others_may_be_hidden(state))
        return hidden_by_private_data(state, error);
    collection->cluster = cluster_of(state);
    return fetch_incomplete(state, continues ? UNKNOWN : since, error);
}

bool collect_jobs(struct collection *collection, struct error *error)
{
    struct slurm *slurm = collection->slurm;
    struct job_fetch state = {collection, &collection->importer->store->db,
                              .command = collection->cluster ? "" : slurm->identity, .now = clock_now(),
                              .visibility = slurm_visibility(slurm)};
    state.cluster_option = collection->cluster ? arena_format(&state.arena, " -M %s", collection->cluster) : "";
    state.cluster_is_unlisted = collection->cluster && slurm_lacks_cluster(slurm, collection->cluster);
    bool collected = collect(&state, error);
    if (state.probe.has_local_times && !collection->is_quiet)
        say("SLURM_TIME_FORMAT did not reach sacct, so its times were read in %s; if it runs in another zone, name "
            "that with --timezone.",
            collection->importer->options.zone_name);
    arena_release(&state.arena);
    return collected;
}
