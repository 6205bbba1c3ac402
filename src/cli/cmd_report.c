#include "cli/common.h"

static enum exit_status list_reports(const struct output *output)
{
    struct catalogue catalogue;
    struct table table = EMPTY_TABLE;
    catalogue_load(&catalogue);
    table_add_column(&table, "report", UNIT_NONE);
    table_add_column(&table, "about", UNIT_NONE);
    for (const struct definition *each = catalogue.of.items; each < catalogue.of.items + catalogue.of.count; each++)
        if (output_is(output, "table") && !output->path)
            print_definition(each->name, each->about);
        else
            table_add_row(&table,
                          (struct value[]){text_value(slice_of(each->name)), text_value(slice_of(each->about))});
    if (table.rows.count)
        output_write(output, &table);
    table_release(&table);
    catalogue_release(&catalogue);
    return STATUS_DONE;
}

static void describe(const struct definition *definition)
{
    printf("Usage: slurm-analyze report %s [OPTION]...\n\n", definition->name);
    print_definition(definition->title, definition->about);
    if (definition->by)
        print_definition("Default --by", definition->by);
    printf("\nColumns, of which an unavailable one is n/a, empty or null:\n");
    for (size_t i = 0; i < definition->columns.count; i++)
        print_definition(definition->columns.items[i].name, definition->columns.items[i].description);
    printf("\nExample:\n  slurm-analyze report %s --since 30d\n\n'slurm-analyze report --help' lists the options.\n",
           definition->name);
}

static enum exit_status run_report(struct invocation *invocation, const struct definition *definition,
                                   const struct output *output)
{
    enum exit_status status = STATUS_DONE;
    struct store *store = open_store_or_export(invocation, &status);
    struct table table = EMPTY_TABLE;
    struct error error;
    store_begin_reading(store);
    struct request request = request_of(invocation, store, output);
    enum exit_status failure = report_run(store, definition, &request, &table, &error);
    store_close(store);
    if (failure)
        die(failure, "%s", error.message);
    output_write(output, &table);
    table_release(&table);
    selection_release(&request.selection);
    return status;
}

static enum exit_status run(struct invocation *invocation)
{
    expect_arguments(invocation, 0, 1);
    bool asks_help = option(invocation, "help");
    if (asks_help && !invocation->count) {
        print_help(invocation->command);
        return STATUS_DONE;
    }
    struct output output = output_of(invocation);
    if (!invocation->count)
        return list_reports(&output);
    struct definition definition;
    struct error error;
    if (!definition_find(&definition, invocation->arguments[0], &error))
        die(STATUS_USAGE, "%s", error.message);
    enum exit_status status = STATUS_DONE;
    if (asks_help)
        describe(&definition);
    else
        status = run_report(invocation, &definition, &output);
    definition_release(&definition);
    return status;
}

const struct command cmd_report = {
    .name = "report",
    .order = 30,
    .arguments = "[NAME]",
    .summary = "run a stored report, or list them",
    .description =
        "Runs a stored report, or without a name lists them. 'report NAME --help' explains a report's columns.\n\n"
        "A run's hours are spread evenly over the time that it ran, and a window gets the share that falls inside "
        "it. Without a window, a report covers all history.",
    .examples = "report gpu-efficiency --since 30d\nreport node-hours --period last-month -o finance.csv\n"
                "report cpu-efficiency --by month,account --partition cpu --top 20\nreport availability --by reason "
                "--from dump.txt",
    .options = {window_options, filter_options, ranking_options, output_options, from_options, reading_options},
    .run = run,
    .handles_help = true,
};
