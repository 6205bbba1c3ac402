/* The database file: opening, transactions and settings. */
#pragma once

#include "store/db.h"

enum store_access {
    STORE_READ,     /* it must exist */
    STORE_UPDATE,   /* likewise, and it will be changed */
    STORE_CREATE,   /* it is made if it is missing */
    STORE_TEMPORARY /* a private one that leaves nothing behind */
};

/* The parts are private to the files of their names. They are made on first use and last for one transaction. */
struct store {
    struct db db;
    bool is_dry_run;
    struct dictionary *dictionary;
    struct packing *packing;
    struct run_writer *run_writer;
    struct pending_sums *pending_sums;
    struct refresher *refresher;
};

/* The path that --db (which may be NULL), SLURM_ANALYZE_DB or the default gives. The caller frees it. */
char *store_path(const char *option);

/* Opens the file, brings its format up to date and adopts its time zone, or exits. `path` must outlast the store. */
struct store *store_open(const char *path, enum store_access access);
void store_close(struct store *store);

/* Everything read until store_end shows one state of the database. End it before printing: it holds off imports. */
void store_begin_reading(struct store *store);

/* Takes the database for this process alone, until store_commit or store_end. */
void store_begin_writing(struct store *store);

/* Brings everything that is derived up to date, and commits. */
void store_commit(struct store *store);

/* Ends a transaction, and undoes whatever it wrote. */
void store_end(struct store *store);

/* From now on commits are only rehearsed: each is seen by the next, and store_close undoes them all. */
void store_begin_dry_run(struct store *store);

/* A setting's value, or `fallback`. Valid for the life of the process. */
const char *store_setting(struct store *store, const char *key, const char *fallback);

/* A value of NULL removes it. */
void store_set(struct store *store, const char *key, const char *value);

/* The login of whoever runs the program, for the records of who changed what. */
const char *store_operator(void);
