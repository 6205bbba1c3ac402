/* The groups of GPU runs, by month, cluster, partition and GPU type, in which Slurm read nothing for anyone. */
#pragma once

#include "store/runs.h"

struct blind_groups {
    struct map groups;
};

void blind_groups_load(struct store *store, struct blind_groups *blind);
bool blind_groups_hold(struct store *store, const struct blind_groups *blind, const struct record *record);

/* Judges the months whose sums changed, and marks dirty the runs of each group that became or ceased to be blind. */
void blind_groups_review(struct store *store, struct blind_groups *blind);

/* Drops all groups and marks their runs dirty, for the next review to find them again. */
void blind_groups_forget(struct store *store, struct blind_groups *blind);
