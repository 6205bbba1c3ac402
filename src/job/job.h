/* One job or step: its metrics as keys, and the working behind them. */
#pragma once

#include "report/metrics.h"
#include "store/runs.h"
#include "write/output.h"

/* One run, or one step of it, that was asked for. */
struct subject {
    struct job_id id;        /* as it was asked for, if it was not found */
    int64_t step_id;         /* UNKNOWN for the whole job */
    const struct run *run;   /* with its steps; NULL if the database does not have it */
    const struct step *step; /* NULL for the whole job */
    struct figures figures;  /* the run's or the step's */
    struct store *store;     /* where the run is, for its telemetry */
};

typedef void subject_visitor(void *context, const struct subject *subject);

struct job_query {
    struct job_id id;
    int64_t step;
    const char *clusters; /* a list with commas, or NULL for all */
};

/* Reads ID or ID.STEP. */
bool job_query_parse(const char *text, struct job_query *query, struct error *error);

/* How many runs have that id. An array's id gives its tasks. */
size_t job_count(struct store *store, const struct job_query *query);

/* Visits them, newest first, or else once a subject without a run. Returns whether there was any. */
bool job_visit(struct store *store, const struct job_query *query, subject_visitor *visit, void *context);

/* The row that the subject is about: the step's or the job's. */
static inline const struct row *subject_row(const struct subject *subject)
{
    return subject->step ? &subject->step->row : &subject->run->record.row;
}

/* The steps that carry its usage. `own` is room for one. */
const struct step *subject_steps(const struct subject *subject, struct step *own, size_t *count);

/* 100 x used / allocated, or NAN. */
double subject_percent(const struct subject *subject, enum amount used);

/* A table of keys, with a row for each subject. */
struct job_keys {
    struct table table;
    ARRAY(size_t) chosen; /* the built-in keys are numbered first, then the custom metrics */
    struct metrics metrics;
    struct buffer scratch;
};

/* `metrics` is a list with commas, or NULL for every key. A failure lists the keys. */
bool job_keys_init(struct job_keys *keys, struct store *store, const char *metrics, struct error *error);
void job_keys_add(void *keys, const struct subject *subject);

/* Adds a line to the page for each custom metric that the subject has. */
void job_keys_write_custom(struct job_keys *keys, struct buffer *page, const struct subject *subject);

/* Whether `job` or `report jobs` has that key. */
bool job_key_is_built_in(struct slice name);

/* Ends the adding, before the store is closed. */
void job_keys_finish(struct job_keys *keys);
void job_keys_release(struct job_keys *keys);

/* Writes the page that shows where each figure comes from, for a terminal of that width. */
void job_explain(struct buffer *page, const struct subject *subject, size_t width);
