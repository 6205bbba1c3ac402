/*
 * The one way in which the program stops early: on SIGINT, SIGTERM, SIGHUP or SIGPIPE, or after a failure on any
 * thread. It runs the registered cleanups, which roll back, end child processes and remove temporary files.
 */
#pragma once

#include "base/basics.h"

#include <pthread.h>

/* Runs the cleanups and exits. If another thread is stopping the program already, this one only waits. */
_Noreturn void stop(enum exit_status status);

/* Prints the message and stops. Only for a failure of the database or of memory; other errors are returned. */
_Noreturn void fatal(const char *format, ...) PRINTF_LIKE(1);

/* A thread that cannot be started is a failure of memory. */
pthread_t start_thread(void *(*run)(void *context), void *context);

/* Something to undo if the program stops. The latest is undone first, on whichever thread stops the program. */
struct cleanup {
    void (*run)(void *subject);
    void *subject;
    struct cleanup *next;
};

void cleanup_add(struct cleanup *cleanup);
void cleanup_remove(struct cleanup *cleanup);

/*
 * Between these two calls no other thread runs the cleanups, so that the caller can use what they would undo. The
 * calls nest. A thread that defers for long must poll stop_is_pending, and call stop if it is true.
 */
void stop_defer(void);
void stop_allow(void);

bool stop_is_pending(void);

/* These surround a wait for input or for another thread, during which the caller defers no stop. */
void stop_wait_begin(void);
void stop_wait_end(void);
