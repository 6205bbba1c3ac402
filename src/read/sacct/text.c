/* Finds the rows in sacct's text, where a row may span lines and a line may be no row. */
#include "base/hash.h"
#include "read/job_readers.h"
#include "read/sacct/cut_values.h"
#include "read/sacct/jobs.h"
#include "read/sacct/layout.h"
#include "read/sacct/notices.h"
#include "read/sacct/split.h"
#include "read/sacct/xdmod.h"
#include "read/unsupported_input.h"

enum {
    MAX_LINES_BEFORE_HEADER = 100,
    BYTES_TO_LINE_UP = 64 << 10,     /* of the rows from which a header learns where its columns stand */
    MAX_LINES_BETWEEN_ROWS = 2000000 /* a spreadsheet may save a million empty ones */
};

struct text_reader {
    struct source *source;
    const struct read_options *options;
    struct sacct_header header, candidate;
    struct row_parser parser;
    struct job_collector jobs;
    struct cells cells;

    int64_t last_row_line;
    int64_t first_joinable_line; /* lines before this one are not joined into rows */
    struct error notice;         /* the first error that sacct printed */
    const char *xdmod_list;      /* the columns in use, if it is Open XDMoD's log */
    bool was_cut[CELL_COUNT];    /* some value of the column */
    symbol cluster;              /* of the lined-up rows so far that name one whole */
};

static struct slice window_text(const struct text_reader *reader, size_t begin, size_t end)
{
    return (struct slice){reader->source->window.data + begin, end - begin};
}

static void consume(struct text_reader *reader, const struct line *last, int64_t lines)
{
    source_consume(reader->source, last->next);
    reader->source->line += lines;
}

static bool parse_cells(struct text_reader *reader)
{
    return row_parse(&reader->parser, reader->cells.of.items, reader->jobs.has_job ? &reader->jobs.job : NULL);
}

/* Pads a row that lacks only columns which may be left out: unnamed ones, and a last one of text. */
static void pad_cells(struct text_reader *reader, bool whole_line)
{
    const struct sacct_header *header = &reader->header;
    struct cells *cells = &reader->cells;
    while (cells->of.count > header->count && !cells->of.items[cells->of.count - 1].length)
        cells->of.count--;
    size_t needed = header->count;
    while (needed > 1 && !*header->columns[needed - 1]->name)
        needed--;
    if (whole_line && needed > 2 && header->columns[needed - 1]->shape <= SHAPE_LIST)
        needed--;
    struct slice end = {slice_end(cells->of.items[cells->of.count - 1]), 0};
    while (cells->of.count >= needed && cells->of.count < header->count)
        *ARRAY_PUSH(cells->of) = end;
}

static bool wrong_count(struct text_reader *reader, size_t count)
{
    if (count > MAX_PIECES)
        return fail(&reader->parser.problem, "it has more than the limit of %d fields", MAX_PIECES);
    return fail(&reader->parser.problem, "it has %zu field%s, and the header %zu", count, PLURAL(count),
                reader->header.count);
}

static bool parse_unquoted(struct text_reader *reader, struct slice text, bool may_lack_last, bool spans_lines)
{
    split_at_delimiters(&reader->header, text, &reader->cells);
    size_t count = reader->cells.of.count;
    if (count == reader->header.count && !spans_lines)
        return parse_cells(reader);
    if (count < reader->header.count)
        pad_cells(reader, may_lack_last);
    enum regrouping outcome = split_regroup(&reader->header, &reader->cells);
    if (outcome == REGROUPING_IMPOSSIBLE && count > reader->header.count) {
        /* sacct -p ends each row with a delimiter, which --columns does not list. */
        reader->cells.of.count -= !reader->cells.of.items[count - 1].length;
        outcome = split_regroup(&reader->header, &reader->cells);
    }
    if (outcome == REGROUPING_AMBIGUOUS)
        return fail(&reader->parser.problem, "its text contains the delimiter, and can be split in several ways; "
                                             "export with another --delimiter, or with free text last");
    return outcome == REGROUPED ? parse_cells(reader) : wrong_count(reader, count);
}

