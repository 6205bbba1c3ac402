/* Merges the job records of one file into the database, inside the caller's transaction. */
#include "base/hash.h"
#include "import/import_file.h"
#include "import/jobs/ingest.sql.h"
#include "import/jobs/orphan_steps.h"
#include "import/jobs/window_effects.h"
#include "slurm/usage.h"
#include "store/derived/rebuild.h"
#include "store/derived/refresh.h"
#include "store/dictionary.h"
#include "store/forget/erased_users.h"

enum {
    /* Past these two, an import would take time out of all proportion to its size. */
    MAX_RUNS_TO_COMPARE = 1000,      /* stored runs that a record has to be compared with */
    MAX_LONG_RUN_DAYS = 5 * 1000000, /* of the runs of one file that last more than a year */
    MAX_NAMES = 2000000              /* leaves room in the table of symbols for the records that the reader is ahead */
};

#define SEEN_BITS (UINT64_C(1) << 26)

struct listed_run {
    int64_t id;
    bool has_gpus;
};

struct ingest {
    struct import_file *file;
    struct store *store;
    struct error *error;
    struct arena arena;
    struct merger merger;
    struct run_list neighbours;
    struct orphan_steps orphans;

    /* Most records are new. These fields show that without a search of the database. */
    int64_t lowest_stored, highest_stored; /* job ids, before this file */
    bool some_lack_raw_id;                 /* so 123_7 must be searched for as well */
    uint64_t *written;                     /* a bit for each id that this file wrote, and for some others */

    int64_t first_new_run, long_run_days;
    symbol last_cluster, default_cluster, cluster_for_unnamed;
    bool has_default_cluster;
    ARRAY(struct listed_run) in_reply; /* runs that wait for the release that their reply names */

    struct window_effects effects;
    /* The evidence for a wrong time zone. */
    struct label first_moved;
    int64_t moved_by;
    bool several_moved, some_unmoved;
};

static bool name_cluster(struct ingest *ingest, struct record *record)
{
    if (!record->cluster && !ingest->has_default_cluster) {
        ingest->default_cluster = 0;
        ingest->has_default_cluster =
            import_file_default_cluster(ingest->file, &ingest->default_cluster, ingest->error);
        if (!ingest->has_default_cluster)
            return false;
    }
    record->cluster = record->cluster ? record->cluster : ingest->default_cluster;
    if (record->cluster && record->cluster != ingest->last_cluster) {
        db_run(&ingest->store->db, sql_add_cluster, "i", (int64_t)name_id(ingest->store, record->cluster));
        ingest->has_default_cluster &= !sqlite3_changes(ingest->store->db.handle);
        ingest->last_cluster = record->cluster;
    }
    return true;
}

static bool test_and_set(uint64_t *bits, uint64_t number)
{
    uint64_t *word = &bits[number % SEEN_BITS / 64], bit = UINT64_C(1) << number % 64;
    bool was_set = *word & bit;
    *word |= bit;
    return was_set;
}

/* Whether the database may have a run with that id. If so, pending writes are flushed, so that a search finds it. */
static bool may_be_stored(struct ingest *ingest, const struct job_id *id)
{
    bool written = known(id->raw) && test_and_set(ingest->written, (uint64_t)id->raw);
    written |= !known(id->raw) && !ingest->some_lack_raw_id;
    ingest->some_lack_raw_id |= !known(id->raw);
    bool by_task = ingest->some_lack_raw_id && known(id->index);
    if (by_task)
        written |= test_and_set(ingest->written, hash_mix((uint64_t)id->leader, 0) + (uint64_t)id->index);
    if (written)
        runs_flush(ingest->store);
    return written || by_task || (id->raw >= ingest->lowest_stored && id->raw <= ingest->highest_stored);
}

static void note_zone_evidence(struct ingest *ingest, const struct record *record, const struct run *moved)
{
    struct label label = label_of_job(&record->id);
    ingest->several_moved |= *ingest->first_moved.text && strcmp(label.text, ingest->first_moved.text) != 0;
    if (*ingest->first_moved.text)
        return;
    ingest->first_moved = label;
    ingest->moved_by = known(record->submit) && known(moved->record.submit)
                           ? record->submit - moved->record.submit
                           : record_held_from(record) - record_held_from(&moved->record);
}

