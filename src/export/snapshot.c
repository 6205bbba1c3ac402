#include "export/snapshot.h"

#include "base/outfile.h"
#include "base/time/calendar.h"
#include "base/time/datetime.h"
#include "export/daily_table.h"
#include "export/redaction.h"
#include "export/snapshot.sql.h"
#include "store/derived/sums.h"

#include <errno.h>
#include <sys/stat.h>

bool snapshot_would_destroy(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    sqlite3 *handle;
    sqlite3_stmt *row = NULL;
    int result = sqlite3_open_v2(path, &handle, SQLITE_OPEN_READONLY, NULL);
    if (result == SQLITE_OK)
        result = sqlite3_prepare_v2(handle, sql_is_original, -1, &row, NULL);
    /* Only an original is ever locked, or left in the middle of a write. */
    bool is_original = result == SQLITE_BUSY || result == SQLITE_READONLY ||
                       (row && sqlite3_step(row) == SQLITE_ROW && sqlite3_column_int(row, 0));
    sqlite3_finalize(row);
    sqlite3_close(handle);
    return is_original;
}

/* One transaction, so that it shows one state of the source. Imports wait for no more than this. */
static void copy_runs(struct db *db, struct redaction *redaction)
{
    store_begin_reading(redaction->source);
    db_script(db, sql_prepare);
    db_run(db, sql_attach, "t", redaction->source->db.path);
    db_script(db, "BEGIN");
    if (redaction->is_anonymous)
        db_script(db, sql_choose_pseudonyms);
    for (sqlite3_stmt *row = db_query(db, sql_personal_names, ""); db_next(db, row);)
        redaction_add_personal(redaction, db_bytes(row, 0));
    for (sqlite3_stmt *row = db_query(db, sql_copy_statements, ""); db_next(db, row);)
        db_script(db, db_text(row, 0));
    db_script(db, sql_detach);
    store_end(redaction->source);
}

/* The source's sums are not copied: they are differences, and may still tell of runs that were forgotten. */
static void derive(struct store *store)
{
    store_begin_writing(store);
    store_set(store, "snapshot", label_of_time(clock_now()).text);
    sums_rebuild(store);
    sums_flush(store);
    daily_table_make(store);
    db_script(&store->db, sql_index_for_grafana);
    db_script(&store->db, "COMMIT");
}

static void hide_from_others(const struct outfile *file)
{
    struct stat status;
    if (fstat(fileno(file->stream), &status) != 0 || fchmod(fileno(file->stream), status.st_mode & 0660) != 0)
        die(STATUS_FAILED, "cannot set the permissions of %s: %s", file->target, strerror(errno));
}

void snapshot_publish(struct store *source, const char *path, bool anonymous)
{
    struct outfile file;
    struct redaction redaction;
    outfile_open(&file, path, 0640);
    hide_from_others(&file);
    struct store *store = store_open(file.temporary, STORE_CREATE);
    redaction_init(&redaction, source, &store->db, anonymous);
    show_progress("copying the runs");
    copy_runs(&store->db, &redaction);
    show_progress("adding up the days");
    derive(store);
    hide_progress();
    store_close(store);
    redaction_release(&redaction);
    outfile_commit(&file);
}
