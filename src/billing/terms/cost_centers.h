/* The map from accounts to the cost centres that pay for them. */
#pragma once

#include "billing/terms/editions.h"

struct assignment {
    symbol accounts; /* a name in lower case, or an expression */
    bool is_pattern;
    symbol center;
    struct window validity;
    int64_t share; /* of WHOLE_SHARE */
    int64_t line;
};

/* The assignments of one account or expression, the latest first. */
struct center_rule {
    struct {
        symbol accounts;
        uint32_t is_pattern;
    } key;
    size_t first, count;
    struct pattern *pattern;
};

struct center_map {
    ARRAY(struct assignment) assignments;
    struct map rules; /* in the order of the file */
    ARRAY(const struct center_rule *) patterns;
};

extern const struct sheet_kind center_map_kind;
extern const struct group_field field_cost_center;

/* An edition of UNKNOWN gives a map without accounts. Dates are read in that zone. */
void center_map_load(struct center_map *map, struct store *store, int64_t edition, const struct zone *zone);

/* Fills at least one portion and at most MAX_PORTIONS, whose weights add up to WHOLE_SHARE. No centre is the label 0.
 */
size_t center_map_split(const struct center_map *map, symbol account, int64_t time, struct portion *portions);
void center_map_add_changes(const struct center_map *map, struct times *changes);
void center_map_release(struct center_map *map);