/* Reads the row that begins at `begin` as CSV, which may take further lines. */
static bool parse_quoted(struct text_reader *reader, size_t begin, struct line *last, int64_t *lines)
{
    struct line line = *last;
    if (reader->header.delimiter_length != 1 || !slice_has(window_text(reader, begin, line.end), '"'))
        return false;
    int64_t count;
    if (cells_split_csv(&reader->cells, reader->header.delimiter[0], reader->source, begin, &line, &count) !=
        CSV_ROW_READ)
        return false;
    pad_cells(reader, line.is_whole);
    if (reader->cells.of.count != reader->header.count)
        return wrong_count(reader, reader->cells.of.count);
    if (!parse_cells(reader))
        return false;
    *last = line;
    *lines = count;
    return true;
}

/* Reads a line that is a row by itself, or begins one in CSV. */
static bool parse_line(struct text_reader *reader, size_t begin, struct line *last, int64_t *lines)
{
    *lines = 1;
    if (reader->header.may_be_csv && parse_quoted(reader, begin, last, lines))
        return true;
    if (reader->parser.fatal)
        return false;
    struct error as_quoted;
    bool has_quotes = reader->header.may_be_csv && slice_has(window_text(reader, begin, last->end), '"');
    if (has_quotes)
        as_quoted = reader->parser.problem;
    if (parse_unquoted(reader, window_text(reader, begin, last->end), false, false))
        return true;
    if (has_quotes && *as_quoted.message && !reader->parser.fatal)
        reader->parser.problem = as_quoted;
    return !reader->header.may_be_csv && !reader->parser.fatal && parse_quoted(reader, begin, last, lines);
}

static bool is_header_at(struct text_reader *reader, size_t begin, const struct line *line)
{
    struct source *source = reader->source;
    if (source->window.length < line->next + BYTES_TO_LINE_UP && source->window.length < MAX_RECORD_BYTES)
        source_extend(source);
    struct slice text = window_text(reader, begin, line->end);
    take_word(&text, BYTE_ORDER_MARK);
    const struct sacct_header *found = &reader->candidate;
    bool is_header =
        header_from_line(&reader->candidate, text, slice_after(source->window, line->next), reader->options->delimiter);
    if (reader->header.count && reader->options->delimiter && !slice_find(text, reader->options->delimiter))
        return false;
    /* Below rows, a line that looks like a header may belong to a job's script that calls sacct. */
    return is_header &&
           (!reader->last_row_line || found->is_certain ||
            (found->count > 2 && strcmp(found->delimiter, reader->header.delimiter) == 0 && !found->padded));
}

static bool begins_row_or_header(struct text_reader *reader, size_t begin, struct line line)
{
    int64_t lines;
    return is_header_at(reader, begin, &line) || parse_line(reader, begin, &line, &lines) ||
           parse_unquoted(reader, window_text(reader, begin, line.end), line.is_whole, false);
}

/* Whether the cells before a line's first break could begin a row, and the break is in free text. */
static bool may_continue(struct text_reader *reader, struct slice text)
{
    const struct sacct_header *header = &reader->header;
    split_at_delimiters(header, text, &reader->cells);
    for (size_t i = 0; i < header->count && i < reader->cells.of.count; i++) {
        if (header->columns[i]->shape == SHAPE_FREE)
            return i + 1 < header->count;
        if (!shape_allows(header->columns[i]->shape, reader->cells.of.items[i]))
            break;
    }
    return false;
}

/* Joins lines until they make a row, but never takes in a line that is a row alone. */
static bool parse_joined(struct text_reader *reader, struct line *last, int64_t *lines)
{
    struct line line = *last;
    if (reader->source->line < reader->first_joinable_line || !may_continue(reader, window_text(reader, 0, line.end)))
        return false;
    for (int64_t count = 2; count <= MAX_LINES_IN_ROW; count++) {
        size_t begin = line.next;
        if (!source_find_line(reader->source, begin, &line) || begins_row_or_header(reader, begin, line))
            return false;
        if (!slice_find(window_text(reader, begin, line.end), reader->header.delimiter))
            continue;
        if (parse_unquoted(reader, window_text(reader, 0, line.end), false, true)) {
            *last = line;
            *lines = count;
            return true;
        }
        if (reader->cells.of.count > reader->header.count + 200 && count > 8)
            break;
    }
    /* Trying again from each of those lines would take quadratic time. */
    reader->first_joinable_line = reader->source->line + 8;
    return false;
}

