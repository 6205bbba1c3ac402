/* Merges the records of one file into the database, inside the caller's transaction. */
#pragma once

#include "read/feed.h"
#include "store/runs.h"

/* What an import did. A reader of anything but jobs counts its own things as new, updated and unchanged. */
struct import_counts {
    int64_t added, updated, unchanged;
    int64_t erased;                      /* runs of erased users, which were left out */
    int64_t steps, clipped;              /* runs that show the marks of sacct -T */
    int64_t held, gpus_unknown, undated; /* among the runs that held an allocation */
    int64_t exported;                    /* enum row_flag */
    int64_t first_time, last_time;       /* UNKNOWN if there is none */
    int64_t first_end, last_submit;      /* the export's window began no later, and ended no earlier */
    symbol cluster;
    bool has_several_clusters;
};

#define NO_IMPORT_COUNTS                                                                                               \
    ((struct import_counts){.first_time = UNKNOWN, .last_time = UNKNOWN, .first_end = UNKNOWN, .last_submit = UNKNOWN})

/* One file on its way in. */
struct import_file {
    struct store *store;
    struct source *source;
    const struct read_options *options;
    int64_t id; /* in the imports table */
    struct import_counts counts;
};

/* Sets a row aside. `line` is 0, or `path` is NULL. */
void import_file_reject(struct import_file *file, int64_t line, const char *path, const char *reason,
                        struct slice text);

/* The cluster of a record that names none: --cluster, else the database's only one, else none. Fails with several. */
bool import_file_default_cluster(struct import_file *file, symbol *cluster, struct error *error);

/* Runs the reader and merges what it gives. False if the file is refused. */
bool ingest_jobs(struct import_file *file, reader_function *reader, struct error *error);
