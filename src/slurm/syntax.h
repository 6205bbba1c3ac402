/* The spelling of Slurm's values. Each function returns false for text that is not wholly such a value. */
#pragma once

#include "base/error.h"
#include "slurm/record.h"

/* Slurm's marks for "unset" and "infinite" in 32 bits. */
static inline bool is_sentinel(int64_t number)
{
    return number == INT64_C(4294967294) || number == INT64_C(4294967295);
}

/* For text that is no valid value: whether it is one of the ways in which Slurm prints "unset" or "infinite". */
bool is_no_quantity(struct slice text);

/* A whole number, also as spreadsheets write it: 4.0, 1,024. */
bool parse_integer(struct slice text, int64_t *number);

/* [D-]HH:MM:SS or MM:SS.mmm, in milliseconds. */
bool parse_duration(struct slice text, int64_t *milliseconds);

/* A number with an optional suffix from K to P, each `base` times the one before. Without one it counts `bare_unit`s.
 */
bool parse_size(struct slice text, int64_t base, int64_t bare_unit, struct reading *size);

/* status:signal, as exit_code_of gives it. */
bool parse_exit_code(struct slice text, int64_t *code);

/* A state in upper case, without "by UID". Words that Slurm may add later are kept. */
bool parse_state(struct slice text, symbol *state);

/* batch, extern, 0 or 0+1. */
/* The id of a job, task or component, as a user gives it. */
bool parse_whole_job(struct slice text, struct job_id *id, struct error *error);
bool parse_step(struct slice text, int64_t *step);

/* 123, 123_7, 123_[8-99] or 123+1, with an optional .STEP. `step` is UNKNOWN without one. */
bool parse_job_id(struct slice text, struct job_id *id, int64_t *step);

/* 23.11.4 as 231104. A missing last part is 0. */
bool parse_version(struct slice text, int64_t *version);

/* name=value,... Adds the entries to the list of that kind. */
bool parse_tres_list(struct slice text, enum reading_kind kind, struct reading_lists *lists);

/* Takes an item of a GRES list. A last part in brackets, as in gpu:2(S:0,1), is its detail; others are of its type. */
struct slice take_gres_item(struct slice *text, struct slice *detail);

/* The old AllocGRES and ReqGRES, such as gpu:v100:2,nic:1. Adds the GPUs to the list of that kind. */
bool parse_gres_list(struct slice text, enum reading_kind kind, struct reading_lists *lists);

/* Whether a TRES is a size that Slurm allocates in MiB. */
bool tres_is_allocated_in_mib(uint32_t tres);

/* Whether the value is a 32-bit sentinel, in an entry where that cannot be a real number of bytes or milliseconds. */
bool tres_value_is_sentinel(enum reading_kind kind, uint32_t tres, int64_t value);

bool is_tres_name(struct slice name);
