#include "base/stop.h"

#include "base/error.h"

#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* The lock guards the list of cleanups, and all that they touch. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct cleanup *cleanups;
static _Thread_local unsigned deferrals;
static _Thread_local bool holds_lock, is_stopping_thread;
static atomic_bool is_stopping;

static sem_t signal_posted;
static atomic_int caught_signal;

static void release_lock(void)
{
    if (holds_lock)
        pthread_mutex_unlock(&lock);
    holds_lock = false;
}

static _Noreturn void wait_for_exit(void)
{
    release_lock();
    for (;;)
        pause();
}

static void take_lock(void)
{
    if (!holds_lock)
        pthread_mutex_lock(&lock);
    holds_lock = true;
    if (stop_is_pending())
        wait_for_exit();
}

/* Returns only on the first thread that calls it. */
static void claim_stop(void)
{
    if (!is_stopping_thread && atomic_exchange(&is_stopping, true))
        wait_for_exit();
    is_stopping_thread = true;
}

static void run_cleanups(void)
{
    claim_stop();
    take_lock();
    hide_progress();
    while (cleanups) {
        struct cleanup *cleanup = cleanups;
        cleanups = cleanup->next;
        cleanup->run(cleanup->subject);
    }
}

void stop(enum exit_status status)
{
    run_cleanups();
    _exit((int)status);
}

void fatal(const char *format, ...)
{
    va_list arguments;
    claim_stop();
    va_start(arguments, format);
    complain_with(format, arguments);
    va_end(arguments);
    stop(STATUS_FAILED);
}

pthread_t start_thread(void *(*run)(void *context), void *context)
{
    pthread_t thread;
    int cause = pthread_create(&thread, NULL, run, context);
    if (cause)
        fatal("cannot start a thread: %s", strerror(cause));
    return thread;
}

/* A handler may call next to nothing, so it wakes a thread that does the work. */
static void note_signal(int number)
{
    caught_signal = number;
    sem_post(&signal_posted);
}

static void *stop_on_signal(void *unused)
{
    while (sem_wait(&signal_posted) != 0)
        continue;
    run_cleanups();
    /* Ending by the signal itself tells a shell to leave its loop. */
    signal(caught_signal, SIG_DFL);
    raise(caught_signal);
    return unused;
}

static void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    sem_init(&signal_posted, 0, 0);
    pthread_detach(start_thread(stop_on_signal, NULL));
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction before;
        /* A signal that nohup or a shell has switched off stays off. */
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
    }
}

void stop_defer(void)
{
    /* Until there is something to undo, a signal may end the program at once, and a report needs no second thread. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_signals);
    deferrals++;
    take_lock();
}

void stop_allow(void)
{
    if (stop_is_pending())
        wait_for_exit();
    if (!--deferrals)
        release_lock();
}

bool stop_is_pending(void)
{
    return is_stopping && !is_stopping_thread;
}

void stop_wait_begin(void)
{
    release_lock();
}

void stop_wait_end(void)
{
    if (deferrals)
        take_lock();
}

void cleanup_add(struct cleanup *cleanup)
{
    stop_defer();
    cleanup->next = cleanups;
    cleanups = cleanup;
    stop_allow();
}

void cleanup_remove(struct cleanup *cleanup)
{
    struct cleanup **link = &cleanups;
    stop_defer();
    while (*link && *link != cleanup)
        link = &(*link)->next;
    if (*link)
        *link = cleanup->next;
    stop_allow();
}
