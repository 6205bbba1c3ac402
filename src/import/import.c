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

static void add_tally(struct importer *importer, const char *counts, const struct tally *more)
{
    size_t at = 0;
    while (at < importer->tallies.count && strcmp(importer->tallies.items[at].counts, counts) != 0)
        at++;
    if (at == importer->tallies.count)
        *ARRAY_PUSH(importer->tallies) = (struct input_tally){counts, EMPTY_TALLY};
    struct tally *tally = &importer->tallies.items[at].tally;
    tally->added += more->added;
    tally->updated += more->updated;
    tally->unchanged += more->unchanged;
    tally->erased += more->erased;
    tally->steps += more->steps;
    tally->clipped += more->clipped;
    tally->held += more->held;
    tally->gpus_unknown += more->gpus_unknown;
    tally->undated += more->undated;
    tally->exported |= more->exported;
    tally->first_time = smaller_known(tally->first_time, more->first_time);
    tally->last_time = larger(tally->last_time, more->last_time);
}

static bool read_and_log(struct importer *importer, struct source *source, struct error *error)
{
    struct db *db = &importer->store->db;
    const struct input *input = input_for(source->window, &importer->options);
    struct intake intake = {importer->store, source, &importer->options, .tally = EMPTY_TALLY};
    const struct tally *tally = &intake.tally;
    struct arena arena = {0};
    char *absolute = realpath(source->name, NULL);
    db_run(db, sql_begin_entry, "itst", clock_now(), store_operator(),
           text_repair(slice_of(absolute ? absolute : source->name), &arena), input->kind);
    free(absolute);
    arena_release(&arena);
    intake.id = sqlite3_last_insert_rowid(db->handle);
    bool read = input->read(&intake, error);
    if (source->failed)
        read = fail(error, "%s", source->error.message);
    if (importer->before_commit && !importer->before_commit(importer->context, read ? &intake : NULL, error))
        return false;
    if (!read)
        return false;
    int64_t cluster =
        tally->cluster && !tally->has_several_clusters ? (int64_t)name_id(importer->store, tally->cluster) : UNKNOWN;
    db_run(db, sql_end_entry, "iiiiiiiiiiiii", source->consumed, tally->added, tally->updated, tally->unchanged,
           tally->steps, tally->clipped, tally->exported, tally->first_time, tally->last_time, cluster,
           tally->first_end, tally->last_submit, intake.id);
    add_tally(importer, input->counts, tally);
    *ARRAY_PUSH(importer->imports) = intake.id;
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
