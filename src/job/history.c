#include "job/history.h"

#include "base/time/datetime.h"
#include "job/history.sql.h"
#include "store/amend/amended_runs.h"

void job_history(const struct job_match *match, void (*write)(void *context, const char *heading, struct slice text),
                 void *context)
{
    struct db *db = &match->store->db;
    struct arena *arena = match->arena;
    for (sqlite3_stmt *row = db_query(db, sql_changes, "i", match->run->id); db_next(db, row);)
        write(context, "Changed",
              slice_of(arena_format(arena, "%s, in the export of %s", db_text(row, 1),
                                    label_of_moment(db_integer(row, 0)).text)));
    for (sqlite3_stmt *row = db_query(db, sql_amendments, "i", match->run->id); db_next(db, row);)
        write(context, "Amended",
              slice_of(arena_format(arena, "%s, by %s on %s (amendment %" PRId64 "): %s", db_text(row, 4),
                                    db_text(row, 2), label_of_moment(db_integer(row, 0)).text, db_integer(row, 1),
                                    db_text(row, 3))));
    struct run exported = *match->run;
    struct buffer names = {0};
    exported.record = run_as_exported(match->store, match->run);
    for (enum dimension i = 0; i < AMENDABLE_COUNT; i++) {
        symbol name = run_dimension(&exported, i);
        if (name != run_dimension(match->run, i))
            buffer_format(&names, "%s%s %s", names.length ? ", " : "", amendment_fields[i],
                          name ? symbol_text(name) : "none");
    }
    if (names.length)
        write(context, "As exported", buffer_slice(&names));
    buffer_release(&names);
}
