#include "cli/common.h"
#include "report/sql/sandbox.h"

static enum exit_status run(struct invocation *invocation)
{
    expect_arguments(invocation, 1, 1);
    struct output output = output_of(invocation);
    enum exit_status status = STATUS_DONE;
    struct store *store = open_store_or_export(invocation, &status);
    struct table table = EMPTY_TABLE;
    struct error error;
    store_begin_reading(store);
    bool done = sandbox_query(store, invocation->arguments[0], &table, &error);
    store_close(store);
    if (!done)
        die(STATUS_FAILED, "%s", error.message);
    write_output(&output, &table);
    table_release(&table);
    return status;
}

const struct command cmd_query = {
    .name = "query",
    .order = 50,
    .arguments = "SQL",
    .summary = "read-only SQL, with every output format",
    .description =
        "Runs one read-only SQL statement over the views jobs, steps, tres and usage_daily. Times are Unix seconds, "
        "and NULL means unavailable. REGEXP is PCRE2.",
    .examples = "query \"SELECT user, count(*) FROM jobs GROUP BY user\"\nquery \"PRAGMA table_info(jobs)\"\n"
                "query \"SELECT * FROM tres WHERE name REGEXP '^gres/'\" -o tres.csv",
    .options = {output_options, from_options, reading_options},
    .run = run,
};
