/* Imports files: recognises each one's kind, makes it one transaction, and keeps the log. */
#pragma once

#include "import/import_file.h"

struct importer {
    struct store *store;
    struct read_options options;

    /* Called, if set, inside each file's transaction; `file` is NULL if reading failed. False refuses the file. */
    bool (*before_commit)(void *context, struct import_file *file, struct error *error);
    void *context;
    bool leaves_time_to_caller; /* it stores no window, whether declared or inferred */
                                /* What has happened so far. */
    int64_t files, failed_files;
    int64_t first_run;
    ARRAY(int64_t) imports; /* the ids of the files' entries in the log */
    ARRAY(struct input_counts) totals;
    struct file_times declared; /* of the files so far, if a window was declared */
    struct zone *zone;
};

struct input_counts {
    const char *noun;
    struct import_counts counts;
};

/* `zone` is that of times without an offset, or NULL for the site's. */
void importer_init(struct importer *importer, struct store *store, const struct read_options *options,
                   const char *zone);

/* Imports a file, everything under a folder, or with "-" standard input. Complains about each file that fails. */
void import_path(struct importer *importer, const char *path);

/* Imports from a descriptor, which it closes. */
bool import_descriptor(struct importer *importer, const char *name, int descriptor, struct error *error);

/* Stores the declared window, unless a file was refused, which may have had a part of it. */
void importer_declare_window(struct importer *importer);

/* Names the rows that were set aside and, unless `quiet`, sums up. Returns the exit status. */
enum exit_status importer_finish(struct importer *importer, bool quiet);
