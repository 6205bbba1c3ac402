#include "import/import.h"

#include "base/text.h"
#include "import/import.sql.h"
#include "store/dictionary.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENTRY(name) extern const struct input input_##name;
#include "input_list.h"
#undef ENTRY

static const struct input *const inputs[] = {
#define ENTRY(name) &input_##name,
#include "input_list.h"
#undef ENTRY
};

void importer_init(struct importer *importer, struct store *store, const struct read_options *options, const char *zone)
{
    *importer = (struct importer){store, .options = *options};
    importer->options.zone_name = symbol_text(symbol_of(slice_of(zone ? zone : zone_in_use())));
    importer->options.zone = importer->zone = zone_load(importer->options.zone_name);
}

static const struct input *input_for(struct slice head, const struct read_options *options)
{
    const struct input *chosen = NULL;
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if ((!chosen || inputs[i]->order < chosen->order) && inputs[i]->recognises(head, options))
            chosen = inputs[i];
    return chosen;
}

static void add_tally(struct importer *importer, const char *noun, const struct import_counts *more)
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
    counts->steps += more->steps;
    counts->clipped += more->clipped;
    counts->held += more->held;
    counts->gpus_unknown += more->gpus_unknown;
    counts->undated += more->undated;
    counts->exported |= more->exported;
    counts->first_time = smaller_known(counts->first_time, more->first_time);
    counts->last_time = larger(counts->last_time, more->last_time);
}

static bool read_and_log(struct importer *importer, struct source *source, struct error *error)
{
    struct db *db = &importer->store->db;
    const struct input *input = input_for(source->window, &importer->options);
    struct import_file file = {importer->store, source, &importer->options, .counts = NO_IMPORT_COUNTS};
    const struct import_counts *counts = &file.counts;
    struct arena arena = {0};
    char *absolute = realpath(source->name, NULL);
    db_run(db, sql_begin_entry, "itst", clock_now(), store_operator(),
           text_repair(slice_of(absolute ? absolute : source->name), &arena), input->kind);
    free(absolute);
    arena_release(&arena);
    file.id = sqlite3_last_insert_rowid(db->handle);
    bool read = input->read(&file, error);
    if (source->failed)
        read = fail(error, "%s", source->error.message);
    if (importer->before_commit && !importer->before_commit(importer->context, read ? &file : NULL, error))
        return false;
    if (!read)
        return false;
    int64_t cluster =
        counts->cluster && !counts->has_several_clusters ? (int64_t)name_id(importer->store, counts->cluster) : UNKNOWN;
    db_run(db, sql_end_entry, "iiiiiiiiiiiii", source->consumed, counts->added, counts->updated, counts->unchanged,
           counts->steps, counts->clipped, counts->exported, counts->first_time, counts->last_time, cluster,
           counts->first_end, counts->last_submit, file.id);
    add_tally(importer, input->noun, counts);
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
    source_close(&source);
    importer->files++;
    importer->failed_files += !imported;
    return imported;
}

static void import_file(struct importer *importer, const char *path)
{
    bool is_input = strcmp(path, "-") == 0;
    int descriptor = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct error error;
    if (descriptor < 0) {
        importer->failed_files++;
        complain("cannot open %s: %s", path, strerror(errno));
    } else if (!import_descriptor(importer, is_input ? "standard input" : path, descriptor, &error)) {
        complain("%s", error.message);
    }
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

/* The database and its journal may lie among the exports. Opening them would also drop SQLite's locks. */
static bool is_own_file(const struct importer *importer, const FTSENT *entry)
{
    struct stat own;
    return stat(importer->store->db.path, &own) == 0 && own.st_dev == entry->fts_statp->st_dev &&
           own.st_ino == entry->fts_statp->st_ino;
}

void import_path(struct importer *importer, const char *path)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        import_file(importer, path);
        return;
    }
    int64_t before = importer->files;
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_level && entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_F && !is_own_file(importer, entry)) {
            import_file(importer, entry->fts_path);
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
