#include "import/import.h"

#include "base/text/text.h"
#include "import/import.sql.h"
#include "read/cluster/sacctmgr.h"
#include "read/job_readers.h"
#include "read/table/job_metrics.h"
#include "store/dictionary.h"
#include "store/forget/erased_users.h"

#include <fts.h>
#include <sys/stat.h>

/* A kind of input. Exactly one of the four functions at the end is set. */
struct input {
    const char *kind; /* for the log */
    const char *noun; /* for what the summary counts */
    recogniser *recognises;
    const struct delimited_format *table; /* or it is recognised by this header, unless --columns is given */
    reader_function *jobs;
    sample_parser *gpu_samples;
    assignment_parser *gpu_assignments;
    bool (*import)(struct import_file *file);
};

/* The first that recognises a file gets it. sacct's reader gets the rest, as it can best say what is wrong. */
static const struct input inputs[] = {
    {"Prometheus reply", "GPU series", is_prometheus_reply, .gpu_samples = read_prometheus_reply},
    {"OpenMetrics text", "GPU series", is_openmetrics, .gpu_samples = read_openmetrics},
    {"nvidia-smi log", "GPU series", is_nvidia_smi_log, .gpu_samples = read_nvidia_smi_log},
    {"GPU device log", "GPU device records", is_device_log, .gpu_assignments = read_device_log},
    {"scontrol show job", "GPU device records", is_scontrol_jobs, .gpu_assignments = read_scontrol_jobs},
    {"GPU map", "rows of the GPU map", is_gpu_map, .gpu_assignments = read_gpu_map},
    {"nodes", "nodes", is_node_list, .import = import_nodes},
    {"node events", "events", .table = &event_table, .import = import_events},
    {"associations", "parents of accounts", .table = &association_table, .import = import_associations},
    {"application rules", "application rules", .table = &rule_table, .import = import_application_rules},
    {"custom metrics", "metric values", .table = &metric_table, .import = import_metrics},
    {"job JSON", "runs", is_job_json, .jobs = read_job_json},
    {"sacct text", "runs", .jobs = read_sacct_text},
};

void importer_init(struct importer *importer, struct store *store, const struct read_options *options, const char *zone)
{
    *importer = (struct importer){store, .options = *options};
    importer->options.zone_name = symbol_text(symbol_of(slice_of(zone ? zone : zone_in_use())));
    importer->options.zone = importer->zone = zone_load(importer->options.zone_name);
}

static const struct input *input_for(struct slice head, const struct read_options *options)
{
    const struct input *input = inputs;
    while (input->table ? options->columns || !delimited_recognise(head, input->table)
                        : input->recognises && !input->recognises(head, options))
        input++;
    return input;
}

static void add_to_totals(struct importer *importer, const char *noun, const struct import_counts *more)
{
    size_t at = 0;
    while (at < importer->totals.count && strcmp(importer->totals.items[at].noun, noun) != 0)
        at++;
    if (at == importer->totals.count)
        *ARRAY_PUSH(importer->totals) = (struct input_counts){noun, NO_IMPORT_COUNTS};
    struct import_counts *counts = &importer->totals.items[at].counts;
    counts->added += more->added;
    counts->updated += more->updated;
    counts->unchanged += more->unchanged;
    counts->erased += more->erased;
    counts->first_corrected = counts->corrected ? counts->first_corrected : more->first_corrected;
    counts->corrected += more->corrected;
    counts->steps += more->steps;
    counts->clipped += more->clipped;
    counts->held += more->held;
    counts->gpus_unknown += more->gpus_unknown;
    counts->undated += more->undated;
    counts->exported |= more->exported;
    counts->first_time = smaller_known(counts->first_time, more->first_time);
    counts->last_time = larger(counts->last_time, more->last_time);
}

static bool has_declared_window(const struct importer *importer)
{
    return !importer->leaves_time_to_caller &&
           (known(importer->options.window.since) || known(importer->options.window.until));
}

/* sacct shows no run that ended before its window or was submitted after it, so such an export is of another. */
static bool check_window(const struct import_file *file, const struct file_time *entry)
{
    struct window window = window_closed(file->options->window);
    const struct export_times *times = &entry->times;
    return entry->set != TIME_OF_JOBS || !times->runs ||
           (times->first_time < window.until && (times->last_time >= window.since || !known(times->first_end))) ||
           fail(file->error, "%s: its runs are from %s to %s, and none is in the window of --since and --until",
                file->source->name, label_of_moment(times->first_time).text, label_of_moment(times->last_time).text);
}

/* A declared window waits for the last file. An export without rows still tells that its window was idle. */
static bool note_time(struct importer *importer, struct import_file *file, const struct input *input, bool is_read)
{
    bool is_declared = is_read && has_declared_window(importer);
    symbol cluster = 0;
    if (is_declared && !file->times.of.count && (input->jobs || input->import == import_events)) {
        is_read = import_file_default_cluster(file, &cluster, file->error);
        file_times_of(&file->times, input->jobs ? TIME_OF_JOBS : TIME_OF_EVENTS, cluster);
    }
    file_times_infer(&file->times, file->store, time_of_export(file),
                     is_read && !is_declared && !importer->leaves_time_to_caller);
    for (size_t i = 0; is_declared && i < file->times.of.count; i++) {
        const struct file_time *entry = &file->times.of.items[i];
        is_read = is_read && check_window(file, entry);
        /* The controller's jobs have times, and are no runs of accounting. */
        if (entry->set != TIME_OF_JOBS || entry->times.runs || !known(entry->times.first_time))
            *ARRAY_PUSH(importer->declared.of) = *entry;
    }
    return is_read;
}

