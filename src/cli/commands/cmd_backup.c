#include "base/outfile.h"
#include "cli/common.h"
#include "store/backup.h"

static const struct option_spec options[] = {
    {"quiet", NULL, "print only problems", 'q'},
    {0},
};

static enum exit_status run(struct invocation *invocation)
{
    struct error error;
    expect_arguments(invocation, 1, 1);
    const char *target = invocation->arguments[0];
    if (!can_be_ordinary_file(target))
        usage_error(invocation, "backup needs the name of a file, which '%s' is not", target);
    struct store *store = open_store_with(invocation, (struct store_options){STORE_AS_IT_IS, .needs_no_zone = true});
    exit_unless(store_back_up(store, target, &error), &error);
    if (!option(invocation, "quiet"))
        say("Copied %s to %s, and verified the copy.", store->db.path, target);
    store_close(store);
    return STATUS_DONE;
}

const struct command cmd_backup = {
    .name = "backup",
    .order = 140,
    .arguments = "FILE",
    .summary = "make a complete, verified copy of the database",
    .description =
        "Copies the database as it is at one moment, also while it is in use, and checks every page of the "
        "copy. FILE appears, or is replaced, only if all went well. Once slurmdbd has purged its records, "
        "the database is the only history; cp during an import gives a broken copy.\n\n"
        "The copy is an ordinary database: read it with --db, or restore it by putting it in place. The only "
        "database that FILE may be beforehand is an earlier backup of the same one.",
    .examples = "backup accounting-copy.db",
    .options = {options},
    .run = run,
};
