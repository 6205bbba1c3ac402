#include "collect/sacct_probe.h"

enum {
    CLUSTER,
    USER,
    SUBMIT,
    CELL_COUNT
};

/* These come before any free text, so a line can simply be split. */
static const char *const headings[CELL_COUNT] = {"Cluster", "User", "Submit"};

struct layout_of_rows {
    char delimiter;
    size_t columns;
    size_t positions[CELL_COUNT]; /* counted from 1; 0 if there is no such column */
};

static struct layout_of_rows read_header(struct slice line)
{
    struct layout_of_rows layout = {.delimiter = slice_has(line, '\x1f') ? '\x1f' : '|'};
    while (line.length) {
        struct slice heading = take_until(&line, layout.delimiter);
        layout.columns++;
        for (size_t i = 0; i < CELL_COUNT; i++)
            if (slice_is(heading, headings[i]))
                layout.positions[i] = layout.columns;
    }
    return layout;
}

static void read_row(struct sacct_probe *probe, const struct layout_of_rows *layout, struct slice line,
                     const char *login)
{
    struct slice cells[CELL_COUNT] = {{0}};
    size_t position = 0;
    while (line.length) {
        struct slice cell = take_until(&line, layout->delimiter);
        position++;
        for (size_t i = 0; i < CELL_COUNT; i++)
            if (layout->positions[i] == position)
                cells[i] = cell;
    }
    /* Only job rows have a user. A short line is the rest of a text that has a line break. */
    if (!cells[USER].length || 2 * position < layout->columns)
        return;
    probe->cluster = probe->cluster ? probe->cluster : symbol_of(cells[CLUSTER]);
    probe->has_local_times |= slice_has(cells[SUBMIT], ':');
    *(slice_equal(cells[USER], slice_of(login)) ? &probe->has_own_jobs : &probe->has_others_jobs) = true;
}

void sacct_probe_output(struct sacct_probe *probe, FILE *output, const char *login)
{
    struct layout_of_rows layout = {0};
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; !probe->has_others_jobs && (length = getline(&line, &capacity, output)) > 0;) {
        struct slice text = slice_trim((struct slice){line, (size_t)length - (line[length - 1] == '\n')});
        if (layout.positions[USER])
            read_row(probe, &layout, text, login);
        else
            layout = read_header(text);
    }
    free(line);
    rewind(output);
}