/* The neighbour that is the same run as the record, or NULL. */
static struct run *find_match(struct ingest *ingest, const struct record *record)
{
    struct run *same = NULL, *moved = NULL;
    enum run_match best = MATCH_NONE;
    for (size_t i = 0; i < ingest->neighbours.of.count; i++) {
        struct run *other = &ingest->neighbours.of.items[i];
        enum run_match match = other->record.orphans ? MATCH_NONE : record_match(record, &other->record);
        if (match == MATCH_MOVED && other->id < ingest->first_new_run)
            moved = other;
        if (match > best) {
            best = match;
            same = other;
        }
    }
    if (best == MATCH_MOVED && moved)
        note_zone_evidence(ingest, record, moved);
    return best >= MATCH_LIKELY ? same : NULL;
}

/* Merges into the run the stored runs that it now matches: a fuller record can show that two records are one run. */
static void merge_duplicates(struct ingest *ingest, struct run *run)
{
    for (size_t i = 0; i < ingest->neighbours.of.count && record_anchor(&run->record); i++) {
        struct run *other = &ingest->neighbours.of.items[i];
        if (other->id == run->id || other->record.orphans || record_match(&run->record, &other->record) < MATCH_LIKELY)
            continue;
        run_load_steps(ingest->store, other, &ingest->arena);
        record_merge(&run->record, &other->record, ingest->merger);
        refresh_remove(ingest->store, other);
    }
}

/* Marks what depends on more than one run: the segments of a resized job, and undated runs beside dated ones. */
static void mark_related_runs(struct ingest *ingest, const struct run *run)
{
    const struct record *record = &run->record;
    for (size_t i = 0; i < ingest->neighbours.of.count; i++) {
        const struct run *other = &ingest->neighbours.of.items[i];
        bool undated = !record_anchor(record) || !record_anchor(&other->record);
        if (other->id == run->id)
            continue;
        if (other->record.orphans) {
            map_put(&ingest->orphans.to_retry, &other->id);
        } else if (undated || state_is(record->row.state, "RESIZING") ||
                   state_is(other->record.row.state, "RESIZING")) {
            refresh_mark(ingest->store, run->id);
            refresh_mark(ingest->store, other->id);
        }
        if (undated && !other->record.cluster && !ingest->cluster_for_unnamed)
            ingest->cluster_for_unnamed = record->cluster;
    }
}

static void count_unchanged(struct ingest *ingest, int64_t id, const struct record *record)
{
    ingest->file->counts.unchanged++;
    ingest->some_unmoved |= id < ingest->first_new_run && record_anchor(record);
}

static int64_t merge_into(struct ingest *ingest, struct run *match, const struct feed_item *item)
{
    struct run old = *match;
    if (!match->record.cluster && !ingest->cluster_for_unnamed)
        ingest->cluster_for_unnamed = item->record.cluster;
    run_load_steps(ingest->store, match, &ingest->arena);
    if (!record_merge(&match->record, &item->record, ingest->merger)) {
        if (known(item->digest) && item->digest != match->digest)
            db_run(&ingest->store->db, sql_set_digest, "ii", item->digest, match->id);
        count_unchanged(ingest, match->id, &item->record);
        return match->id;
    }
    ingest->file->counts.updated++;
    ingest->some_unmoved |= match->id < ingest->first_new_run && record_anchor(&item->record);
    match->digest = item->digest;
    merge_duplicates(ingest, match);
    if (match->record.step_count > MAX_STEPS) {
        ingest->orphans.overfull_job = label_of_job(&match->record.id);
        return match->id;
    }
    refresh_save(ingest->store, match, &old);
    mark_related_runs(ingest, match);
    return match->id;
}

/* Returns the id of the run. */
static int64_t store_record(struct ingest *ingest, const struct feed_item *item)
{
    const struct record *record = &item->record;
    ingest->neighbours.of.count = 0;
    if (may_be_stored(ingest, &record->id)) {
        int64_t same = known(item->digest) ? run_with_digest(ingest->store, record, item->digest) : UNKNOWN;
        if (known(same)) {
            count_unchanged(ingest, same, record);
            return same;
        }
        arena_clear(&ingest->arena);
        runs_near(ingest->store, record, record_anchor(record), ingest->some_lack_raw_id, &ingest->neighbours,
                  &ingest->arena);
    }
    struct run *match = find_match(ingest, record);
    if (match)
        return merge_into(ingest, match, item);
    struct run run = {.digest = item->digest, .record = *record};
    ingest->file->counts.added++;
    refresh_save(ingest->store, &run, NULL);
    mark_related_runs(ingest, &run);
    return run.id;
}

