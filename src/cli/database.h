/* Opens the database that a command was given. These functions exit on failure. */
#pragma once

#include "cli/cli.h"
#include "store/open.h"

/* Valid until the command has returned. */
const char *database_path(struct invocation *invocation);
bool has_database(struct invocation *invocation);

/* Fills in the options' telemetry and upgrade. */
struct store *open_store_with(struct invocation *invocation, struct store_options options);

static inline struct store *open_store(struct invocation *invocation, enum store_access access)
{
    return open_store_with(invocation, (struct store_options){.access = access});
}
