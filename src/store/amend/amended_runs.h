/* Runs are merged with the names that their exports gave them, and stored with the amended ones. */
#pragma once

#include "slurm/merge.h"
#include "store/amend/amendments.h"

/* A stored run's record, with the names that it had before any amendment. */
struct record run_as_exported(struct store *store, const struct run *run);

/* Like runs_near, but the record and the runs have their exported names. */
void runs_near_exported(struct store *store, const struct record *record, bool by_task, struct run_list *list,
                        struct arena *arena);

/* Whether the record is of an erased user, as it was exported or as an amendment of that job would make it. */
bool record_is_erased(struct store *store, const struct record *record);

/*
 * Merges into the run, and removes, the others that it now matches: a fuller record can show that two are one run.
 * All have their exported names, and the run has its steps. Returns how many it took.
 */
int64_t run_absorb_duplicates(struct store *store, struct run *run, struct run_list *others, struct merger merger);

/*
 * Amends a run that has its exported names, and stores it. `old` is NULL, or the run as it was loaded. With
 * `has_new_facts` it must have its steps, and its figures are derived again.
 */
void run_save_amended(struct store *store, struct run *run, struct run *old, bool has_new_facts);
