/* What an import tells its user at the end. */
#include "import/import.h"

#include "base/buffer.h"
#include "import/summary.sql.h"
#include "read/sacct/columns.h"

#include <limits.h>
#include <unistd.h>

enum {
    ROWS_NAMED = 5
};

/* The log has absolute paths. People know their files by the path from here. */
static const char *from_here(const char *path)
{
    char folder[PATH_MAX];
    size_t length = getcwd(folder, sizeof folder) ? strlen(folder) : 0;
    return length > 1 && strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : path;
}

static int64_t name_rejected_rows(const struct importer *importer)
{
    struct db *db = &importer->store->db;
    int64_t count = 0;
    for (size_t i = 0; i < importer->imports.count; i++)
        for (sqlite3_stmt *row = db_query(db, sql_rejected, "i", importer->imports.items[i]); db_next(db, row);) {
            if (++count > ROWS_NAMED)
                continue;
            const char *file = from_here(db_text(row, 0));
            if (db_text(row, 2))
                complain("%s: %s: set aside: %s", file, db_text(row, 2), db_text(row, 3));
            else if (db_integer(row, 5))
                complain("%s:%" PRId64 ": set aside: %s (%s)", file, db_integer(row, 1), db_text(row, 3),
                         db_text(row, 4));
            else
                complain("%s:%" PRId64 ": set aside: %s", file, db_integer(row, 1), db_text(row, 3));
        }
    return count;
}

static void advise(const struct tally *tally)
{
    struct buffer lacking = {0};
    if (tally->undated == tally->held)
        buffer_add_item(&lacking, ", ", "times");
    if (tally->gpus_unknown == tally->held)
        buffer_add_item(&lacking, ", ", "GPU counts");
    if (!(tally->exported & EXPORTED_CPU))
        buffer_add_item(&lacking, ", ", "CPU time");
    if (!(tally->exported & EXPORTED_GPU_UTIL))
        buffer_add_item(&lacking, ", ", "GPU utilization");
    if (!tally->steps)
        buffer_add_item(&lacking, ", ", "steps");
    if (lacking.length)
        say("This export has no %s, so some figures are unavailable. A full one:\n"
            "  SLURM_TIME_FORMAT=%%s sacct -a -D -P --noconvert -S FROM -E TO -o %s",
            buffer_text(&lacking), recommended_columns);
    if (tally->clipped)
        say("It was made with sacct -T, which cuts runs at its window; leave -T out.");
    buffer_release(&lacking);
}

static void sum_up(const struct input_tally *input, bool rehearsed)
{
    const struct tally *tally = &input->tally;
    struct buffer line = {0};
    buffer_format(&line, "%s %s: %" PRId64 " new, %" PRId64 " updated, %" PRId64 " unchanged",
                  rehearsed ? "Would import" : "Imported", input->counts, tally->added, tally->updated,
                  tally->unchanged);
    if (tally->erased)
        buffer_format(&line, ", %" PRId64 " of erased users left out", tally->erased);
    if (known(tally->first_time) && known(tally->last_time))
        buffer_format(&line, ", from %s to %s", label_of_day(day_of_time(tally->first_time)).text,
                      label_of_day(day_of_time(tally->last_time)).text);
    say("%s.", buffer_text(&line));
    buffer_release(&line);
    if (tally->held)
        advise(tally);
}

enum exit_status importer_finish(struct importer *importer, bool quiet)
{
    int64_t rejected = name_rejected_rows(importer);
    for (size_t i = 0; i < importer->tallies.count && !quiet; i++)
        sum_up(&importer->tallies.items[i], importer->store->rehearsing);
    if (rejected)
        say("%" PRId64 " row%s set aside; 'slurm-analyze imports --rejected' lists them.", rejected,
            rejected == 1 ? " was" : "s were");
    if (importer->failed_files)
        say("%" PRId64 " file%s refused and changed nothing.", importer->failed_files,
            importer->failed_files == 1 ? " was" : "s were");
    free(importer->imports.items);
    free(importer->tallies.items);
    free(importer->zone);
    return importer->failed_files ? STATUS_FAILED : rejected ? STATUS_ATTENTION : STATUS_DONE;
}
