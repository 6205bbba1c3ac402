/* SQL functions and virtual tables that reports get from billing. */
#pragma once

#include "report/relations/relation.h"

/* Each is defined in a file extension_NAME.c as `const struct extension extension_NAME`. */
struct extension {
    /* Called before every report is prepared, so it must put off all work until its SQL runs. */
    void *(*attach)(struct store *store, const struct selection *selection);

    /* Called after the report's statements were finalized. */
    void (*detach)(struct store *store, void *state);

    /* Optional: adds the times at which its results change, for reports that ask by `usage.since`. */
    void (*add_changes)(void *state, struct times *changes);

    const struct relation_kind *relation; /* optional; with it, attach and detach are too */

    /* Optional: fails if a result was not sound. It is called after the SQL ran, and its error wins over SQLite's. */
    bool (*check)(void *state, struct error *error);
};
