#include "import/jobs/run_changes.h"

#include "import/jobs/run_changes.sql.h"
#include "slurm/syntax.h"

struct run_change {
    struct import_file *file;
    int64_t run_id;
};

static void note(struct run_change change, struct slice field, struct slice before, struct slice after)
{
    db_run(&change.file->store->db, sql_add, "iisss", change.run_id, change.file->exported_ms / 1000, field, before,
           after);
}

/* A name that was unknown is no correction. Nor is it one if a job starts in one of the partitions that it asked for.
 */
static bool note_names(struct run_change change, const struct record *before, const struct record *after)
{
    const struct {
        const char *field;
        symbol before, after;
        bool was_known, counts;
    } names[] = {
        {"user", before->user, after->user, !is_bare_id(before->user) && !slice_has(symbol_slice(before->user), '+'),
         true},
        {"group", before->group, after->group, !is_bare_id(before->group), true},
        {"account", before->account, after->account, before->account || before->blank_fields & BLANK_ACCOUNT, true},
        {"partition", before->partition, after->partition, before->partition && row_started(&before->row), false},
        {"qos", before->qos, after->qos, before->qos, false},
        {"wckey", before->wckey, after->wckey, before->wckey || before->blank_fields & BLANK_WCKEY, false},
        {"reservation", before->reservation, after->reservation, before->reservation, false},
    };
    bool counts = false;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].was_known && names[i].before != names[i].after) {
            note(change, slice_of(names[i].field), symbol_slice(names[i].before), symbol_slice(names[i].after));
            counts |= names[i].counts;
        }
    return counts;
}

static struct label label_of_amount(uint32_t tres, int64_t amount)
{
    return tres_is_allocated_in_mib(tres) ? label_format("%" PRId64 "M", amount / MIB)
                                          : label_format("%" PRId64, amount);
}

static bool note_amounts(struct run_change change, const struct readings *before, const struct readings *after)
{
    bool differ = false;
    for (size_t i = 0; i < readings_count(before); i++) {
        const struct layout_entry *entry = &before->layout->entries[i];
        struct reading old = reading_at(before, i), now = readings_find(after, entry);
        if ((entry->kind != KIND_ALLOC && !is_allocation_column(entry)) || !reading_differs(old, now))
            continue;
        note(change, tres_name(entry->tres), slice_of(label_of_amount(entry->tres, old.value).text),
             slice_of(label_of_amount(entry->tres, now.value).text));
        differ = true;
    }
    return differ;
}

static struct label label_of_limit(int64_t seconds)
{
    return known(seconds) ? label_format("%" PRId64 " minutes", seconds / MINUTE) : (struct label){"UNLIMITED"};
}

bool run_changes_note_former_user(struct import_file *file, const struct run *run, const struct record *earlier)
{
    const struct record *record = &run->record;
    if (earlier->user == record->user || is_bare_id(earlier->user) || slice_has(symbol_slice(earlier->user), '+'))
        return false;
    db_run(&file->store->db, sql_add_former_user, "iitt", run->id,
           record->row.rank == RANK_RUNNING ? row_reach(&record->row) : record->export_order / 1000,
           symbol_text(earlier->user), symbol_text(record->user));
    return sqlite3_changes(file->store->db.handle);
}

void run_changes_note(struct import_file *file, int64_t run_id, const struct record *before, const struct record *after)
{
    struct run_change change = {file, run_id};
    bool counts = note_names(change, before, after);
    counts |= note_amounts(change, &before->row.alloc, &after->row.alloc);
    counts |= note_amounts(change, &before->row.usage, &after->row.usage);
    if (before->time_limit != after->time_limit &&
        (known(before->time_limit) || before->blank_fields & BLANK_TIME_LIMIT))
        note(change, slice_of("time limit"), slice_of(label_of_limit(before->time_limit).text),
             slice_of(label_of_limit(after->time_limit).text));
    if (counts && !file->counts.corrected++)
        file->counts.first_corrected = label_of_job(&after->id);
}
