#include "store/backup.h"

#include "base/memory.h"
#include "base/outfile.h"

#include <sys/stat.h>
#include <unistd.h>

static void copy_pages(struct store *store, struct db *copy)
{
    /* A failed copy is thrown away whole, so it needs no journal. */
    db_script(copy, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    store_begin_reading(store);
    sqlite3_backup *backup = sqlite3_backup_init(copy->handle, "main", store->db.handle, "main");
    if (!backup)
        db_fail(copy);
    int result = sqlite3_backup_step(backup, -1);
    if (sqlite3_backup_finish(backup) != SQLITE_OK || result != SQLITE_DONE)
        db_fail(copy);
    store_end(store);
}

void store_back_up(struct store *store, const char *target)
{
    struct outfile file;
    struct db copy;
    struct error damage;
    struct stat original;
    outfile_open(&file, target, stat(store->db.path, &original) == 0 ? original.st_mode & 0660 : 0600);
    db_open(&copy, file.temporary);
    copy.path = target;
    copy_pages(store, &copy);
    db_close(&copy);

    db_open(&copy, file.temporary);
    bool is_sound = db_is_sound(&copy, &damage);
    db_close(&copy);
    if (!is_sound)
        die(STATUS_FAILED, "the copy of %s is damaged (%s), so %s was not written; see 'slurm-analyze doctor'",
            store->db.path, damage.message, target);
    /* SQLite would play the journal of an earlier file of that name back into this one. */
    char *journal = format_text("%s-journal", file.target);
    outfile_commit(&file);
    unlink(journal);
    free(journal);
}