void importer_declare_window(struct importer *importer)
{
    if (importer->declared.of.count && importer->failed_files) {
        say("The window of --since and --until is not recorded, because a file was refused.");
    } else if (importer->declared.of.count) {
        store_begin_writing(importer->store);
        file_times_declare(&importer->declared, importer->store, importer->options.window);
        store_commit(importer->store);
    }
    free(importer->declared.of.items);
}

static bool read_and_log(struct importer *importer, struct source *source, struct error *error)
{
    struct db *db = &importer->store->db;
    const struct input *input = input_for(source->window, &importer->options);
    struct import_file file = {importer->store, source, &importer->options, error, .counts = NO_IMPORT_COUNTS};
    file.in = (struct parse_context){source, file.options, error, &file, import_file_reject};
    file.first_run_of_command = importer->first_run =
        importer->first_run ? importer->first_run : runs_next_id(file.store);
    const struct import_counts *counts = &file.counts;
    struct arena arena = {0};
    char *absolute = realpath(source->name, NULL);
    db_run(db, sql_begin_entry, "itst", clock_now(), store_operator(file.store),
           without_erased_users(file.store, text_repair(slice_of(absolute ? absolute : source->name), &arena), &arena),
           input->kind);
    free(absolute);
    arena_release(&arena);
    file.id = sqlite3_last_insert_rowid(db->handle);
    bool read = input->jobs              ? import_jobs(&file, input->jobs)
                : input->gpu_samples     ? import_gpu_samples(&file, input->gpu_samples)
                : input->gpu_assignments ? input->gpu_assignments(&file.in, import_gpu_assignment)
                                         : input->import(&file);
    if (source->failed)
        read = fail(error, "%s", source->error.message);
    read = note_time(importer, &file, input, read);
    bool is_taken =
        (!importer->before_commit || importer->before_commit(importer->context, read ? &file : NULL, error)) && read;
    free(file.times.of.items);
    if (!is_taken)
        return false;
    struct window window = importer->options.window;
    int64_t cluster =
        counts->cluster && !counts->has_several_clusters ? (int64_t)name_id(importer->store, counts->cluster) : UNKNOWN;
    db_run(db, sql_end_entry, "iiiiiiiiiiiii", source->consumed, counts->added, counts->updated, counts->unchanged,
           counts->steps, counts->clipped, counts->exported, counts->first_time, counts->last_time, cluster,
           input->jobs ? known_or(window.since, counts->first_end) : UNKNOWN,
           input->jobs ? known_or(window.until, counts->last_submit) : UNKNOWN, file.id);
    add_to_totals(importer, input->noun, counts);
    *ARRAY_PUSH(importer->imports) = file.id;
    return true;
}

bool import_descriptor(struct importer *importer, const char *name, int descriptor, struct error *error)
{
    struct store *store = importer->store;
    struct source source;
    source_open(&source, name, descriptor, importer->options.encoding);
    bool imported = !source.failed || fail(error, "%s", source.error.message);
    if (imported) {
        store_begin_writing(store);
        imported = read_and_log(importer, &source, error);
        if (imported)
            store_commit(store);
        else
            store_end(store);
    }
    source_print_notes(&source);
    source_close(&source);
    importer->files++;
    importer->failed_files += !imported;
    return imported;
}

/* The database and its journal may lie among the exports, under any name. Opening one would drop SQLite's locks. */
static bool is_own_file(const struct importer *importer, const struct stat *file)
{
    static const char *const suffixes[] = {"", "-journal", "-wal", "-shm"};
    const char *path = sqlite3_db_filename(importer->store->db.handle, "main");
    bool is_same = false;
    for (size_t i = 0; path && *path && !is_same && i < COUNT_OF(suffixes); i++) {
        char *whole = format_text("%s%s", path, suffixes[i]);
        struct stat status;
        is_same = stat(whole, &status) == 0 && status.st_dev == file->st_dev && status.st_ino == file->st_ino;
        free(whole);
    }
    return is_same;
}

static void import_named_file(struct importer *importer, const char *path)
{
    struct error error;
    int descriptor = open_input(&path, &error);
    importer->failed_files += descriptor < 0;
    if (descriptor < 0 || !import_descriptor(importer, path, descriptor, &error))
        complain("%s", error.message);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static void import_folder(struct importer *importer, const char *path)
{
    int64_t before = importer->files;
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_level && entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_F && !is_own_file(importer, entry->fts_statp)) {
            import_named_file(importer, entry->fts_path);
        } else if (entry->fts_errno) {
            importer->failed_files++;
            complain("cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
        }
    }
    if (walk)
        fts_close(walk);
    if (importer->files == before) {
        importer->failed_files++;
        complain("%s: the folder holds no files", path);
    }
}

void import_path(struct importer *importer, const char *path)
{
    struct stat status;
    bool exists = strcmp(path, "-") != 0 && stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode)) {
        import_folder(importer, path);
    } else if (exists && is_own_file(importer, &status)) {
        importer->failed_files++;
        complain("%s: it is a database, the one that is being imported into, or its journal", path);
    } else {
        import_named_file(importer, path);
    }
}