static void count_record(struct import_counts *counts, const struct record *record)
{
    const struct row *row = &record->row;
    counts->has_several_clusters |= counts->cluster && counts->cluster != record->cluster;
    counts->cluster = record->cluster;
    counts->first_end = smaller_known(counts->first_end, row->end);
    counts->last_submit = larger(counts->last_submit, known_or(record->submit, row->start));
    counts->steps += (int64_t)record->step_count;
    counts->exported |= row->flags & EXPORTED_ALL;
    counts->clipped += (row->flags & ROW_CLIPPED) != 0;
    if (!row_started(row))
        return;
    counts->held++;
    counts->gpus_unknown += !row->alloc.layout && !known(row_allocated(row, TRES_GPU));
    counts->undated += !known(record_held_from(record));
    counts->first_time = smaller_known(counts->first_time, record_held_from(record));
    counts->last_time = larger(counts->last_time, row_reach(row));
}

static bool check_step_count(struct ingest *ingest)
{
    const char *job = ingest->orphans.overfull_job.text;
    return !*job ||
           fail(ingest->error, "%s: with the steps that are stored, job %s has more than the limit of %d steps",
                ingest->file->source->name, job, MAX_STEPS);
}

static bool is_within_limits(struct ingest *ingest, const struct record *record)
{
    const char *file = ingest->file->source->name;
    int64_t reach = row_reach(&record->row), days = known(reach) ? (reach - record_anchor(record)) / DAY : 0;
    /* Symbols are numbered in the order in which the process meets them. */
    const symbol names[] = {record->cluster, record->account, record->user,        record->group, record->partition,
                            record->qos,     record->wckey,   record->reservation, record->reason};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i] > MAX_NAMES)
            return fail(ingest->error,
                        "%s: more than the limit of 2,000,000 different names of users, accounts and so on", file);
    if (days > 366 && (ingest->long_run_days += days) > MAX_LONG_RUN_DAYS)
        return fail(
            ingest->error,
            "%s: runs of over a year, such as job %s, span more than the limit of 5,000,000 days; check the times",
            file, label_of_job(&record->id).text);
    return ingest->neighbours.of.count <= MAX_RUNS_TO_COMPARE ||
           fail(ingest->error,
                "%s: job %s has more than the limit of %d attempts without a time or a raw id; export Submit and "
                "JobIDRaw too",
                file, label_of_job(&record->id).text, MAX_RUNS_TO_COMPARE);
}

/* Steps without a job row have no user, but may name one in a path. */
static bool is_of_erased_user(struct store *store, const struct record *record)
{
    for (size_t i = 0; record->orphans && i < record->step_count; i++)
        if (names_erased_user(store, record->steps[i].row.name, IN_DATA))
            return true;
    return user_is_erased(store, symbol_slice(record->user));
}

static bool take_record(struct ingest *ingest, struct feed_item *item)
{
    struct record *record = &item->record;
    if (is_of_erased_user(ingest->store, record)) {
        ingest->file->counts.erased++;
        return true;
    }
    if (ingest->file->options->without_commands)
        record->work_dir.length = record->submit_line.length = 0;
    if (!name_cluster(ingest, record))
        return false;
    if (record->orphans) {
        may_be_stored(ingest, &record->id);
        orphan_steps_add(&ingest->orphans, record);
        return true;
    }
    count_record(&ingest->file->counts, record);
    struct window steps = window_effects_mark(&ingest->effects, item);
    int64_t id = store_record(ingest, item);
    window_effects_note(&ingest->effects, record, id, steps);
    if (!item->line)
        *ARRAY_PUSH(ingest->in_reply) = (struct listed_run){id, row_allocated(&record->row, TRES_GPU) > 0};
    return is_within_limits(ingest, record);
}

