#include "report/order.h"

bool order_choose(struct order *order, const struct table *table, const struct definition *definition, const char *sort,
                  struct error *error)
{
    const struct table_column *columns = table->columns.items;
    order->count = 0;
    for (size_t i = 0; i < table->columns.count && order->count < MAX_GROUPINGS && !sort; i++)
        if (columns[i].is_key && columns[i].unit == UNIT_DATE)
            order->keys[order->count++] = (struct sort_key){i, false};
    if (!add_sort_keys(table, sort, order->keys, &order->count, error))
        return fail_usage(error, "%s", error->message);
    if ((!sort || definition->each) && !add_sort_keys(table, definition->sort, order->keys, &order->count, error))
        return definition_blame(definition, "sort", error);
    /* The report's own keys settle ties only if it asks for an order; otherwise its SQL does. */
    for (size_t i = 0; i < table->columns.count && order->count < COUNT_OF(order->keys); i++)
        if (columns[i].is_key && (definition->sort || !list_has(definition->keys, slice_of(columns[i].name))))
            order->keys[order->count++] = (struct sort_key){i, false};
    return true;
}