/* A row without a cluster joins the only one there is, which is wrong if the file has another. */
static bool check_cluster(struct text_reader *reader)
{
    reader->cluster = reader->cluster ? reader->cluster : reader->parser.record.cluster;
    reader->parser.fatal = reader->cluster && reader->was_cut[CELL_CLUSTER];
    return !reader->parser.fatal ||
           fail(&reader->parser.problem, "Cluster was cut short, and the file has several; " EXPORT_ADVICE);
}

static bool parse_fixed_width(struct text_reader *reader, struct line *last, int64_t *lines)
{
    const struct sacct_header *header = &reader->header;
    struct cells *cells = &reader->cells;
    size_t full_width = header->layout.starts[header->count];
    struct line next;
    /* A line break in a job's name takes one place in its column. */
    for (*lines = 1;
         last->end + 1 < full_width && source_find_line(reader->source, last->next, &next) && next.end == full_width;
         ++*lines)
        *last = next;
    cells->of.count = 0;
    ARRAY_RESERVE(cells->of, header->count);
    cells->of.count = header->count;
    if (!layout_cut(header, window_text(reader, 0, last->end), cells->of.items))
        return fail(&reader->parser.problem, "it does not line up with the columns; export with sacct -P");
    const struct column *empty = layout_complete(header, cells->of.items);
    if (empty)
        return fail(&reader->parser.problem,
                    "it has no %s, so it is cut off or its cells have moved; export with sacct -P", empty->name);
    const struct column *cut = settle_cut_cells(header, cells);
    if (cut) {
        reader->parser.fatal = true;
        return fail(&reader->parser.problem, "%s was cut short in this fixed-width output; " EXPORT_ADVICE, cut->name);
    }
    if (!parse_cells(reader))
        return false;
    for (size_t i = 0; i < header->count; i++) {
        const struct column *column = header->columns[i];
        if (cells->of.items[i].data != cut_cell_mark || !column->cell || reader->was_cut[column->cell])
            continue;
        reader->was_cut[column->cell] = true;
        source_note(reader->source,
                    "%s is unknown where it was cut short, first in line %" PRId64 "; sacct -P cuts nothing",
                    column->name, reader->source->line + 1);
    }
    return check_cluster(reader);
}

/*
 * sacct ends every line, so a last row without a line break may be cut off. A spreadsheet need not, and its value
 * stands unless it shows the cut. False if the row cannot be used.
 */
static bool check_last_row(struct text_reader *reader, struct slice text)
{
    const struct sacct_header *header = &reader->header;
    const struct column *column = header->columns[header->count - 1];
    enum wholeness wholeness = last_cell_wholeness(&reader->parser, text);
    if (wholeness == VALUE_WHOLE)
        return true;
    if (wholeness == VALUE_IN_DOUBT && header->may_be_csv) {
        source_note(reader->source, "its last line has no line break; if the file was cut off, import all of it again");
        return true;
    }
    if (wholeness == VALUE_CUT || !may_be_unknown(column))
        return fail(&reader->parser.problem,
                    "the file ends without a line break, so this row may be cut off; export or copy it again, or if "
                    "it is whole add the line break");
    source_note(reader->source, "it ends without a line break and may be cut off, so its last %s is unknown",
                column->name);
    reader->cells.of.items[header->count - 1] = CUT_CELL;
    /* The same text with a line break says more, and must not pass for a repeat of this. */
    reader->jobs.salt++;
    return parse_cells(reader);
}

static bool is_notice(struct text_reader *reader, struct slice text)
{
    return take_sacct_notice(text, &reader->notice);
}

/* Whether a line that cannot be read is a spoilt row, rather than more of the free text above. */
static bool looks_like_row(struct text_reader *reader, struct slice text, bool is_whole)
{
    const struct sacct_header *header = &reader->header;
    size_t id = header->position[header->position[CELL_JOB_ID] ? CELL_JOB_ID : CELL_JOB_ID_RAW];
    split_at_delimiters(header, text, &reader->cells);
    size_t count = reader->cells.of.count;
    if (!is_whole && is_digit(text.data[0]))
        return true;
    return count > 1 && (!is_whole || count + 1 >= header->count ||
                         (id < count && shape_allows(SHAPE_ID, reader->cells.of.items[id - 1])));
}

