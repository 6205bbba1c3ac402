/* Suggestions for a mistyped name. */
#pragma once

#include "base/buffer.h"

/*
 * Adds to a list with commas the candidates that are most like the word, the nearest first, and at most three.
 * Letter case does not count. Adds nothing if none is near enough to be what was meant.
 */
void add_nearest_names(struct buffer *list, struct slice word, const char *const *candidates, size_t count);
