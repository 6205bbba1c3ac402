#include "billing/terms/budgets.h"
#include "cli/sheet_command.h"

static enum exit_status run(struct invocation *invocation)
{
    return run_sheet_command(invocation, &budgets_kind);
}

const struct command cmd_budgets = {
    .name = "budgets",
    .order = 86,
    .arguments = SHEET_COMMAND_ARGUMENTS,
    .summary = "show or replace the budgets that 'report budgets' follows",
    .description = "Shows the budgets, or replaces them with a CSV file. 'slurm-analyze report budgets' says how much "
                   "of each is used, and when it runs out. The columns, in any order:\n\n"
                   "  account      whose usage counts, and/or\n"
                   "  cost_center  whose share of it\n"
                   "  from         the first day\n"
                   "  until        optional: the first day after the last\n"
                   "  budget       how much\n"
                   "  unit         cpu_hours, gpu_hours, or the rate card's currency",
    .examples = "budgets import budgets.csv\nbudgets\nreport budgets",
    .options = {sheet_options, output_options},
    .run = run,
};
