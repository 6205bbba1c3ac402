#include "collect/sacct_fetch.h"

#include <errno.h>
#include <sys/random.h>

enum {
    IDS_AT_A_TIME = 500,
    DELIMITER_LENGTH = 13
};

/* Only for slurmdbd's refusals of a query that asks for too much. */
enum outcome {
    FAILED,
    FETCHED,
    TOO_MUCH
};

const char *fetch_cluster(const struct sacct_fetch *fetch)
{
    const struct collection *collection = fetch->collection;
    symbol shown = fetch->probe.cluster;
    return shown && (!collection->is_named || slice_is(symbol_slice(shown), collection->cluster)) ? symbol_text(shown)
                                                                                                  : collection->cluster;
}

/* A job's name may hold any delimiter that its user can guess, and so forge a row. These pass any shell unquoted. */
static void draw_delimiter(char delimiter[DELIMITER_LENGTH + 1])
{
    static const char controls[] = "\x10\x12\x14\x15\x16\x17\x18\x19";
    uint64_t bits = 0;
    while (getrandom(&bits, sizeof bits, 0) < 0 && errno == EINTR)
        continue;
    delimiter[0] = '\x1f';
    for (size_t i = 1; i < DELIMITER_LENGTH; i++, bits >>= 3)
        delimiter[i] = controls[bits & 7];
    delimiter[DELIMITER_LENGTH] = '\0';
}

static bool import_output(void *importer, const char *name, int descriptor, struct error *error)
{
    return collect_output(importer, name, descriptor, error);
}

struct sacct_query fetch_in_full(const struct sacct_fetch *fetch)
{
    return (struct sacct_query){fetch->collection->slurm->columns, "", import_output, fetch->collection->importer};
}

/* sacct ends before its output is read, so that a slow one keeps nobody from the database. */
static enum outcome run_sacct(struct sacct_fetch *fetch, struct sacct_query query, const char *selection,
                              const char *shown_selection, struct window window, struct error *error)
{
    struct collection *collection = fetch->collection;
    struct read_options *options = &collection->importer->options;
    struct process process;
    char delimiter[DELIMITER_LENGTH + 1];
    draw_delimiter(delimiter);
    /* Under fed_display, sacct shows the whole federation unless it is told otherwise. */
    const char *cluster = collection->is_named ? arena_format(&fetch->arena, " -M %s", collection->cluster) : "";
    char *arguments = format_text("-a -D -P --noconvert --delimiter=%s -o %s%s %s%s", delimiter, query.columns,
                                  *cluster ? cluster : " --local", query.options, selection);
    bool is_fetched = slurm_run(collection->slurm, "sacct", arguments, &process, error);
    const char *name =
        arena_format(&fetch->arena, "%s%s %s%s", collection->slurm->command, cluster, query.options, shown_selection);
    const char *messages = buffer_text(&process.messages);
    bool is_too_much =
        !is_fetched && (strstr(messages, "Too wide of a date range") || strstr(messages, "exceeds size limit"));
    if (is_fetched) {
        options->delimiter =
            sacct_probe_output(&fetch->probe, process.output, delimiter, collection->slurm->login) ? delimiter : NULL;
        options->cluster = fetch_cluster(fetch);
        /* A window has none of the steps that slurmdbd has purged. */
        options->window = (struct window){larger(window.since, collection->slurm->steps_kept_since), window.until};
        is_fetched = query.read(query.context, name, process_output_descriptor(&process), error);
        options->delimiter = NULL;
        options->window = ALL_HISTORY;
    } else if (process.exit_status == EXIT_NOT_FOUND) {
        fail(error, "%s; say how to reach sacct with --sacct, or use 'slurm-analyze import'", error->message);
    } else {
        fail(error, "%s: %s", name, error->message);
    }
    process_release(&process);
    free(arguments);
    return is_fetched ? FETCHED : is_too_much ? TOO_MUCH : FAILED;
}

bool fetch_window(struct sacct_fetch *fetch, struct sacct_query query, struct window window, struct error *error)
{
    const struct zone *zone = fetch->collection->importer->zone;
    while (!window_is_empty(window)) {
        struct window part = {window.since,
                              fetch->widest ? smaller(window.since + fetch->widest, window.until) : window.until};
        /* In the hour that a change of the clocks repeats, sacct may take either reading, so it gets the wider. */
        struct instants first = zone_instants(zone, part.since + zone_offset(zone, part.since)),
                        last = zone_instants(zone, part.until + zone_offset(zone, part.until));
        const char *selection = arena_format(&fetch->arena, "-S %s -E %s",
                                             label_for_slurm(first.first - (first.last - first.first), zone).text,
                                             label_for_slurm(last.last + (last.last - last.first), zone).text);
        enum outcome outcome = run_sacct(fetch, query, selection, selection, part, error);
        if (outcome == FAILED || (outcome == TOO_MUCH && part.until - part.since <= MINUTE))
            return false;
        if (outcome == TOO_MUCH)
            fetch->widest = (part.until - part.since + 1) / 2;
        else
            window.since = part.until;
    }
    return true;
}

static int by_submit(const void *a, const void *b)
{
    const struct wanted_job *first = a, *second = b;
    return first->submit != second->submit ? compare_numbers(first->submit, second->submit)
                                           : compare_numbers(first->id, second->id);
}

bool fetch_jobs(struct sacct_fetch *fetch, struct wanted_jobs *jobs, struct error *error)
{
    enum outcome outcome = FETCHED;
    size_t most = IDS_AT_A_TIME;
    if (jobs->of.count)
        qsort(jobs->of.items, jobs->of.count, sizeof *jobs->of.items, by_submit);
    for (size_t at = 0; at < jobs->of.count && outcome != FAILED && most;) {
        const struct wanted_job *first = &jobs->of.items[at];
        size_t count = jobs->of.count - at < most ? jobs->of.count - at : most;
        struct window window = {larger(first->submit - OVERLAP, EARLIEST_TIME), fetch->now};
        struct buffer selection = {0};
        /* Without -S, an id that recurs under scrontab would bring its whole history each night. */
        buffer_format(&selection, "-S %s -j", label_for_slurm(window.since, fetch->collection->importer->zone).text);
        for (size_t i = 0; i < count; i++)
            buffer_format(&selection, "%c%" PRId64, i ? ',' : ' ', first[i].id);
        outcome = run_sacct(fetch, fetch_in_full(fetch), buffer_text(&selection),
                            arena_format(&fetch->arena, "-j %" PRId64 "%s", first->id, count > 1 ? ",..." : ""), window,
                            error);
        buffer_release(&selection);
        at += outcome == FETCHED ? count : 0;
        most = outcome == TOO_MUCH ? count / 2 : most;
    }
    free(jobs->of.items);
    return outcome == FETCHED;
}
