/* OpenMetrics and Prometheus' text format: name{label="value",...} number time */
#include "base/decimal.h"
#include "base/hash.h"
#include "base/map.h"
#include "read/gpu/samples.h"

/* The text before the number is the same on every line of a series, so it is read once. */
struct known_series {
    struct {
        uint64_t hashes[2];
    } key;
    bool is_read;
    struct sample_series *series;
    const char *problem;
};

struct openmetrics_reader {
    const struct parse_context *in;
    const struct sample_sink *sink;
    struct map known;
    struct arena arena;
};

static struct slice take_name(struct slice *text)
{
    struct slice name = {text->data, 0};
    for (char c; name.length < text->length && (c = text->data[name.length]); name.length++)
        if (!is_letter(c) && c != '_' && c != ':' && !(is_digit(c) && name.length))
            break;
    *text = slice_trim(slice_after(*text, name.length));
    return name;
}

static struct slice take_field(struct slice *text)
{
    struct slice field = {text->data, 0};
    while (field.length < text->length && !is_blank(text->data[field.length]))
        field.length++;
    *text = slice_trim(slice_after(*text, field.length));
    return field;
}

bool is_openmetrics(struct slice head, const struct read_options *options)
{
    (void)options;
    while (head.length) {
        struct slice line = slice_trim(take_until(&head, '\n'));
        if (slice_begins(line, "# HELP ") || slice_begins(line, "# TYPE ") || slice_begins(line, "{__name__="))
            return true;
        if (line.length && line.data[0] != '#')
            return take_name(&line).length && take_char(&line, '{') && slice_find(line, "=\"");
    }
    return false;
}

/* Takes a value in quotes, and writes it to `room` without its backslashes. */
static bool take_quoted(struct slice *text, char *room, struct slice *value)
{
    *value = (struct slice){room, 0};
    if (!take_char(text, '"'))
        return false;
    while (text->length && text->data[0] != '"') {
        bool is_newline = text->length > 1 && take_char(text, '\\') && text->data[0] == 'n';
        room[value->length++] = (char)(is_newline ? '\n' : text->data[0]);
        *text = slice_after(*text, 1);
    }
    return take_char(text, '"');
}

static bool read_labels(struct slice text, struct arena *arena, struct labels *labels)
{
    char *room = arena_take(arena, text.length);
    labels->values[LABEL_METRIC] = take_name(&text);
    if (!take_char(&text, '{'))
        return !text.length;
    for (text = slice_trim(text); !take_char(&text, '}'); text = slice_trim(text)) {
        struct slice name = take_name(&text), value;
        if (!take_char(&text, '=') || !take_quoted(&text, room, &value))
            return false;
        labels_add(labels, name, value);
        room += value.length;
        text = slice_trim(text);
        take_char(&text, ',');
    }
    return !text.length;
}

/* Takes the metric's name and its labels. The last brace closes the labels, unless an exemplar follows, which no gauge
 * has. */
static struct slice take_head(struct slice *line)
{
    const char *brace = memrchr(line->data, '}', line->length);
    if (!brace)
        return take_field(line);
    struct slice head = slice_between(line->data, brace + 1);
    *line = slice_trim(slice_after(*line, head.length));
    return head;
}

static const struct known_series *find_series(struct openmetrics_reader *reader, struct slice head)
{
    uint64_t hashes[] = {hash_bytes(head.data, head.length, 0), hash_bytes(head.data, head.length, 1)};
    struct known_series *known = map_put(&reader->known, hashes);
    if (known->is_read)
        return known;
    struct labels labels = {.node_label = reader->in->options->node_label};
    known->is_read = true;
    arena_clear(&reader->arena);
    if (read_labels(head, &reader->arena, &labels) && labels.values[LABEL_METRIC].length)
        known->problem = reader->sink->find_series(reader->sink->consumer, &labels, &known->series);
    else if (!slice_find(head, " # ") || reader->sink->keeps_metric(labels.values[LABEL_METRIC]))
        known->problem = "it is not name{label=\"value\",...} number time";
    return known;
}

/* Returns what is wrong with the line, or NULL. Sets *lacks_time instead for a GPU sample without one. */
static const char *read_sample(struct openmetrics_reader *reader, struct slice line, bool *lacks_time)
{
    const struct known_series *entry = find_series(reader, take_head(&line));
    int64_t at = reader->in->options->at;
    double value, number = (double)at;
    if (!entry->series)
        return entry->problem;
    if (!decimal_parse(take_field(&line), &value))
        return "its value is no number";
    if ((*lacks_time = !line.length && !known(at)))
        return NULL;
    int64_t time = !line.length || decimal_parse(line, &number) ? unix_milliseconds(number) : UNKNOWN;
    if (!known(time))
        return "its time is neither Unix seconds nor milliseconds";
    reader->sink->add(entry->series, time, value);
    return NULL;
}

bool read_openmetrics(const struct parse_context *in, const struct sample_sink *sink)
{
    struct openmetrics_reader reader = {in, sink, .known = MAP_OF(struct known_series)};
    struct source *source = in->source;
    int64_t before = source->consumed;
    bool read = true;
    for (struct slice line; read && source_take_line(source, &line); before = source->consumed) {
        bool is_whole = source->consumed - before > (int64_t)line.length, lacks_time = false;
        line = slice_trim(line);
        const char *problem = line.length && line.data[0] != '#' ? read_sample(&reader, line, &lacks_time) : NULL;
        if ((problem || lacks_time) && !is_whole && source->line > 1)
            read = source_fail(source, source->line, in->error, "the file is cut off; fetch or copy it again");
        else if (lacks_time)
            read = source_fail(source, source->line, in->error,
                               "the sample has no timestamp; export from Prometheus, or give the time of this one "
                               "scrape with --at");
        else if (problem)
            read = reject_line(in, source->line, problem, line);
    }
    map_release(&reader.known);
    arena_release(&reader.arena);
    return read;
}
