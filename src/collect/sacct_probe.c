#include "collect/sacct_probe.h"

#include "read/sacct/split.h"

/* The cells that are looked at come before any free text, so a line can simply be cut at each delimiter. */
static struct slice cell_of(const struct sacct_header *header, const struct cells *cells, enum cell cell)
{
    size_t position = header->position[cell];
    return position && position <= cells->of.count ? cells->of.items[position - 1] : slice_of("");
}

bool sacct_probe_output(struct sacct_probe *probe, FILE *output, const char *delimiter, const char *login)
{
    struct sacct_header header;
    struct cells cells = {0};
    bool has_header = false;
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length;
         (!has_header || !probe->has_others_jobs) && (length = getline(&line, &capacity, output)) > 0;) {
        struct slice text = slice_trim((struct slice){line, (size_t)length - (line[length - 1] == '\n')});
        if (!has_header) {
            has_header = header_from_line(&header, text, slice_of(""), NULL);
            continue;
        }
        split_at_delimiters(&header, text, &cells);
        struct slice user = cell_of(&header, &cells, CELL_USER);
        /* Only job rows have a user. A short line is the rest of a text that has a line break. */
        if (!user.length || 2 * cells.of.count < header.count)
            continue;
        probe->cluster = probe->cluster ? probe->cluster : symbol_of(cell_of(&header, &cells, CELL_CLUSTER));
        probe->has_local_times |= slice_has(cell_of(&header, &cells, CELL_SUBMIT), ':');
        *(slice_equal(user, slice_of(login)) ? &probe->has_own_jobs : &probe->has_others_jobs) = true;
    }
    cells_release(&cells);
    free(line);
    rewind(output);
    return has_header && strcmp(header.delimiter, delimiter) == 0;
}