/* Deals with a line that is no row. False if the file must be refused. */
static bool pass_over(struct text_reader *reader, const struct line *line, const struct error *problem,
                      struct error *error)
{
    struct slice text = window_text(reader, 0, line->end);
    struct job_collector *jobs = &reader->jobs;
    bool is_empty = is_empty_row(text, reader->header.delimiter);
    if (jobs->last_text_is_open && (is_empty ? !text.length : !looks_like_row(reader, text, line->is_whole))) {
        if (jobs->continuation.length > MAX_RECORD_BYTES)
            return source_fail(reader->source, jobs->job_line, error, "a record is longer than the limit of 16 MiB");
        buffer_add_char(&jobs->continuation, '\n');
        buffer_add(&jobs->continuation, header_without_terminator(&reader->header, text));
    } else if (!is_empty && !line->is_whole && reader->cells.of.count < reader->header.count &&
               !reader->header.fixed_width) {
        return source_fail(reader->source, reader->source->line + 1, error,
                           "the file is cut off in the middle of a row; export or copy it again");
    } else if (!is_empty && !line->is_whole) {
        struct error cause;
        fail(&cause, "%s; the file ends here without a line break, and may be cut off", problem->message);
        collector_reject(jobs, reader->source->line + 1, cause.message, text);
    } else if (!is_empty) {
        collector_reject(jobs, reader->source->line + 1, problem->message, text);
    }
    consume(reader, line, 1);
    return jobs->has_job || jobs->has_orphans ? !feed_rejected_too_many(jobs->feed) : feed_checkpoint(jobs->feed);
}

/* In CSV a line break is in quotes, so the lines that follow a table's last row are no part of its text. */
static void end_table(struct text_reader *reader)
{
    struct job_collector *jobs = &reader->jobs;
    struct slice footer = buffer_slice(&jobs->continuation);
    int64_t line = reader->last_row_line;
    while (take_char(&footer, '\n'))
        line++;
    if (footer.length && reader->header.may_be_csv) {
        jobs->continuation.length = 0;
        collector_reject(jobs, line, "it stands below the table, and is no row of it", take_until(&footer, '\n'));
    }
    collector_close_text(jobs);
}

/* Makes the candidate the header. Its line is the first of the window. */
static bool take_header(struct text_reader *reader, struct line line, struct error *error)
{
    const char *list = reader->options->columns;
    struct sacct_header *header = &reader->header;
    if (!list && is_squeue_header(window_text(reader, 0, line.end)))
        return fail(error, "%s: %s", reader->source->name, squeue_reason);
    end_table(reader);
    *header = reader->candidate;
    reader->jobs.headers += reader->last_row_line > 0;
    /* A header tells which release of XDMoD's columns these are. */
    reader->xdmod_list = NULL;
    if (list && strcasecmp(list, "xdmod") != 0 && !header_rename(header, list, error))
        return source_fail(reader->source, reader->source->line + 1, error, "%s", error->message);
    if (*header->unknown_names)
        source_note(reader->source,
                    "these columns are not understood, and are left out: %s; --columns gives them sacct's names",
                    header->unknown_names);
    if (header->layout.has_rule)
        source_find_line(reader->source, line.next, &line);
    consume(reader, &line, 1 + header->layout.has_rule);
    return true;
}

/* Whether the line, above the first row, has a file's own names for the columns that --columns names. */
static bool is_heading(struct text_reader *reader, struct slice text)
{
    if (!reader->options->columns || reader->last_row_line || slice_find(text, "Unknown") || slice_find(text, "None"))
        return false;
    if (!reader->header.fixed_width)
        split_at_delimiters(&reader->header, text, &reader->cells);
    for (size_t i = 0; i < text.length; i++)
        if (is_digit(text.data[i]) && (!i || !(is_letter(text.data[i - 1]) || text.data[i - 1] == '_')))
            return false;
    return reader->header.fixed_width || reader->cells.of.count >= reader->header.count;
}

