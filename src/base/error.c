#include "base/error.h"

#include "base/text/text.h"

#include <unistd.h>

static _Atomic bool progress_shown;

bool fail(struct error *error, const char *format, ...)
{
    struct error fresh = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
    return false;
}

static void print_line(const char *prefix, const char *format, va_list arguments)
{
    char message[8192];
    char visible[TEXT_GROWTH * sizeof message];
    vsnprintf(message, sizeof message, format, arguments);
    size_t length = text_make_visible(slice_of(message), true, visible);
    hide_progress();
    fprintf(stderr, "%s%.*s\n", prefix, (int)length, visible);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

void complain_with(const char *format, va_list arguments)
{
    print_line("slurm-analyze: ", format, arguments);
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain_with(format, arguments);
    va_end(arguments);
}

void show_progress(const char *format, ...)
{
    if (!isatty(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    fputs("\r\033[K", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    progress_shown = true;
}

void hide_progress(void)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}
