#include "collect/collect.h"

#include "collect/collect.sql.h"
#include "collect/sacct_probe.h"

#include <errno.h>
#include <unistd.h>

enum {
    IDS_AT_A_TIME = 500,
    FIRST_DAYS = 30
};

/* Covers records that reach slurmdbd late, and a sacct that reads -S and -E in another zone. */
#define OVERLAP DAY

struct progress {
    struct collection *collection;
    struct db *db;
    const char *naming;  /* " -M CLUSTER", or empty */
    const char *command; /* what the table of markers knows a cluster by that --cluster did not name; else empty */
    int64_t now, reached;
    enum visibility visibility;
    bool cluster_is_unlisted;
    struct sacct_probe probe;
    struct arena arena;
};

struct label label_for_slurm(int64_t time, const struct zone *zone)
{
    struct label label;
    int64_t local = time + zone_offset(zone, time), second = local % DAY;
    snprintf(label.text, sizeof label.text,
             "%.10s"
             "T%02d:%02d:%02d",
             label_of_day(local / DAY).text, (int)(second / HOUR), (int)(second % HOUR / MINUTE),
             (int)(second % MINUTE));
    return label;
}

bool collect_output(struct importer *importer, const char *name, FILE *output, struct error *error)
{
    int descriptor = dup(fileno(output));
    if (descriptor < 0 || lseek(descriptor, 0, SEEK_SET) != 0)
        die(STATUS_FAILED, "cannot read the output of %s: %s", name, strerror(errno));
    bool imported = import_descriptor(importer, name, descriptor, error);
    /* The caller explains a refusal itself. */
    importer->failed_files = 0;
    return imported;
}

static bool others_may_be_hidden(const struct progress *progress)
{
    return !progress->probe.has_others_jobs &&
           (progress->visibility == VISIBILITY_DOUBTFUL ||
            (progress->visibility == VISIBILITY_UNKNOWN && progress->probe.has_own_jobs));
}

static bool hidden_by_private_data(const struct progress *progress, struct error *error)
{
    const char *login = progress->collection->slurm->login;
    return fail(error,
                "%s other users' jobs from %s, and the history would lack them; run collect as root or SlurmUser, or "
                "give that user the right: sacctmgr modify user %s set AdminLevel=Operator",
                progress->visibility == SEES_OWN_JOBS ? "PrivateData hides"
                                                      : "sacct shows nobody else, so PrivateData seems to hide",
                login ? login : "this user", login ? login : "NAME");
}

static bool cluster_seems_unknown(const struct progress *progress)
{
    return progress->cluster_is_unlisted && !progress->probe.has_own_jobs && !progress->probe.has_others_jobs;
}

/* Slurm takes a name in any letter case, and its jobs show how it spells it. */
static const char *cluster_of(const struct progress *progress)
{
    const char *given = progress->collection->cluster;
    symbol shown = progress->probe.cluster;
    return shown && (*progress->command || slice_is(symbol_slice(shown), given)) ? symbol_text(shown) : given;
}

/* Runs inside the transaction of a day's import. */
static bool move_marker(void *context, struct import_file *file, struct error *error)
{
    (void)error;
    struct progress *progress = context;
    const char *cluster = cluster_of(progress) ? cluster_of(progress) : "";
    int64_t since = progress->collection->window.since;
    if (!file || others_may_be_hidden(progress) || cluster_seems_unknown(progress))
        return true;
    db_run(progress->db, sql_name_cluster, "tt", cluster, progress->command);
    db_run(progress->db, sql_add_stretch, "ttiii", cluster, progress->command, since, progress->reached, clock_now());
    db_run(progress->db, sql_drop_touched_stretches, "ttiii", cluster, progress->command, since, progress->reached,
           clock_now());
    return true;
}

