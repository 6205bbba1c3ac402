/* Errors and messages. A message is lower case, leads with the problem and has no full stop. */
#pragma once

#include "base/basics.h"

struct error {
    char message[2048];
};

/* Sets the message and returns false, for `return fail(...)`. The arguments may include the old message. */
bool fail(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Prints a line to stderr, with control characters made visible. */
void say(const char *format, ...) PRINTF_LIKE(1);

/* Like say, after the program's name. */
void complain(const char *format, ...) PRINTF_LIKE(1);

/* Complains, runs the cleanups and exits. For commands, and for failures of the database or of memory. */
_Noreturn void die(enum exit_status status, const char *format, ...) PRINTF_LIKE(2);

/* Something that die must undo, such as an open transaction or a half-written file. */
struct cleanup {
    void (*run)(void *subject);
    void *subject;
    struct cleanup *next;
};

void cleanup_add(struct cleanup *cleanup);
void cleanup_remove(struct cleanup *cleanup);

/* Shows, on a terminal only, a line that the next message replaces. */
void show_progress(const char *format, ...) PRINTF_LIKE(1);
void hide_progress(void);
