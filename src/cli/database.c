#include "cli/database.h"

#include "cli/upgrade.h"
#include "telemetry/telemetry.h"

#include <errno.h>
#include <sys/stat.h>

const char *database_path(struct invocation *invocation)
{
    struct error error;
    char *path = store_path(option(invocation, "db"), &error);
    exit_unless(path, &error);
    const char *kept = arena_text(&invocation->arena, slice_of(path));
    free(path);
    return kept;
}

bool has_database(struct invocation *invocation)
{
    struct stat status;
    return stat(database_path(invocation), &status) == 0 || errno != ENOENT;
}

struct store *open_store_with(struct invocation *invocation, struct store_options options)
{
    struct error error;
    options.telemetry = &telemetry_hooks;
    options.upgrade = upgrade_database;
    options.is_dry_run = option(invocation, "dry-run");
    options.is_quiet = option(invocation, "quiet");
    struct store *store =
        store_open(options.access == STORE_TEMPORARY ? "" : database_path(invocation), options, &error);
    exit_unless(store, &error);
    return store;
}
