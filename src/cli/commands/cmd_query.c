#include "cli/common.h"

static enum exit_status run(struct invocation *invocation)
{
    expect_arguments(invocation, 1, 1);
    struct output output = output_of(invocation);
    return print_report(invocation, &(struct definition){.sql = invocation->arguments[0]}, &output);
}

const struct command cmd_query = {
    .name = "query",
    .order = 50,
    .arguments = "SQL",
    .summary = "read-only SQL, with every output format",
    .description =
        "Runs one read-only SQL statement over the views jobs, steps, tres and usage_daily. Times are Unix seconds, "
        "and NULL means unavailable. REGEXP is PCRE2.\n\n"
        "It also has the relations and functions of stored reports, such as usage, so a report's statement can be "
        "tried out here. "
        "A window, filters and --by apply as they do to a site's own report.",
    .examples = "query \"SELECT user, count(*) FROM jobs GROUP BY user\"\nquery \"PRAGMA table_info(jobs)\"\n"
                "query \"SELECT * FROM tres WHERE name REGEXP '^gres/'\" -o tres.csv\n"
                "query \"SELECT grp, sum(jobs) FROM usage GROUP BY grp\" --since 30d --by account",
    .options = {window_options, filter_options, ranking_options, output_options, from_options, reading_options},
    .run = run,
};
