/* A CSV of job_id,key,value, and optionally cluster. A value may come before its job does. */
#include "import/counting.h"
#include "import/import.h"
#include "import/input_metrics.sql.h"
#include "import/sheet_input.h"
#include "job/job.h"
#include "slurm/syntax.h"

#include <math.h>

enum metric_column {
    JOB,
    KEY,
    VALUE,
    CLUSTER
};

enum {
    MAX_KEY_LENGTH = 64,
    MOST_KEYS = 200
};

static const struct sheet_column columns[] = {{"job_id,jobid,job,slurm_job_id", SHEET_TEXT, false},
                                              {"key,metric", SHEET_TEXT, false},
                                              {"value", SHEET_TEXT, false},
                                              {"cluster", SHEET_TEXT, false},
                                              {0}};

/* If every value is a number, the sheet can tell how the file spells them. */
static bool read_sheet(struct import_file *file, struct sheet *sheet, struct sheet_column *room, struct error *error)
{
    memcpy(room, columns, sizeof columns);
    room[VALUE].type = SHEET_NUMBER;
    if (sheet_input_read(file, sheet, room, error))
        return true;
    sheet_release(sheet);
    return sheet_input_read(file, sheet, columns, error);
}

static bool recognises(struct slice head, const struct read_options *options)
{
    return !options->columns && sheet_input_delimiter(head, columns, VALUE + 1);
}

struct checked_key {
    symbol key;
    bool is_checked, is_built_in;
};

/* Returns what is wrong with the row, or NULL. */
static const char *check_row(const struct sheet_cell *cells, struct map *keys, struct job_id *id)
{
    int64_t step;
    if (!parse_job_id(cells[JOB].text, id, &step) || known(step) || id->form == ID_UNSTARTED_TASKS)
        return "its job id is none of 123, 123_7 and 123+1";
    if (!cells[KEY].text.length || cells[KEY].text.length > MAX_KEY_LENGTH)
        return "its key is empty, or longer than 64 bytes";
    struct checked_key *key = map_put(keys, &(symbol){symbol_of(cells[KEY].text)});
    key->is_built_in = key->is_checked ? key->is_built_in : job_key_is_built_in(cells[KEY].text);
    key->is_checked = true;
    return key->is_built_in ? "its key is a built-in one, which cannot be replaced" : NULL;
}

/* What looks like a number is stored as one. */
static void bind_value(sqlite3_stmt *statement, struct slice text, bool has_decimal_commas)
{
    char digits[40] = "", *end;
    if (text.length < sizeof digits &&
        strspn(text.data, has_decimal_commas ? "0123456789+-.,eE" : "0123456789+-.eE") == text.length)
        memcpy(digits, text.data, text.length);
    if (strchr(digits, ','))
        *strchr(digits, ',') = '.';
    double real = strtod(digits, &end);
    int64_t whole;
    if (slice_to_number(text, &whole))
        sqlite3_bind_int64(statement, 4, whole);
    else if (*digits && !*end && isfinite(real))
        sqlite3_bind_double(statement, 4, real);
    else
        sqlite3_bind_text(statement, 4, text.data, (int)text.length, SQLITE_TRANSIENT);
}

/* The first column of its first row, or UNKNOWN. */
static int64_t run_for_row(struct import_file *file, const char *sql, const struct sheet_cell *cells,
                           const struct job_id *id, bool has_decimal_commas)
{
    struct db *db = &file->store->db;
    const char *cluster = cells[CLUSTER].text.length ? cells[CLUSTER].text.data : file->options->cluster;
    sqlite3_stmt *statement = db_query(db, sql, "stt", cells[KEY].text, label_of_job(id).text, cluster ? cluster : "");
    bind_value(statement, cells[VALUE].text, has_decimal_commas);
    int64_t answer = db_next(db, statement) ? db_integer(statement, 0) : UNKNOWN;
    sqlite3_reset(statement);
    return answer;
}

static bool read_metrics(struct import_file *file, struct error *error)
{
    struct sheet sheet;
    struct map keys = MAP_OF(struct checked_key);
    bool has_decimal_commas = sheet_input_delimiter(file->source->window, columns, VALUE + 1) != ',';
    symbol cluster;
    struct sheet_column numeric[COUNT_OF(columns)];
    bool is_sound = read_sheet(file, &sheet, numeric, error);
    for (size_t i = 0; i < sheet.rows.count && is_sound; i++) {
        const struct sheet_cell *cells = sheet.rows.items[i].cells;
        struct job_id id;
        const char *problem = check_row(cells, &keys, &id);
        if (keys.count > MOST_KEYS) {
            is_sound = sheet_fail(&sheet, sheet.rows.items[i].line, error,
                                  "there are more than %d different keys, and each becomes a column", MOST_KEYS);
        } else if (problem) {
            import_file_reject(file, sheet.rows.items[i].line, NULL, problem, cells[KEY].text);
        } else if (cells[VALUE].text.length &&
                   (is_sound = cells[CLUSTER].text.length || import_file_default_cluster(file, &cluster, error))) {
            int64_t differs = run_for_row(file, sql_has_other_value, cells, &id, has_decimal_commas);
            run_for_row(file, sql_save, cells, &id, has_decimal_commas);
            count_imported(&file->counts, differs);
        }
    }
    map_release(&keys);
    sheet_release(&sheet);
    return is_sound;
}

const struct input input_metrics = {"custom metrics", "metric values", 44, recognises, read_metrics};
