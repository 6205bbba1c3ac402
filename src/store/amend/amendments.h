/* The amendments in force, and what they make of a run's names. They apply in the order in which they were made. */
#pragma once

#include "base/buffer.h"
#include "store/runs.h"

/* The dimensions before this one can be set. */
#define AMENDABLE_COUNT BY_STATE

/* As the command line and the table amendment_terms name each dimension. */
extern const char *const amendment_fields[DIMENSION_COUNT];

/* What amendments look at in a run. */
struct amendable_run {
    symbol names[DIMENSION_COUNT];
    struct job_id id;
    struct slice job_name;
    int64_t submit, start; /* a run that never started has its Submit in both */
    bool has_only_steps;
    bool is_erased;    /* an amendment of this very job gave it to a user who was erased since */
    int64_t id_of_run; /* 0 unless it is stored */
};

struct amendable_run amendable_of(const struct record *record);

bool has_amendments(struct store *store);

/* Changes the names. If any did change, it returns true, and `applied` is a JSON list of the amendments that did it. */
bool amendments_apply(struct store *store, struct amendable_run *run, struct buffer *applied);

/* Whether the window and the filters of that amendment keep the run, whatever its jobs are. */
bool amendment_keeps(struct store *store, int64_t number, const struct amendable_run *run);

/* Fails if PCRE2 gave up on a name. */
bool amendments_check(struct store *store, struct error *error);

/* What a cluster is called after the amendments that rename it as a whole. In SQL this is renamed(NAME). */
symbol cluster_renamed(struct store *store, symbol cluster);
void offer_renamed(struct store *store, struct db *db);

void amendments_release(struct store *store);
