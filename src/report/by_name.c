#include "report/by_name.h"

void run_stored_report(struct store *store, const char *name, const struct request *request, struct table *table)
{
    struct definition definition;
    struct error error;
    enum exit_status failure = definition_find(&definition, name, &error)
                                   ? report_run(store, &definition, request, table, &error)
                                   : STATUS_FAILED;
    if (failure)
        die(failure, "%s", error.message);
    definition_release(&definition);
}

size_t column_of(const struct table *table, const char *name)
{
    int position = table_find_column(table, slice_of(name));
    if (position < 0)
        die(STATUS_FAILED, "the report %s has no column '%s'", table->name, name);
    return (size_t)position;
}
