/* What a parser of anything but jobs works with. A parser stores nothing: it hands what it reads to a callback. */
#pragma once

#include "read/source.h"

struct parse_context {
    struct source *source;
    const struct read_options *options;
    struct error *error;
    void *consumer; /* the first argument of every callback; a callback that returns false has set the error */

    /* Sets aside a row that cannot be read. `line` is 0 in JSON, and `path` is NULL elsewhere. */
    bool (*reject)(void *consumer, int64_t line, const char *path, const char *reason, struct slice text);
};

static inline bool reject_line(const struct parse_context *in, int64_t line, const char *reason, struct slice text)
{
    return in->reject(in->consumer, line, NULL, reason, text);
}

/* Whether a file that begins with `head`, of up to a megabyte, is of one kind. */
typedef bool recogniser(struct slice head, const struct read_options *options);