/* One log may span an upgrade of XDMoD, so each row is asked. */
static bool follow_xdmod(struct text_reader *reader, struct slice text, struct error *error)
{
    split_at_delimiters(&reader->header, text, &reader->cells);
    const char *list = xdmod_columns_of(reader->cells.of.items, reader->cells.of.count);
    if (!list || list == reader->xdmod_list)
        return true;
    reader->xdmod_list = list;
    return header_from_list(&reader->header, list, reader->options->delimiter, text, error);
}

static bool read_row(struct text_reader *reader, struct line first, struct error *error)
{
    struct row_parser *parser = &reader->parser;
    struct line last = first;
    int64_t lines = 1;
    parser->problem.message[0] = '\0';
    if (reader->xdmod_list && !reader->header.fixed_width &&
        !follow_xdmod(reader, window_text(reader, 0, first.end), error))
        return false;
    bool parsed =
        reader->header.fixed_width ? parse_fixed_width(reader, &last, &lines) : parse_line(reader, 0, &last, &lines);
    if (!parsed && !parser->fatal) {
        struct error problem = parser->problem;
        if (is_header_at(reader, 0, &first) && !slice_begins(reader->source->window, "sacct: "))
            return take_header(reader, first, error);
        struct slice text = window_text(reader, 0, first.end);
        if (is_notice(reader, text) || is_heading(reader, text) || (reader->header.fixed_width && is_rule(text))) {
            consume(reader, &first, 1);
            return true;
        }
        parsed = !reader->header.fixed_width &&
                 !is_empty_row(window_text(reader, 0, first.end), reader->header.delimiter) &&
                 (parse_joined(reader, &last, &lines) ||
                  parse_unquoted(reader, window_text(reader, 0, first.end), first.is_whole, false));
        if (!parsed && !parser->fatal)
            return pass_over(reader, &first, &problem, error);
    }
    if (parser->fatal)
        return source_fail(reader->source, reader->source->line + 1, error, "%s", parser->problem.message);
    if (!last.is_whole && !check_last_row(reader, window_text(reader, 0, last.end)))
        collector_reject(&reader->jobs, reader->source->line + 1, parser->problem.message,
                         window_text(reader, 0, last.end));
    else if (!collector_add(&reader->jobs, parser, window_text(reader, 0, last.end), error))
        return false;
    consume(reader, &last, lines);
    reader->last_row_line = reader->source->line;
    return true;
}

static bool explain_missing_header(struct text_reader *reader, struct slice first, struct error *error)
{
    const char *name = reader->source->name;
    if (*reader->notice.message)
        return fail(error, "%s: sacct failed: %s", name, reader->notice.message);
    if (!first.length)
        return fail(error, "%s: the file is empty; an export without jobs still has a header", name);
    if (slice_has(first, '\0'))
        return fail(error, "%s: it is not plain text; unpack it or save it as CSV, or for UTF-16 add --encoding UTF-16",
                    name);
    if (slice_find(first, "JobID") && first.length > MAX_COLUMNS * strlen("a|"))
        return fail(error, "%s: its header has more than the limit of %d columns", name, MAX_COLUMNS);
    struct slice rest = reader->source->window;
    for (int64_t line = 1; line <= MAX_LINES_BEFORE_HEADER && rest.length; line++)
        if (header_lacks_job_id(&reader->candidate, slice_trim(take_until(&rest, '\n')), reader->options->delimiter))
            return source_fail(
                reader->source, line, error,
                "the header has neither JobID nor JobIDRaw, without which jobs and steps cannot be told "
                "apart; add JobID to sacct's -o, or if a column holds the ids, name them all with --columns");
    return fail(
        error,
        "%s:1: no sacct header with JobID or JobIDRaw: it begins '%.*s'. If it was made with sacct -n, "
        "name its columns with --columns; if it is another kind of table, it lacks a column; otherwise " EXPORT_ADVICE,
        name, QUOTED(first));
}

