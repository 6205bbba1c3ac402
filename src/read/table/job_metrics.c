#include "read/table/job_metrics.h"

#include "base/decimal.h"
#include "base/map.h"
#include "read/table/delimited_table.h"
#include "read/table/locale_number.h"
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
    MAX_KEYS = 200
};

static const struct sheet_column columns[] = {{"job_id,job,slurm_job_id", SHEET_TEXT, true},
                                              {"key,metric", SHEET_TEXT, true},
                                              {"value", SHEET_TEXT, true},
                                              {"cluster", SHEET_TEXT, false},
                                              {0}};
const struct delimited_format metric_table = {.columns = columns};

struct metric_key {
    symbol key;
    bool is_built_in;
};

struct metric_reader {
    struct delimited_table table;
    struct map keys;
    struct number_style style;
    bool has_text_values; /* so 10.100.200.123 may be no number with thousands marks */
};

/* Learns from the current row how the file spells numbers. False if its value is no number. */
static bool learn_style(struct metric_reader *reader, struct locale_number *number)
{
    struct slice value = reader->table.cells[VALUE];
    bool is_number = locale_number_parse(value, number, &reader->table.fields.arena) && !number->unit.length;
    reader->has_text_values |= value.length && !is_number;
    if (is_number)
        number_style_learn(&reader->style, number);
    return is_number;
}

static void read_value(struct metric_reader *reader, struct metric_row *row)
{
    struct arena *arena = &reader->table.fields.arena;
    struct locale_number number;
    struct slice text = row->value;
    char delimiter = reader->table.delimiter[0];
    const char *comma = delimiter == ',' ? NULL : slice_find(text, ",");
    if (learn_style(reader, &number) && !reader->has_text_values &&
        locale_number_settle(&number, reader->style, delimiter, arena))
        text = number.text;
    else if (comma)
        text = slice_of(arena_format(arena, "%.*s.%.*s", SLICE(slice_between(text.data, comma)),
                                     SLICE(slice_between(comma + 1, slice_end(text)))));
    /* decimal_parse also takes hexadecimal, which here is more likely a name or a checksum. */
    row->is_number = text.length < 40 && !slice_has(text, 'x') && !slice_has(text, 'X') &&
                     decimal_parse(text, &row->real) && isfinite(row->real);
    if (!slice_to_number(text, &row->integer))
        row->integer = UNKNOWN;
}

/* Returns what is wrong with the row's job or key, or NULL. */
static const char *read_job_and_key(struct metric_reader *reader, const struct read_options *options,
                                    struct metric_row *row)
{
    int64_t step;
    if (!parse_job_id(reader->table.cells[JOB], &row->job, &step) || known(step) || row->job.form == ID_UNSTARTED_TASKS)
        return "its job id is none of 123, 123_7 and 123+1";
    if (!row->key.length || row->key.length > MAX_KEY_LENGTH)
        return "its key is empty, or longer than 64 bytes";
    size_t known_keys = reader->keys.count;
    struct metric_key *key = map_put(&reader->keys, &(symbol){symbol_of(row->key)});
    if (reader->keys.count > known_keys)
        key->is_built_in = options->is_built_in_key && options->is_built_in_key(row->key);
    if (reader->keys.count > MAX_KEYS)
        delimited_fail(&reader->table, "there are more than %d different keys, and each becomes a column", MAX_KEYS);
    return key->is_built_in ? "its key is a built-in one, which cannot be replaced" : NULL;
}

bool read_metric_table(const struct parse_context *in, bool (*take)(void *consumer, const struct metric_row *row))
{
    struct metric_reader reader = {.keys = MAP_OF(struct metric_key)};
    struct delimited_table *table = &reader.table;
    /* A first pass over the first megabyte lets later rows show how to read 1.250 in an early one. */
    struct source head = {in->source->name, .window = in->source->window};
    struct locale_number number;
    for (delimited_open(table, &head, &metric_table, NULL, &head.error); delimited_next(table);)
        if (table->last_line.is_whole || head.consumed + (int64_t)head.window.length < FIRST_READ)
            learn_style(&reader, &number);
    delimited_close(table);
    bool read = true;
    for (delimited_open(table, in->source, &metric_table, NULL, in->error); read && delimited_next(table);) {
        struct metric_row row = {
            .cluster = table->cells[CLUSTER], .key = table->cells[KEY], .value = table->cells[VALUE]};
        const char *problem = read_job_and_key(&reader, in->options, &row);
        read_value(&reader, &row);
        read = problem ? reject_line(in, table->line, problem, row.key) : !row.value.length || take(in->consumer, &row);
    }
    map_release(&reader.keys);
    return delimited_close(table) && read;
}
