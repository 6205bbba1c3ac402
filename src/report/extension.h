/* SQL functions and virtual tables that a later layer offers to reports. */
#pragma once

#include "report/selection.h"

/* Each is defined in a file extension_NAME.c as `const struct extension extension_NAME`. */
struct extension {
    /* Called before every report is prepared, so it must put off all work until its SQL runs. */
    void *(*attach)(struct store *store, const struct selection *selection);

    /* Called after the report's statements were finalized. */
    void (*detach)(struct store *store, void *state);
};
