#include "store/store.h"

#include "base/assets.h"
#include "base/time/zone.h"
#include "store/derived/refresh.h"
#include "store/derived/sums.h"
#include "store/dictionary.h"
#include "store/packing.h"
#include "store/store.sql.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 0x536c416e /* "SlAn" */
#define SHARED_FOLDER "/var/lib/slurm-analyze"

char *store_path(const char *option)
{
    const char *named = option ? option : getenv("SLURM_ANALYZE_DB");
    const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    struct stat status;
    /* SQLite gives ":memory:" a meaning of its own. */
    if (named && *named)
        return format_text("%s%s", *named == ':' ? "./" : "", named);
    if (stat(SHARED_FOLDER, &status) == 0 && S_ISDIR(status.st_mode))
        return format_text(SHARED_FOLDER "/accounting.db");
    if (data && *data == '/')
        return format_text("%s/slurm-analyze/accounting.db", data);
    if (!home || !*home)
        die(STATUS_USAGE, "HOME is not set; name the database with --db");
    return format_text("%s/.local/share/slurm-analyze/accounting.db", home);
}

/* Accounting is personal data, so the file is never readable by everyone. */
static void create_file(const char *path)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        char *folder = format_text("%.*s", (int)(slash - path), path);
        mkdir(folder, 0750);
        free(folder);
    }
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
    if (descriptor >= 0)
        close(descriptor);
    else if (errno != EEXIST)
        die(STATUS_FAILED, "cannot create %s: %s; name another place with --db", path, strerror(errno));
}

static _Noreturn void no_database(const char *path)
{
    die(STATUS_FAILED,
        "there is no database at %s yet; fill it with 'slurm-analyze import' or 'collect', or name "
        "another with --db",
        path);
}

/* The format version that a file in schema/ belongs to, or 0. */
static int64_t version_of_asset(const struct asset *asset)
{
    struct slice path = slice_of(asset->path);
    int64_t version;
    return take_word(&path, "schema/") && take_number(&path, &version) ? version : 0;
}

static int64_t latest_version(void)
{
    int64_t latest = 0;
    for (const struct asset *asset = assets; asset->path; asset++)
        latest = larger(latest, version_of_asset(asset));
    return latest;
}

/* 0 for an empty file. */
static int64_t version_of_file(struct db *db)
{
    sqlite3_stmt *row = db_query(db, sql_identity, "");
    db_next(db, row);
    int64_t application = db_integer(row, 0), version = db_integer(row, 1), has_tables = db_integer(row, 2);
    sqlite3_reset(row);
    if (application != APPLICATION_ID && (application || version || has_tables))
        die(STATUS_FAILED, "%s is another program's database; check --db", db->path);
    if (version > latest_version())
        die(STATUS_FAILED,
            "%s has format version %" PRId64 ", which is newer than this slurm-analyze knows; upgrade the program",
            db->path, version);
    return version;
}

/* Of a version's files, NNN-core.sql comes first, because the others may put triggers on its tables. */
static void apply_files(struct db *db, int64_t version, bool core)
{
    for (const struct asset *asset = assets; asset->path; asset++)
        if (version_of_asset(asset) == version && (strstr(asset->path, "-core.sql") != NULL) == core)
            db_script(db, asset->text);
}

static void migrate(struct store *store)
{
    struct db *db = &store->db;
    db_script(db, sql_new_file);
    db_script(db, "BEGIN EXCLUSIVE");
    int64_t version = version_of_file(db);
    for (int64_t next = version + 1; next <= latest_version(); next++) {
        apply_files(db, next, true);
        apply_files(db, next, false);
    }
    if (!version)
        store_set(store, "timezone", zone_in_use());
    char *source_flags = format_text("PRAGMA application_id = %d; PRAGMA user_version = %" PRId64 "; COMMIT",
                                     APPLICATION_ID, latest_version());
    db_script(db, source_flags);
    free(source_flags);
}

static void use_zone(const char *zone)
{
    struct error error;
    if (!zone_check(zone, &error))
        die(STATUS_FAILED, "%s", error.message);
    zone_use(zone);
}

static void use_stored_zone(struct store *store)
{
    const char *zone = store_setting(store, "timezone", "UTC");
    if (!zone_generation() || strcmp(zone, zone_in_use()) != 0)
        use_zone(zone);
}

struct store *store_open(const char *path, enum store_access access)
{
    struct store *store = allocate(1, sizeof *store);
    struct stat status;
    if (access != STORE_TEMPORARY && stat(path, &status) != 0) {
        if (errno != ENOENT)
            die(STATUS_FAILED, "cannot open %s: %s", path, strerror(errno));
        if (access != STORE_CREATE)
            no_database(path);
        create_file(path);
    }
    db_open(&store->db, access == STORE_TEMPORARY ? "" : path);
    int64_t version = version_of_file(&store->db);
    if (!version && access < STORE_CREATE)
        no_database(path);
    if (!version) {
        char *zone = zone_of_machine();
        use_zone(zone);
        free(zone);
    }
    if (version && access != STORE_READ && store_setting(store, "snapshot", NULL))
        die(STATUS_FAILED, "%s is a snapshot, which is only for reading; use the database that it was made from", path);
    if (version < latest_version())
        migrate(store);
    db_script(&store->db, access == STORE_READ ? "PRAGMA query_only = ON" : sql_connection);
    use_stored_zone(store);
    return store;
}

static void release_parts(struct store *store)
{
    refresher_release(store);
    pending_sums_release(store);
    run_writer_release(store);
    packing_release(store);
    dictionary_release(store);
}

void store_begin_reading(struct store *store)
{
    db_script(&store->db, store->is_dry_run ? "SAVEPOINT dry_run" : "BEGIN");
    use_stored_zone(store);
}

void store_begin_writing(struct store *store)
{
    db_script(&store->db, store->is_dry_run ? "SAVEPOINT dry_run" : "BEGIN EXCLUSIVE");
    use_stored_zone(store);
}

void store_commit(struct store *store)
{
    refresh_settle(store);
    release_parts(store);
    db_reset_all(&store->db);
    db_script(&store->db, store->is_dry_run ? "RELEASE dry_run" : "COMMIT");
}

void store_end(struct store *store)
{
    release_parts(store);
    db_reset_all(&store->db);
    if (!sqlite3_get_autocommit(store->db.handle))
        db_script(&store->db, store->is_dry_run ? "ROLLBACK TO dry_run; RELEASE dry_run" : "ROLLBACK");
}

void store_begin_dry_run(struct store *store)
{
    store_begin_writing(store);
    store->is_dry_run = true;
}

void store_close(struct store *store)
{
    store->is_dry_run = false;
    store_end(store);
    db_close(&store->db);
    free(store);
}

const char *store_setting(struct store *store, const char *key, const char *fallback)
{
    for (sqlite3_stmt *row = db_query(&store->db, sql_setting, "t", key); db_next(&store->db, row);)
        fallback = symbol_text(symbol_of(db_bytes(row, 0)));
    return fallback;
}

void store_set(struct store *store, const char *key, const char *value)
{
    if (value)
        db_run(&store->db, sql_set, "tt", key, value);
    else
        db_run(&store->db, sql_unset, "t", key);
}

const char *store_operator(void)
{
    static char number[16];
    const struct passwd *user = getpwuid(getuid());
    snprintf(number, sizeof number, "%u", (unsigned)getuid());
    return user ? symbol_text(symbol_of(slice_of(user->pw_name))) : number;
}
