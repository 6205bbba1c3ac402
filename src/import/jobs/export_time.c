#include "import/jobs/export_time.h"

#include "import/jobs/export_time.sql.h"

#include <time.h>

static int64_t as_stored(uint64_t hash)
{
    return (int64_t)(hash >> 1);
}

static int64_t machine_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The present, but after the imports just before, so that their order holds within one tick of the clock. */
static int64_t present_ms(struct db *db)
{
    int64_t now = clock_now(), exact = machine_ms();
    return larger(exact / 1000 == now ? exact : now * 1000, db_run(db, sql_after_latest, "i", (now + MINUTE) * 1000));
}

int64_t export_time_find(struct import_file *file)
{
    struct db *db = &file->store->db;
    struct source *source = file->source;
    int64_t head_hash = as_stored(source->hash), first_ms = UNKNOWN;
    if (!file->options->is_live && !known(file->options->at) && known(db_run(db, sql_has_head, "i", head_hash)))
        first_ms = db_run(db, sql_time_of_copy, "ii", head_hash, as_stored(source_final_hash(source)));
    /* A file that is dated in the future must not hold off every correction until then. */
    bool has_time = known(source->modified_ms) && source->modified_ms <= larger(machine_ms(), clock_now() * 1000);
    if (known(first_ms))
        source->modified = first_ms / 1000;
    file->exported_ms = file->options->is_live     ? present_ms(db)
                        : known(file->options->at) ? file->options->at * 1000
                        : known(first_ms)          ? first_ms
                        : has_time                 ? source->modified_ms
                                                   : present_ms(db);
    return head_hash;
}

void export_time_store(const struct import_file *file, int64_t head_hash)
{
    db_run(&file->store->db, sql_store, "iiii", file->exported_ms, head_hash, as_stored(file->source->hash), file->id);
}