static void end_reply(struct ingest *ingest, int64_t version)
{
    if (known(version))
        runs_flush(ingest->store);
    for (size_t i = 0; i < ingest->in_reply.count && known(version); i++) {
        db_run(&ingest->store->db, sql_lower_version, "ii", version, ingest->in_reply.items[i].id);
        if (ingest->in_reply.items[i].has_gpus && sqlite3_changes(ingest->store->db.handle))
            refresh_mark(ingest->store, ingest->in_reply.items[i].id);
    }
    ingest->in_reply.count = 0;
}

static void set_aside(struct ingest *ingest, const struct feed_item *item)
{
    const struct job_id *id = &item->record.id;
    import_file_reject(ingest->file, item->line, item->path, item->reason, item->text);
    db_run(&ingest->store->db, sql_name_rejected_job, "ii", known_or(id->leader, id->raw), id->index);
}

static bool take_batch(struct ingest *ingest, struct batch *batch)
{
    for (struct feed_item *item = batch->items.items; item < batch->items.items + batch->items.count; item++) {
        if (item->kind == ITEM_REJECTED)
            set_aside(ingest, item);
        else if (item->kind == ITEM_END_OF_REPLY)
            end_reply(ingest, item->record.version);
        else if (!take_record(ingest, item) || !check_step_count(ingest))
            return false;
    }
    return true;
}

static bool finish(struct ingest *ingest)
{
    if (ingest->several_moved && !ingest->some_unmoved) {
        int64_t minutes = imaxabs(ingest->moved_by) / MINUTE;
        return fail(
            ingest->error,
            "%s: its jobs are in the database already, but %" PRId64 ":%02" PRId64 " hours %s (job %s, for one). One "
            "of the exports was made in another time zone, and they would be counted twice; name this one's zone "
            "with --timezone",
            ingest->file->source->name, minutes / 60, minutes % 60, ingest->moved_by > 0 ? "earlier" : "later",
            ingest->first_moved.text);
    }
    orphan_steps_place(&ingest->orphans);
    window_effects_store(&ingest->effects);
    if (ingest->cluster_for_unnamed) {
        runs_flush(ingest->store);
        time_sets_rename(ingest->store, "", symbol_text(ingest->cluster_for_unnamed));
        db_run(&ingest->store->db, sql_adopt_cluster, "i",
               (int64_t)name_id(ingest->store, ingest->cluster_for_unnamed));
        recount_all_runs(ingest->store);
    }
    return check_step_count(ingest);
}

static struct ingest *begin(struct import_file *file)
{
    struct ingest *ingest = allocate(1, sizeof *ingest);
    struct db *db = &file->store->db;
    *ingest = (struct ingest){file, file->store, file->error, .first_new_run = runs_next_id(file->store)};
    ingest->merger = (struct merger){&ingest->orphans.scratch, &ingest->arena};
    ingest->written = allocate(SEEN_BITS / 64, sizeof *ingest->written);
    ingest->effects = (struct window_effects){file, .now = clock_now()};
    ingest->orphans.file = file;
    ingest->orphans.to_retry = (struct map){.key_size = sizeof(int64_t), .entry_size = sizeof(int64_t)};

    for (sqlite3_stmt *row = db_query(db, sql_stored_ids, ""); db_next(db, row);) {
        ingest->lowest_stored = known_or(db_integer(row, 0), INT64_MAX);
        ingest->highest_stored = db_integer(row, 1);
        ingest->some_lack_raw_id = db_integer(row, 2);
    }
    return ingest;
}

bool import_jobs(struct import_file *file, reader_function *reader)
{
    struct ingest *ingest = begin(file);
    struct feed *feed = feed_start(reader, file->source, file->options);
    bool merged = true;
    size_t batches = 0;
    for (struct batch *batch; merged && (batch = feed_next(feed));) {
        merged = take_batch(ingest, batch);
        if (++batches % 256 == 0)
            show_progress("%" PRId64 " MB, %" PRId64 " runs", batch->position / 1000000,
                          file->counts.added + file->counts.updated + file->counts.unchanged);
    }
    struct error of_reader;
    if (!feed_finish(feed, &of_reader) && merged)
        merged = fail(file->error, "%s", of_reader.message);
    merged = merged && finish(ingest);
    hide_progress();
    orphan_steps_release(&ingest->orphans);
    window_effects_release(&ingest->effects);
    arena_release(&ingest->arena);

    free(ingest->neighbours.of.items);
    free(ingest->in_reply.items);
    free(ingest->written);
    free(ingest);
    return merged;
}
