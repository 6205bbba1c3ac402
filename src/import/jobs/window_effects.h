/* What an export's window means for its runs: which may lack steps, and until when its waiting records were seen. */
#pragma once

#include "import/import_file.h"
#include "read/feed.h"
#include "store/recorded/step_windows.h"

/* It starts as {file, now}. */
struct window_effects {
    struct import_file *file;
    int64_t now;
    ARRAY(struct step_window) cut;
    ARRAY(int64_t) waiting; /* ids of runs */
    int64_t queue_listed_at;
};

/* Sets the record's flags on its steps before it is stored. Returns what window_effects_note needs. */
struct window window_effects_mark(const struct window_effects *effects, struct feed_item *item);
void window_effects_note(struct window_effects *effects, const struct record *record, int64_t run_id,
                         struct window steps);

/* Stores what was noted, after the file's last record. */
void window_effects_store(struct window_effects *effects);
void window_effects_release(struct window_effects *effects);