/* sacct ends before the import begins, so that a slow one keeps nobody from the database. */
static bool fetch(struct progress *progress, const char *selection, const char *shown_selection, struct error *error)
{
    struct collection *collection = progress->collection;
    struct process process;
    char *arguments = format_text("-a -D -P --noconvert --delimiter=\x1f -o %s%s %s", collection->slurm->columns,
                                  progress->naming, selection);
    bool fetched = slurm_run(collection->slurm, "sacct", arguments, &process, error);
    const char *name =
        arena_format(&progress->arena, "%s%s %s", collection->slurm->command, progress->naming, shown_selection);
    if (fetched) {
        sacct_probe_output(&progress->probe, process.output, collection->slurm->login);
        collection->importer->options.cluster = cluster_of(progress);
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

static bool fetch_days(struct progress *progress, struct error *error)
{
    struct collection *collection = progress->collection;
    struct importer *importer = collection->importer;
    bool fetched = true;
    importer->before_commit = move_marker;
    importer->context = progress;
    for (int64_t since = collection->window.since; fetched && since < collection->window.until;
         since = progress->reached) {
        progress->reached = smaller(day_start(day_of_time(since) + 1), collection->window.until);
        const char *window = arena_format(&progress->arena, "-S %s -E %s", label_for_slurm(since, importer->zone).text,
                                          label_for_slurm(progress->reached, importer->zone).text);
        if (!collection->is_quiet)
            show_progress("%s, %" PRId64 " days to go", label_of_day(day_of_time(since)).text,
                          (collection->window.until - since) / DAY);
        fetched = fetch(progress, window, window, error);
    }
    hide_progress();
    importer->before_commit = NULL;
    return fetched;
}

struct wanted_job {
    int64_t id, since;
};

static bool fetch_jobs(struct progress *progress, const struct wanted_job *jobs, size_t count, struct error *error)
{
    struct buffer selection = {0};
    /* Without -S, an id that recurs under scrontab would bring its whole history each night. */
    buffer_format(
        &selection, "-S %s -j",
        label_for_slurm(larger(jobs[0].since - OVERLAP, EARLIEST_TIME), progress->collection->importer->zone).text);
    for (size_t i = 0; i < count; i++)
        buffer_format(&selection, "%c%" PRId64, i ? ',' : ' ', jobs[i].id);
    bool fetched =
        fetch(progress, buffer_text(&selection),
              arena_format(&progress->arena, "-j %" PRId64 "%s", jobs[0].id, count > 1 ? ",..." : ""), error);
    buffer_release(&selection);
    return fetched;
}

/* `opening` is the time before which nothing had been collected, or UNKNOWN. */
static bool fetch_incomplete(struct progress *progress, int64_t opening, struct error *error)
{
    ARRAY(struct wanted_job) jobs = {0};
    bool reaches_now = progress->collection->window.until == progress->now, fetched = true;
    sqlite3_stmt *row = db_query(progress->db, sql_incomplete, "tiiii", cluster_of(progress),
                                 reaches_now ? progress->now - MINUTE : INT64_MAX, opening,
                                 known(opening) ? day_of_time(opening) : UNKNOWN, (int64_t)RANK_RUNNING);
    while (db_next(progress->db, row))
        *ARRAY_PUSH(jobs) = (struct wanted_job){db_integer(row, 0), db_integer(row, 1)};
    for (size_t at = 0; fetched && at < jobs.count; at += IDS_AT_A_TIME)
        fetched =
            fetch_jobs(progress, jobs.items + at, (size_t)smaller((int64_t)(jobs.count - at), IDS_AT_A_TIME), error);
    free(jobs.items);
    return fetched;
}

/* Where to go on from. A command that is new here may be a known cluster's sacct in a new place. */
static int64_t find_marker(const struct progress *progress)
{
    int64_t marker = db_run(progress->db, sql_marker, "tt", progress->collection->cluster, progress->command);
    return known(marker) || !*progress->command ? marker : db_run(progress->db, sql_earliest_marker, "");
}

static void choose_window(struct progress *progress)
{
    struct window *window = &progress->collection->window;
    int64_t marker = find_marker(progress);
    int64_t resumed = known(marker) ? smaller(marker, progress->now) - OVERLAP : UNKNOWN;
    /* A later --since alone must not jump over days that are still to be caught up on. */
    if (known(window->since) && !known(window->until) && known(marker) && marker < window->since)
        window->since = resumed;
    window->until = smaller_known(window->until, progress->now);
    if (known(window->since) || known(marker)) {
        window->since = known_or(window->since, resumed);
        return;
    }
    int64_t imported = db_run(progress->db, sql_latest_import, "");
    window->since = day_start(day_of_time(smaller_known(imported, window->until - (FIRST_DAYS - 1) * DAY)) - 1);
    if (!progress->collection->is_quiet)
        say("This first collection begins on %s; for more history, add --since 2y.",
            label_of_moment(window->since).text);
}

static bool collect(struct progress *progress, struct error *error)
{
    struct collection *collection = progress->collection;
    if (progress->visibility == SEES_OWN_JOBS)
        return hidden_by_private_data(progress, error);
    for (sqlite3_stmt *row = db_query(progress->db, sql_own_cluster, "t", progress->command);
         *progress->command && db_next(progress->db, row);)
        collection->cluster = symbol_text(symbol_of(db_bytes(row, 0)));
    choose_window(progress);
    int64_t since = collection->window.since;
    bool continues =
        known(db_run(progress->db, sql_is_collected, "tti", collection->cluster, progress->command, since));
    if (!fetch_days(progress, error))
        return false;
    if (cluster_seems_unknown(progress))
        return fail(error, "Slurm has no cluster '%s'; 'sacctmgr show cluster' lists the ones that it has",
                    collection->cluster);
    if (others_may_be_hidden(progress))
        return hidden_by_private_data(progress, error);
    collection->cluster = cluster_of(progress);
    return fetch_incomplete(progress, continues ? UNKNOWN : since, error);
}

bool collect_jobs(struct collection *collection, struct error *error)
{
    struct slurm *slurm = collection->slurm;
    struct progress progress = {collection, &collection->importer->store->db,
                                .command = collection->cluster ? "" : slurm->identity, .now = clock_now(),
                                .visibility = slurm_visibility(slurm)};
    progress.naming = collection->cluster ? arena_format(&progress.arena, " -M %s", collection->cluster) : "";
    progress.cluster_is_unlisted = collection->cluster && slurm_lacks_cluster(slurm, collection->cluster);
    bool collected = collect(&progress, error);
    if (progress.probe.has_local_times && !collection->is_quiet)
        say("SLURM_TIME_FORMAT did not reach sacct, so its times were read in %s; if it runs in another zone, name "
            "that with --timezone.",
            collection->importer->options.zone_name);
    arena_release(&progress.arena);
    return collected;
}
