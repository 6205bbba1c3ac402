#include "store/backup.h"

#include "base/memory.h"
#include "base/outfile.h"
#include "store/backup.sql.h"

#include <sys/stat.h>
#include <unistd.h>

/* The target is only read, and never waited for: a file that is locked or has a journal to play back is in use. */
static bool is_earlier_backup(void *context, const char *path, struct error *error)
{
    const struct store *store = context;
    sqlite3 *handle;
    sqlite3_stmt *attach = NULL, *objection = NULL;
    int result = sqlite3_open_v2(path, &handle, SQLITE_OPEN_READONLY, NULL);
    if (result == SQLITE_OK)
        result = sqlite3_prepare_v2(handle, sql_attach, -1, &attach, NULL);
    if (result == SQLITE_OK)
        result = sqlite3_bind_text(attach, 1, store->db.path, -1, SQLITE_STATIC);
    if (result == SQLITE_OK && (result = sqlite3_step(attach)) == SQLITE_DONE)
        result = sqlite3_prepare_v2(handle, sql_objection, -1, &objection, NULL);
    if (result == SQLITE_OK && (result = sqlite3_bind_int(objection, 1, db_is_unchanged_copy(handle))) == SQLITE_OK)
        result = sqlite3_step(objection);
    if (result == SQLITE_ROW)
        fail(error, "%s %s; name another file, or remove that one first", path, db_text(objection, 0));
    else if (result != SQLITE_DONE)
        fail(error,
             "%s is a database, and cannot be read as an earlier backup (%s); name another file, or remove that "
             "one first",
             path, sqlite3_errmsg(handle));
    sqlite3_finalize(attach);
    sqlite3_finalize(objection);
    sqlite3_close(handle);
    return result == SQLITE_DONE;
}

static void copy_pages(struct store *store, struct db *copy)
{
    db_script(copy, sql_prepare_copy);
    sqlite3_backup *backup = sqlite3_backup_init(copy->handle, "main", store->db.handle, "main");
    if (!backup)
        db_fail(copy);
    int result = sqlite3_backup_step(backup, -1);
    if (sqlite3_backup_finish(backup) != SQLITE_OK || result != SQLITE_DONE)
        db_fail(copy);
}

bool store_back_up(struct store *store, const char *target, struct error *error)
{
    struct outfile file;
    struct store copy = {0};
    struct stat original;
    struct outfile_options options = {true, stat(store->db.path, &original) == 0 ? original.st_mode & 0660 : 0600,
                                      is_earlier_backup, store};
    /* Reading a setting takes the lock, so that the target is compared with the state that is copied. */
    store_begin_reading(store);
    store_setting(store, "timezone", NULL);
    if (!outfile_open(&file, target, options, error))
        return false;
    db_open(&copy.db, file.temporary);
    copy.db.path = target;
    copy_pages(store, &copy.db);
    store_end(store);
    store_set(&copy, "backup", "1");
    db_close(&copy.db);

    db_open(&copy.db, file.temporary);
    bool is_sound = db_is_sound(&copy.db, error);
    db_close(&copy.db);
    if (!is_sound) {
        outfile_discard(&file);
        return fail(error, "the copy of %s is damaged (%s), so %s was not written; see 'slurm-analyze doctor'",
                    store->db.path, error->message, target);
    }
    /* SQLite would play the journal of an earlier file of that name back into this one. */
    char *journal = format_text("%s-journal", file.target);
    bool is_written = outfile_commit(&file, error);
    if (is_written)
        unlink(journal);
    free(journal);
    return is_written;
}
