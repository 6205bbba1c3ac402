/* The times in sacct's text, which names no zone and may have been through a spreadsheet. */
#pragma once

#include "read/sacct/row.h"

struct written_times {
    struct written_time submit, eligible, start, end;
};

/* False if it is no time. If that spoils the whole file, the parser's `fatal` and `problem` say so. */
bool time_read(struct row_parser *parser, enum cell cell, struct slice text, struct written_time *time);

/* These choose, in the hour that a clock change repeats, the readings that agree with each other and with Elapsed. */
void times_settle_job(const struct written_times *times, struct record *record);
void times_settle_step(const struct written_times *times, const struct record *job, struct row *row);
