/* Makes and undoes amendments, inside the caller's transaction. */
#pragma once

#include "base/time/window.h"
#include "store/store.h"

/* Returns the number of a new amendment, which gets its terms from the next two functions. */
int64_t amendment_begin(struct store *store, struct window window, const char *reason);

/* `role` is "is", "matches" or "set". The terms of one clause are alternatives. */
void amendment_add_term(struct store *store, int64_t number, int64_t clause, const char *role, const char *field,
                        struct slice value);

/* Adds a job's id. Call it after the filters. It fails if the id stands for several jobs among the runs that they keep.
 */
bool amendment_add_job(struct store *store, int64_t number, int64_t clause, struct slice id, struct error *error);

/* `reason` may be NULL. */
bool amendment_undo(struct store *store, int64_t number, const char *reason, struct error *error);

struct amend_counts {
    int64_t runs;       /* whose names changed */
    int64_t moved;      /* to another cluster */
    int64_t duplicates; /* that two names of a cluster both had, and that are now one */
    int64_t crossing;   /* that the window leaves out although they ran into it */
};

/* Gives every run the names that the amendments now give it, after that one was made or undone. */
struct amend_counts amend_runs_after(struct store *store, int64_t number);

/* The same after runs were changed in bulk. */
void amend_all_runs(struct store *store);
