/* The order of a report's rows. */
#pragma once

#include "report/definition.h"
#include "usage/selection.h"
#include "write/ranking.h"

struct order {
    struct sort_key keys[MAX_SORT_KEYS + MAX_GROUPINGS];
    size_t count;
};

/* Orders by `sort` if that is given; else by time, and then as the report's header says. The keys settle ties. */
bool order_choose(struct order *order, const struct table *table, const struct definition *definition, const char *sort,
                  struct error *error);
