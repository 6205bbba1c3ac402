/* Lists of names, such as "user, account?", as options, settings and the headers of reports spell them. */
#pragma once

#include "base/slice.h"

/*
 * The position of a name in a list with commas or spaces between, or -1. The list may be NULL.
 * Unless `optional` is NULL, it is set to whether a "?" follows the name.
 */
int list_position(const char *list, struct slice name, bool *optional);

/* Takes the next name, without its "?". It is empty at the end. */
struct slice take_list_item(struct slice *list);

/* The name at that position. */
struct slice list_item(const char *list, int position);

static inline bool list_has(const char *list, struct slice name)
{
    return list_position(list, name, NULL) >= 0;
}
