/* Writes JSON into a buffer. */
#pragma once

#include "write/table.h"

struct json_writer {
    void *generator;
    struct buffer scratch;
};

void json_writer_init(struct json_writer *writer, struct buffer *out, bool indented);

/* '{' and '[' open an object and a list; '}' and ']' close them. */
void json_write_mark(struct json_writer *writer, char mark);

/* A key or a string. It must be UTF-8. */
void json_write_text(struct json_writer *writer, struct slice text);
void json_write_value(struct json_writer *writer, struct value value, enum unit unit);
void json_write_member(struct json_writer *writer, const char *key, struct value value, enum unit unit);

/* Writes an unpacked row of the table as an object. */
void json_write_row(struct json_writer *writer, const struct table *table, const struct value *values);

/* Ends a line, after which another document may follow. */
void json_write_line_end(struct json_writer *writer);
void json_writer_release(struct json_writer *writer);
