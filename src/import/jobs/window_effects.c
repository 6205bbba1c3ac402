#include "import/jobs/window_effects.h"

#include "import/jobs/window_effects.sql.h"
#include "store/derived/refresh.h"

struct window window_effects_mark(const struct window_effects *effects, struct feed_item *item)
{
    struct record *record = &item->record;
    struct row *row = &record->row;
    struct window declared = effects->file->options->window, steps = window_closed(declared);
    /* Without any step so far, the export may be one of sacct -X. */
    if (!known(row->start) || !effects->file->counts.steps || row->rank < RANK_PENDING)
        return ALL_HISTORY;
    if (steps.since <= row->start)
        steps.since = UNKNOWN;
    if (!row_finished(row))
        steps.until = smaller(steps.until, known(declared.until) ? effects->now : row_reach(row));
    else if (steps.until >= row->end)
        steps.until = INT64_MAX;
    int64_t flag = known(steps.since) || steps.until < INT64_MAX ? ROW_STEPS_CUT : 0;
    if (!flag && known(declared.since) &&
        (!record->step_count || steps_begin_late(record, row->start) || steps_leave_gaps(record)))
        flag = ROW_ALL_STEPS;
    flag |= flag == ROW_STEPS_CUT && row_finished(row) ? ROW_ONCE_CUT : 0;
    row->flags |= flag;
    item->digest ^= known(item->digest) ? flag : 0;
    return flag & ROW_STEPS_CUT ? steps : ALL_HISTORY;
}

void window_effects_note(struct window_effects *effects, const struct record *record, int64_t run_id,
                         struct window steps)
{
    struct import_file *file = effects->file;
    export_times_add(file_times_of(&file->times, TIME_OF_JOBS, record->cluster), record, effects->now);
    if (!window_is_empty(steps))
        *ARRAY_PUSH(effects->cut) = (struct step_window){run_id, steps};
    if (record->row.rank == RANK_PENDING)
        *ARRAY_PUSH(effects->waiting) = run_id;
    if (known(record->seen) && record->seen != effects->queue_listed_at)
        time_set_add(file->store, TIME_OF_QUEUE, symbol_text(record->cluster),
                     (struct window){record->seen, record->seen + 1});
    effects->queue_listed_at = record->seen;
}

void window_effects_store(struct window_effects *effects)
{
    struct import_file *file = effects->file;
    struct store *store = file->store;
    /* An export shows each job as it is when it is made, which is after all else that it shows. */
    int64_t seen = UNKNOWN;
    for (size_t i = 0; i < file->times.of.count; i++) {
        const struct export_times *times = &file->times.of.items[i].times;
        int64_t made_by = export_made_by(times, time_of_export(file), effects->now);
        seen = larger(seen, larger(times->last_time, smaller(file->options->window.until, made_by)));
    }
    step_windows_add(store, effects->cut.items, effects->cut.count);
    for (size_t i = 0; i < effects->waiting.count && known(seen); i++)
        db_run(&store->db, sql_see_waiting, "ii", seen, effects->waiting.items[i]);
    refresh_mark_rows(store, db_query(&store->db, sql_waiting_remainders, ""));
}

void window_effects_release(struct window_effects *effects)
{
    free(effects->cut.items);
    free(effects->waiting.items);
}
