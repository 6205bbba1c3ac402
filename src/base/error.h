/* Errors and messages. A message is lower case, leads with the problem and has no full stop. */
#pragma once

#include "base/basics.h"

struct error {
    char message[2048];
    bool is_usage; /* the command line is at fault, so the exit status is STATUS_USAGE */
};

/* Sets the message and returns false, for `return fail(...)`. The arguments may include the old message. */
bool fail(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* The same for a mistake on the command line. */
#define fail_usage(error, ...) (fail(error, __VA_ARGS__), (error)->is_usage = true, false)

/* Prints a line to stderr, with control characters made visible. */
void say(const char *format, ...) PRINTF_LIKE(1);

/* Like say, after the program's name. */
void complain(const char *format, ...) PRINTF_LIKE(1);

void complain_with(const char *format, va_list arguments);

/* Shows, on a terminal only, a line that the next message replaces. */
void show_progress(const char *format, ...) PRINTF_LIKE(1);
void hide_progress(void);
