#include "cli/invoice_output.h"

#include "base/text/list.h"
#include "write/workbook.h"

#include <errno.h>
#include <sys/stat.h>

enum {
    LONGEST_FILE_STEM = 100
};

static bool has_summary(const struct output *output)
{
    return output_is(output, "xlsx") || output_is(output, "html");
}

static void add_document(struct documents *documents, const struct invoice *invoice, struct invoice_view view,
                         const struct output *output, char *path)
{
    struct document *document = ARRAY_PUSH(documents->of);
    struct error error;
    *document = (struct document){path, EMPTY_TABLE, EMPTY_TABLE};
    exit_unless(outfile_check(path, (struct outfile_options){0}, &error), &error);
    enum exit_status status = invoice_table(invoice, &view, &document->body, &error);
    if (status == STATUS_USAGE)
        die(status, "%s", error.message);
    documents->status = status ? status : documents->status;
    if (!has_summary(output))
        return;
    struct invoice_view summary = {.cost_center = view.cost_center, .for_people = true};
    view_group_by(&summary, &(struct selection){.fields = invoice->selection->fields},
                  view.cost_center ? "account,kind" : "cost-center", &error);
    invoice_table(invoice, &summary, &document->summary, &error);
}

/* A name that is safe in any folder and shell, and that no earlier document has in any letter case. */
static char *path_for(const struct documents *documents, const struct output *output, symbol center)
{
    struct buffer stem = {0};
    for (const char *at = center ? symbol_text(center) : "no-cost-center"; *at; at++) {
        bool continues_character = (*at & 0xc0) == 0x80;
        if (stem.length >= LONGEST_FILE_STEM && !continues_character)
            break;
        bool is_safe = is_letter(*at) || is_digit(*at) || *at & 0x80 || (stem.length && strchr("-.", *at));
        buffer_add_char(&stem, (char)(is_safe ? *at : '_'));
    }
    struct slice suffix = list_item(output->format->suffixes, 0);
    char *path = format_text("%s/%s.%.*s", output->path, buffer_text(&stem), SLICE(suffix));
    for (size_t i = 0, number = 1; i < documents->of.count; i++)
        if (strcasecmp(documents->of.items[i].path, path) == 0) {
            free(path);
            path = format_text("%s/%s+%zu.%.*s", output->path, buffer_text(&stem), ++number, SLICE(suffix));
        }
    buffer_release(&stem);
    return path;
}

void documents_make(struct documents *documents, const struct invoice *invoice, struct invoice_view view,
                    const struct output *output, bool split)
{
    *documents = (struct documents){.status = STATUS_DONE};
    view.for_people = output->format->for_people;
    view.is_narrow = output_is(output, "table") && !output->wide;
    view.explains = output->format->carries_notes;
    if (!split) {
        add_document(documents, invoice, view, output, NULL);
        return;
    }
    struct map lines = view_lines(&view, invoice), centers = SET_OF(symbol);
    for (size_t i = 0; i < lines.count; i++)
        map_put(&centers, &((const struct line_key *)map_at(&lines, i))->cost_center);
    for (size_t i = 0; i < centers.count; i++) {
        view.cost_center = map_at(&centers, i);
        add_document(documents, invoice, view, output, path_for(documents, output, *view.cost_center));
    }
    map_release(&lines);
    map_release(&centers);
}

static void write_document(const struct document *document, struct output output)
{
    struct output_file file;
    output.path = document->path ? document->path : output.path;
    if (!has_summary(&output)) {
        write_output(&output, &document->body);
        return;
    }
    struct error error;
    const struct worksheet sheets[] = {{"Invoice", &document->body, false}, {"Summary", &document->summary, true}};
    bool is_html = output_is(&output, "html");
    exit_unless(output_open(&file, &output, &error), &error);
    if (is_html)
        invoice_write_html(&document->summary, &document->body, file.stream);
    bool is_whole = is_html || workbook_save(sheets, COUNT_OF(sheets), file.stream, &error);
    exit_unless(output_close(&file, is_whole, &error), &error);
}

void documents_write(struct documents *documents, const struct output *output, bool split)
{
    if (split && mkdir(output->path, 0777) != 0 && errno != EEXIST)
        die(STATUS_FAILED, "cannot make the folder %s: %s", output->path, strerror(errno));
    for (size_t at = 0; at < documents->of.count; at++) {
        struct document *each = &documents->of.items[at];
        write_document(each, *output);
        table_release(&each->body);
        table_release(&each->summary);
        free(each->path);
    }
    if (split)
        say("Wrote %zu statement%s to %s.", documents->of.count, PLURAL(documents->of.count), output->path);
    if (documents->status && output->path && output->format->carries_notes)
        say("Note: Some usage is unpriced, and so in no amount; the notes in %s say which.", output->path);
    free(documents->of.items);
}
