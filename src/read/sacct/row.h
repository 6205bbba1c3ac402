/* Turns the cells of one row of sacct's text into a job or a step. */
#pragma once

#include "read/dates.h"
#include "read/row_builder.h"
#include "read/sacct/columns.h"
#include "read/source.h"

struct written_time {
    struct instants instants; /* UNKNOWN if there is no time */
    bool rough;               /* its seconds were dropped */
};

/* A time as it was last read from a column. Steps mostly repeat their job's times. */
struct remembered_time {
    char text[40];
    size_t length;
    struct written_time time;
};

/* Stands for a value that was cut short. The row is read as if it had no such column. */
extern const char cut_cell_mark[];
#define CUT_CELL ((struct slice){cut_cell_mark, 0})

struct row_parser {
    const struct sacct_header *header;
    const struct read_options *options;
    const struct source *source;
    struct date_reader dates;
    struct remembered_time times[CELL_END - CELL_SUBMIT + 1];
    struct row_builder builder;
    bool has_seen_nodes; /* in any AllocTRES so far */

    /* The row that was parsed last. Its text points into the cells. */
    struct record record; /* of a step, only the id, the cluster and the row */
    int64_t step, tasks;  /* step is UNKNOWN for a job row */
    const struct slice *cells;
    bool readable; /* false after the first bad value; later problems are not noted */
    struct error problem;
    bool fatal; /* the problem is one of the whole file */
};

/* `job` is the job row above, if there is one. False, with the problem, if a value cannot be read. */
bool row_parse(struct row_parser *parser, const struct slice *cells, const struct record *job);

/* Whether rows that are set aside must not be quoted: any cell of a spoilt row may be a piece of a command line. */
static inline bool hides_commands(const struct row_parser *parser)
{
    return parser->options->without_commands && parser->header->may_hold_commands;
}

/* Whether a column of that shape could hold the text. */
bool shape_allows(enum shape shape, struct slice text);
