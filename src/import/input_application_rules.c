/* A CSV of pattern,application. It replaces the rules before it. */
#include "base/pattern.h"
#include "import/import.h"
#include "import/input_application_rules.sql.h"
#include "import/sheet_input.h"

static const struct sheet_column columns[] = {
    {"pattern,regex,regexp", SHEET_TEXT, true}, {"application,app", SHEET_TEXT, true}, {0}};

static bool recognises(struct slice head, const struct read_options *options)
{
    return !options->columns && sheet_input_delimiter(head, columns, 2);
}

static bool read_rules(struct import_file *file, struct error *error)
{
    struct sheet sheet;
    bool is_sound = sheet_input_read(file, &sheet, columns, error);
    db_run(&file->store->db, sql_forget_all, "");
    for (size_t i = 0; i < sheet.rows.count && is_sound; i++, file->counts.added++) {
        const struct sheet_row *row = &sheet.rows.items[i];
        struct error cause;
        struct pattern *pattern = pattern_compile(row->cells[0].text, &cause);
        is_sound = pattern || sheet_fail(&sheet, row->line, error, "%s", cause.message);
        pattern_free(pattern);
        db_run(&file->store->db, sql_add, "ss", row->cells[0].text, row->cells[1].text);
    }
    sheet_release(&sheet);
    return is_sound;
}

const struct input input_application_rules = {"application rules", "application rules", 43, recognises, read_rules};