/* Applies --columns to the table that begins at `begin`, after that many lines. It may have a header of its own. */
static bool take_listed_columns(struct text_reader *reader, size_t begin, int64_t lines, struct error *error)
{
    struct source *source = reader->source;
    const struct read_options *options = reader->options;
    struct line line;
    source_consume(source, begin);
    source->line += lines;
    reader->xdmod_list = strcasecmp(options->columns, "xdmod") == 0 ? xdmod_columns : NULL;
    bool is_listed = header_from_list(&reader->header, reader->xdmod_list ? xdmod_columns : options->columns,
                                      options->delimiter, source->window, error);
    /* With a header above them, the rows need not show their columns. */
    if (!is_listed && source_find_line(source, 0, &line) && is_header_at(reader, 0, &line))
        return take_header(reader, line, error);
    return is_listed || fail(error, "%s: %s", source->name, error->message);
}

/* A line of words without any separator, above a table that has one. An empty line there counts too. */
static bool is_title(struct slice line, struct slice below)
{
    struct slice next = slice_of("");
    while (below.length && !slice_trim(next).length)
        next = take_until(&below, '\n');
    bool has_separator = false, next_has_separator = false;
    for (const char *separator = "|,;\t"; *separator; separator++) {
        has_separator |= slice_has(line, *separator);
        next_has_separator |= slice_has(next, *separator);
    }
    return !has_separator && next_has_separator && !slice_find(line, "  ") && !(line.length && is_digit(line.data[0]));
}

/* Skips a title and whatever else stands above the header. */
static bool find_header(struct text_reader *reader, struct error *error)
{
    const struct read_options *options = reader->options;
    struct line line;
    struct slice first = slice_of("");
    size_t begin = 0;
    for (int64_t count = 0; count < MAX_LINES_BEFORE_HEADER && source_find_line(reader->source, begin, &line);
         count++) {
        struct slice text = window_text(reader, begin, line.end);
        if (!first.length && !is_notice(reader, text) && !is_empty_row(text, ""))
            first = (struct slice){arena_copy(&reader->cells.arena, text.data, text.length), text.length};
        const char *unsupported = count < 2 ? unsupported_input_reason(text) : NULL;
        if (unsupported && !(options->columns && unsupported == squeue_reason))
            return fail(error, "%s: %s", reader->source->name, unsupported);
        if (options->columns && first.length && !is_title(text, slice_after(reader->source->window, line.next)))
            return take_listed_columns(reader, begin, count, error);
        /* A line of JSON with "job_id" in it would pass for a header. */
        if (slice_is(slice_trim(text), "{") || slice_begins(text, "{\"") || slice_begins(text, "[{"))
            return source_fail(reader->source, count + 1, error, "JSON begins here; remove the text above it");
        if (is_header_at(reader, begin, &line)) {
            source_consume(reader->source, begin);
            reader->source->line += count;
            return source_find_line(reader->source, 0, &line) && take_header(reader, line, error);
        }
        begin = line.next;
    }
    return options->columns ? take_listed_columns(reader, 0, 0, error) : explain_missing_header(reader, first, error);
}

static bool read_rows(struct text_reader *reader, struct error *error)
{
    struct line line;
    if (!find_header(reader, error))
        return false;
    while (source_find_line(reader->source, 0, &line)) {
        if (!read_row(reader, line, error))
            return false;
        if (reader->source->line - reader->last_row_line > MAX_LINES_BETWEEN_ROWS)
            return source_fail(reader->source, reader->last_row_line + 1, error,
                               "more than the limit of %d lines follow that are no rows", MAX_LINES_BETWEEN_ROWS);
    }
    end_table(reader);
    return pass_on_sacct_error(reader->source, &reader->notice, reader->last_row_line, error) &&
           collector_flush(&reader->jobs);
}

bool read_sacct_text(struct source *source, const struct read_options *options, struct feed *feed, struct error *error)
{
    struct text_reader *reader = allocate(1, sizeof *reader);
    *reader = (struct text_reader){
        source, options, .parser = {&reader->header, options, source, .dates = {source, .order = options->date_order}},
        .jobs = {feed, .parser = &reader->parser}};
    char *settings = format_text("%s %s %d %" PRId64 " %d", VERSION, options->zone_name ? options->zone_name : "",
                                 (int)options->date_order, options->version, options->without_commands);
    reader->jobs.salt = hash_bytes(settings, strlen(settings), 0);
    free(settings);
    bool read = read_rows(reader, error);
    cells_release(&reader->cells);
    collector_release(&reader->jobs);
    free(reader);
    return read;
}
