/* Finds a file whose runs are stored already, in another time zone or under another cluster's name. */
#pragma once

#include "import/import_file.h"

/* What one file has shown so far. It starts as {file, first_new_run}. */
struct copy_evidence {
    struct import_file *file;
    int64_t first_new_run;

    ARRAY(struct moved_job) moved;
    bool some_unmoved;

    ARRAY(struct cluster_pair) pairs;
};

/* The record is new, and is the stored run but for a shift of all its times. */
void copies_note_moved(struct copy_evidence *evidence, const struct record *record, const struct run *stored);

/* The record is of that stored run. */
void copies_note_match(struct copy_evidence *evidence, const struct record *record, int64_t run_id);

/* Compares a new record with the runs that other clusters have under its id. */
void copies_compare_clusters(struct copy_evidence *evidence, const struct record *record, struct arena *arena);

/* Fails if the file's runs would count twice. */
bool copies_check(struct copy_evidence *evidence);
void copies_release(struct copy_evidence *evidence);
