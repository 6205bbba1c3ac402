#include "cli/common.h"

static const struct option_spec options[] = {
    {"quiet", NULL, "print only problems", 'q'},
    {0},
};

static enum exit_status run(struct invocation *invocation)
{
    expect_arguments(invocation, 0, 0);
    struct store *store = open_store_with(invocation, (struct store_options){STORE_READ, .forces_rebuild = true});
    if (!option(invocation, "quiet"))
        say("Derived all figures in %s again.", store->db.path);
    store_close(store);
    return STATUS_DONE;
}

const struct command cmd_rebuild = {
    .name = "rebuild",
    .order = 145,
    .arguments = "",
    .summary = "derive all figures again from the imported facts",
    .description = "Works out every figure, status and sum again from the imported records and telemetry, in one "
                   "transaction. It changes no imported fact, and no invoice of a closed month.\n\n"
                   "Any command does this by itself when a new release has changed the rules, if you may write to the "
                   "database. Run it after upgrading so that readers need not wait, or when 'doctor' asks for it.",
    .examples = "rebuild",
    .options = {options},
    .run = run,
};
