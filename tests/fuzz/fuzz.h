/* What the fuzz targets share. Each defines LLVMFuzzerTestOneInput, which begins with fuzz_begin. */
#pragma once

#include "base/stop.h"
#include "base/text/text.h"
#include "read/feed.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void fuzz_abort(void *unused)
{
    (void)unused;
    abort();
}

/* Pins the clock and a zone with clock changes, and makes it a finding if input ends the program. */
static inline struct slice fuzz_begin(const uint8_t *data, size_t size)
{
    static struct cleanup on_exit;
    if (!on_exit.run) {
        on_exit.run = fuzz_abort;
        cleanup_add(&on_exit);
        setenv("SLURM_ANALYZE_NOW", "2026-12-01T12:00:00Z", 1);
        text_init();
        zone_use("America/New_York");
    }
    return (struct slice){size ? (const char *)data : "", size};
}

/* A file that holds the bytes. */
static inline int fuzz_descriptor(struct slice bytes)
{
    int descriptor = memfd_create("fuzz", MFD_CLOEXEC);
    if (descriptor < 0 || pwrite(descriptor, bytes.data, bytes.length, 0) != (ssize_t)bytes.length)
        abort();
    return descriptor;
}

static inline struct read_options fuzz_options(void)
{
    return (struct read_options){.version = UNKNOWN, .at = UNKNOWN, .window = ALL_HISTORY};
}

/* Runs a reader of job records over the bytes, without a database. */
static inline void fuzz_reader(reader_function *reader, struct slice bytes)
{
    struct read_options options = fuzz_options();
    struct source source;
    struct error error;
    source_open(&source, "input", fuzz_descriptor(bytes), NULL);
    if (!source.failed) {
        struct feed *feed = feed_start(reader, &source, &options);
        while (feed_next(feed))
            continue;
        feed_finish(feed, &error);
    }
    source_close(&source);
}
