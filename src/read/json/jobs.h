/* The three shapes in which Slurm writes a job as JSON. */
#pragma once

#include "read/json/stream.h"
#include "read/row_builder.h"

struct job_reader {
    struct row_builder builder;
    struct arena *arena;
    const struct json *wrong; /* a value that is not what its field should hold */
    const char *problem;      /* or what else is wrong with the job */
    int64_t version;          /* of the reply, if its "meta" came first */
};

/* These fill the step or the record, or set `wrong` or `problem`. An accounting job's steps are in it already. */
void read_accounting_step(struct job_reader *reader, const struct json *node, struct step *step);
void read_accounting_job(struct job_reader *reader, const struct json *node, struct record *record);
void read_completion_job(struct job_reader *reader, const struct json *node, struct record *record);

/* Leaves an unfinished job's Elapsed for controller_job_seen_at, because a reply gives its time last. */
void read_controller_job(struct job_reader *reader, const struct json *node, struct record *record);
void controller_job_seen_at(struct record *record, int64_t time);

/* When a reply without a time was made: the file's time, unless its jobs rule that out. */
int64_t controller_reply_time(const struct record *jobs, size_t count, int64_t file_time);

/* Readers of single fields, which the three shapes share. */
int64_t job_time(struct job_reader *reader, const struct json *node);
int64_t job_blank_fields(const struct json *const fields[BLANK_FIELD_COUNT]);
int64_t job_minutes(struct job_reader *reader, const struct json *node);
symbol job_state(struct job_reader *reader, const struct json *node);
int64_t job_exit_code(const struct json *node);
void job_identify(struct job_reader *reader, struct job_id *id, const struct json *const fields[5]);
void job_tres_text(struct job_reader *reader, const struct json *node, enum reading_kind kind);

/* The fields that job_identify takes. */
enum {
    FIELD_RAW_ID,
    FIELD_ARRAY_ID,
    FIELD_TASK,
    FIELD_HET_ID,
    FIELD_HET_OFFSET
};
