/* The order of a report's rows. */
#pragma once

#include "write/ranking.h"

#include "report/definition.h"
#include "usage/selection.h"

struct order {
    struct sort_key keys[MAX_SORT_KEYS + MAX_GROUPINGS];
    size_t count;
};

/* `sort` if it is given; else time runs forward, and then the report's own order holds. Names settle ties. */
bool order_choose(struct order *order, const struct table *table, const struct definition *definition, const char *sort,
                  struct error *error);
