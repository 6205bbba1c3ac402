/* Numbers as people and spreadsheets spell them: 1,234.5 or 1.234,5 or 1 234,5 or 5E-04. */
#pragma once

#include "base/memory.h"

struct locale_number {
    struct slice unit; /* what stands before or after it, such as "%" */
    char decimal_mark; /* '.' or ',' if its spelling proves that, else 0 */
    bool is_grouped;   /* it has thousands marks beyond doubt */
    char open_mark;    /* the mark of a number such as 1.234, which could be of either kind; else 0 */
    struct slice text; /* as in -1234.5, ended by NUL; an open mark is taken for the decimal one */
};

/* False if the text is no number. The result is in the arena. */
bool locale_number_parse(struct slice text, struct locale_number *number, struct arena *arena);

/* What the numbers of a file that can be read in only one way say about the others. It starts zeroed. */
struct number_style {
    bool has_points, has_commas, has_groups;
};

void number_style_learn(struct number_style *style, const struct locale_number *number);

/* Decides an open mark by the file's style or else its delimiter. False if neither tells. */
bool locale_number_settle(struct locale_number *number, struct number_style style, char delimiter, struct arena *arena);

/* Takes the open mark for a thousands mark instead. */
void locale_number_close_mark(struct locale_number *number, struct arena *arena);
