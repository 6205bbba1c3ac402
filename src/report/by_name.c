#include "report/by_name.h"

void run_stored_report(struct store *store, const char *name, const struct request *request, struct table *table)
{
    struct error error;
    if (!report_run_by_name(store, name, request, table, &error))
        die(error.is_usage ? STATUS_USAGE : STATUS_FAILED, "%s", error.message);
}

size_t column_of(const struct table *table, const char *name)
{
    int position = table_find_column(table, slice_of(name));
    if (position < 0)
        die(STATUS_FAILED, "the report %s has no column '%s'", table->name, name);
    return (size_t)position;
}
