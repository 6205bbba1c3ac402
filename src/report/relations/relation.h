/*
 * The relations that reports read: virtual tables whose first column, grp, is the number of a group. Preparing a
 * report's SQL tells which of them, and which of their columns, to load. docs/own-reports.md describes them.
 */
#pragma once

#include "usage/groups.h"
#include "usage/scan.h"

/* The group of the rows behind the total line and the notes. */
#define ALL_GROUPS SIZE_MAX

enum {
    MAX_RELATION_COLUMNS = 62 /* SQLite says which of the first 63 are used */
};

/* What a report is about. */
struct scope {
    struct store *store;
    struct groups *groups;
    struct run_filter *run_filter;
    bool only_gpu_runs;
    bool only_sums;          /* nothing is loaded that needs every run to be read */
    const char *unused_keys; /* columns that stay NULL, with spaces between */
};

struct relation;

struct relation_kind {
    const char *name;
    const char *columns;                 /* after grp, with commas between */
    void (*declare)(struct buffer *sql); /* or adds them, each after a comma */
    bool reads_runs;
    bool has_totals; /* it has rows for ALL_GROUPS; otherwise its rows serve for those too */

    /* Optional: widens the part of history that has data. */
    void (*widen)(const struct relation *relation, struct store *store, struct window *extent);
    void (*load)(struct relation *relation, const struct scope *scope);
};

extern const struct relation_kind usage_relation, selected_runs_relation, queue_relation, waits_relation,
    advice_relation, node_usage_relation, capacity_relation, outages_relation, gpu_usage_relation;

struct row_place {
    uint32_t group, row;
};

struct relation_rows {
    ARRAY(struct row_place) places;
    ARRAY(struct value) cells; /* of the used columns only */
};

struct relation {
    const struct relation_kind *kind;
    const struct relations *all;
    bool is_used;
    uint64_t columns_used; /* a bit for each after grp */
    size_t width;          /* how many those are */
    uint8_t cell_of[MAX_RELATION_COLUMNS];
    struct relation_rows rows, totals;
};

struct relations {
    struct relation *of;
    size_t count;
    bool are_loaded, shows_totals;
    size_t only_group; /* ALL_GROUPS, or the one whose rows SQL sees */
};

struct extension;

/* The built-in relations and those of the extensions, whose list ends with NULL. */
void relations_attach(struct relations *relations, struct store *store, const struct extension *const *extensions);

/* The relation of that kind, if the statements that have been prepared read it; else NULL. */
const struct relation *relations_used(const struct relations *relations, const struct relation_kind *kind);

/* The whole days for which those have data, or ALL_HISTORY if there are none. */
struct window relations_extent(const struct relations *relations, struct store *store);
void relations_load(struct relations *relations, const struct scope *scope);

/* The statements must have been finalized. */
void relations_detach(struct relations *relations, struct store *store);

/* Takes a value for each column after grp, and looks only at the used ones. Text must outlast the relation. */
void relation_add(struct relation *relation, size_t group, const struct value *values);

static inline bool relation_uses(const struct relation *relation, size_t column)
{
    return relation->columns_used >> column & 1;
}

/* The latest moment that any export of jobs shows, or UNKNOWN. */
int64_t last_activity(struct store *store);

/*
 * The time from which nothing counts as idle, because nothing is known of it: the present or, unless the window ends
 * in the past, the last export if jobs were running then.
 */
int64_t scope_horizon(const struct scope *scope);

/* Whether `usage` must keep apart the times between the changes of the extensions. */
bool usage_tells_time(const struct relation *usage);

/* For a `widen`: takes in the days of the two times in the query's first row, if they are known. */
void widen_extent(struct window *extent, struct db *db, const char *sql);

/* A `widen` for the relations that look at runs which never started. */
void widen_to_unstarted(const struct relation *relation, struct store *store, struct window *extent);
