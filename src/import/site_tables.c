/* Stores the tables that a site writes itself: custom metrics and application rules. */
#include "base/text/pattern.h"
#include "import/import_file.h"
#include "import/site_tables.sql.h"
#include "read/table/job_metrics.h"
#include "read/table/sheet.h"
#include "store/forget/erased_users.h"

/* Runs a statement on the key, job, cluster and value. Returns the first column of its first row, or UNKNOWN. */
static int64_t run_for_metric(struct import_file *file, const char *sql, const struct metric_row *row)
{
    struct db *db = &file->store->db;
    sqlite3_stmt *statement =
        db_query(db, sql, "stss", row->key, label_of_job(&row->job).text,
                 row->cluster.length ? row->cluster : slice_of(file->options->cluster), row->value);
    if (known(row->integer))
        sqlite3_bind_int64(statement, 4, row->integer);
    else if (row->is_number)
        sqlite3_bind_double(statement, 4, row->real);
    int64_t result = db_next(db, statement) ? db_integer(statement, 0) : UNKNOWN;
    sqlite3_reset(statement);
    return result;
}

/* A value may come before its job does. */
static bool store_metric(void *consumer, const struct metric_row *row)
{
    struct import_file *file = consumer;
    symbol only_cluster = 0;
    if (names_erased_user(file->store, row->key, IN_KEY) || names_erased_user(file->store, row->value, IN_DATA)) {
        file->counts.erased++;
        return true;
    }
    if (!row->cluster.length && !import_file_default_cluster(file, &only_cluster, file->error))
        return false;
    count_imported(&file->counts, run_for_metric(file, sql_has_other_value, row));
    run_for_metric(file, sql_save_metric, row);
    return true;
}

bool import_metrics(struct import_file *file)
{
    return read_metric_table(&file->in, store_metric);
}

static const struct sheet_column rule_columns[] = {
    {"pattern,regex,regexp", SHEET_TEXT, true}, {"application,app", SHEET_TEXT, true}, {0}};

const struct delimited_format rule_table = {.columns = rule_columns};

/* The rules of a file replace all earlier ones. */
bool import_application_rules(struct import_file *file)
{
    struct sheet sheet;
    bool read = sheet_read_source(&sheet, file->source, rule_columns, DATE_ORDER_UNKNOWN, file->error);
    db_run(&file->store->db, sql_delete_rules, "");
    for (size_t i = 0; i < sheet.rows.count && read; i++, file->counts.added++) {
        const struct sheet_row *row = &sheet.rows.items[i];
        struct pattern *pattern = pattern_compile(row->cells[0].text, file->error);
        read = pattern || sheet_fail(&sheet, row->line, file->error, "%s", file->error->message);
        pattern_free(pattern);
        db_run(&file->store->db, sql_add_rule, "ss", row->cells[0].text, row->cells[1].text);
    }
    sheet_release(&sheet);
    return read;
}
