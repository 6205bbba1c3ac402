#include "billing/terms/cost_centers.h"

#include "billing/money.h"

enum {
    ACCOUNT,
    ACCOUNT_REGEX,
    CENTER,
    FROM,
    UNTIL,
    SHARE
};

static const struct sheet_column columns[] = {
    [ACCOUNT] = {"account", SHEET_TEXT, false},
    [ACCOUNT_REGEX] = {"account_regex", SHEET_TEXT, false},
    [CENTER] = {"cost_center,cost_centre", SHEET_TEXT, true},
    [FROM] = {"from", SHEET_DATE, false},
    [UNTIL] = {"until", SHEET_DATE, false},
    [SHARE] = {"share", SHEET_QUANTITY, false},
    {0},
};

/* While the file is read: a share without "%" is a fraction, unless another of its account's is above 1. */
struct bare_shares {
    symbol key;
    bool are_percentages;
};

static struct assignment assignment_of(const struct sheet_row *row, const struct zone *zone)
{
    const struct sheet_cell *cells = row->cells;
    bool is_pattern = cells[ACCOUNT_REGEX].text.length;
    return (struct assignment){is_pattern ? symbol_of(cells[ACCOUNT_REGEX].text)
                                          : symbol_in_lower_case(cells[ACCOUNT].text),
                               is_pattern,
                               symbol_of(cells[CENTER].text),
                               row_validity(&cells[FROM], &cells[UNTIL], zone),
                               WHOLE_SHARE,
                               row->line};
}

static bool read_share(const struct sheet_cell *cell, bool is_percentage, int64_t *share, struct error *error)
{
    if (!cell->text.length)
        return true;
    int decimals = SHARE_DECIMALS - (is_percentage || cell->unit.length ? 2 : 0);
    return ((!cell->unit.length || slice_is(cell->unit, "%")) &&
            fixed_point_parse(cell->text, decimals, share) != DECIMAL_TOO_LARGE && *share >= 0 &&
            *share <= WHOLE_SHARE) ||
           fail(error, "share '%.*s%.*s' is not from 0%% to 100%%; write 60%% or 0.6", QUOTED(cell->text),
                QUOTED(cell->unit));
}

static bool read_assignments(struct center_map *map, const struct sheet *sheet, const struct zone *zone,
                             struct error *error)
{
    struct map bare = MAP_OF(struct bare_shares);
    bool read = true;
    for (size_t i = 0; i < sheet->rows.count; i++) {
        const struct sheet_cell *share = &sheet->rows.items[i].cells[SHARE];
        int64_t number;
        *ARRAY_PUSH(map->assignments) = assignment_of(&sheet->rows.items[i], zone);
        struct bare_shares *shares = map_put(&bare, &map->assignments.items[i].accounts);
        if (!share->unit.length && fixed_point_parse(share->text, SHARE_DECIMALS, &number) != DECIMAL_TOO_LARGE)
            shares->are_percentages |= number > WHOLE_SHARE;
    }
    for (size_t i = 0; i < sheet->rows.count && read; i++) {
        const struct sheet_cell *cells = sheet->rows.items[i].cells;
        struct assignment *each = &map->assignments.items[i];
        const struct bare_shares *shares = map_find(&bare, &each->accounts);
        if (!cells[ACCOUNT].text.length == !cells[ACCOUNT_REGEX].text.length)
            read = sheet_fail(sheet, each->line, error, "a row needs either account or account_regex");
        else if (!read_share(&cells[SHARE], shares->are_percentages, &each->share, error))
            read = sheet_fail(sheet, each->line, error, "%s", error->message);
        else
            read = check_validity(sheet, each->line, each->validity, error);
    }
    map_release(&bare);
    return read;
}

static int by_rule_and_latest(const void *first, const void *second)
{
    const struct assignment *a = first, *b = second;
    int order = compare_numbers(2 * (int64_t)a->accounts + a->is_pattern, 2 * (int64_t)b->accounts + b->is_pattern);
    order = order ? order : compare_numbers(b->validity.since, a->validity.since);
    return order ? order : compare_numbers(a->line, b->line);
}

static struct center_rule *rule_of(struct center_map *map, const struct assignment *assignment)
{
    return map_put(&map->rules, (uint32_t[]){assignment->accounts, assignment->is_pattern});
}

static bool index_rules(struct center_map *map, const struct sheet *sheet, struct error *error)
{
    struct assignment *assignments = map->assignments.items;
    for (size_t i = 0; i < map->assignments.count; i++) {
        struct center_rule *rule = rule_of(map, &assignments[i]);
        if (!rule->count++ && rule->key.is_pattern &&
            !(rule->pattern = pattern_compile(symbol_slice(rule->key.accounts), error)))
            return sheet_fail(sheet, assignments[i].line, error, "%s", error->message);
    }
    if (assignments)
        qsort(assignments, map->assignments.count, sizeof *assignments, by_rule_and_latest);
    for (size_t i = map->assignments.count; i--;)
        rule_of(map, &assignments[i])->first = i;
    for (size_t i = 0; i < map->rules.count; i++) {
        const struct center_rule *rule = map_at(&map->rules, i);
        if (rule->pattern)
            *ARRAY_PUSH(map->patterns) = rule;
    }
    return true;
}

static bool map_from_sheet(struct center_map *map, const struct sheet *sheet, const struct zone *zone,
                           struct error *error)
{
    *map = (struct center_map){.rules = MAP_OF(struct center_rule)};
    return read_assignments(map, sheet, zone, error) && index_rules(map, sheet, error);
}

/* The assignments of a rule that hold at one time. */
struct holders {
    const struct assignment *of[MAX_PORTIONS];
    size_t count;
    int64_t shares;
};

/* Thirds that a spreadsheet cut off after many decimals still make a whole. */
static bool are_whole(const struct holders *holders)
{
    return holders->count && imaxabs(holders->shares - WHOLE_SHARE) < (int64_t)holders->count;
}

/* Later rows replace earlier ones, which need no `until` for that, as far as their shares reach. */
static void find_holders(const struct center_map *map, const struct center_rule *rule, int64_t time,
                         struct holders *holders)
{
    const struct assignment *each = &map->assignments.items[rule->first], *end = each + rule->count;
    holders->count = 0;
    for (holders->shares = 0; each < end && holders->count < MAX_PORTIONS; each++) {
        if (!window_holds(each->validity, time))
            continue;
        if ((are_whole(holders) || holders->shares > WHOLE_SHARE) &&
            holders->of[holders->count - 1]->validity.since != each->validity.since)
            break;
        holders->of[holders->count++] = each;
        holders->shares += each->share;
    }
}

size_t center_map_split(const struct center_map *map, symbol account, int64_t time, struct portion *portions)
{
    const struct center_rule *named =
        map_find(&map->rules, (uint32_t[]){symbol_in_lower_case(symbol_slice(account)), false});
    struct holders holders = {.count = 0};
    if (named)
        find_holders(map, named, time, &holders);
    for (size_t i = 0; i < map->patterns.count && !holders.count; i++)
        if (pattern_matches(map->patterns.items[i]->pattern, symbol_slice(account)))
            find_holders(map, map->patterns.items[i], time, &holders);
    size_t count = 0;
    for (size_t i = 0; i < holders.count; i++)
        if (holders.of[i]->share)
            portions[count++] = (struct portion){holders.of[i]->center, holders.of[i]->share};
    if (!count)
        portions[count++] = (struct portion){0, 0};
    portions[0].weight += WHOLE_SHARE - holders.shares;
    return count;
}

void center_map_add_changes(const struct center_map *map, struct times *changes)
{
    for (size_t i = 0; i < map->assignments.count; i++)
        add_changes(changes, map->assignments.items[i].validity);
}

void center_map_load(struct center_map *map, struct store *store, int64_t edition, const struct zone *zone)
{
    struct sheet sheet;
    struct error error;
    edition_load(store, &center_map_kind, edition, &sheet);
    if (!map_from_sheet(map, &sheet, zone, &error))
        die(STATUS_FAILED, "the map of cost centres no longer holds: %s", error.message);
    sheet_release(&sheet);
}

void center_map_release(struct center_map *map)
{
    for (size_t i = 0; i < map->rules.count; i++)
        pattern_free(((struct center_rule *)map_at(&map->rules, i))->pattern);
    map_release(&map->rules);
    free(map->assignments.items);
    free(map->patterns.items);
}

static struct label label_of_percentage(int64_t share)
{
    return label_of_decimal(share, SHARE_DECIMALS - 2, 0);
}

static bool check_shares(const struct center_map *map, const struct center_rule *rule, int64_t time,
                         const struct sheet *sheet, struct error *error)
{
    struct holders holders;
    find_holders(map, rule, time, &holders);
    if (!holders.count || are_whole(&holders))
        return true;
    const struct assignment *first = holders.of[0], *last = holders.of[holders.count - 1];
    if (first != last && first->share == WHOLE_SHARE && last->share == WHOLE_SHARE)
        return sheet_fail(sheet, last->line, error,
                          "this row ties with line %" PRId64 ": both take all of '%s' from the same date; give each "
                          "a share, or one a later from",
                          first->line, symbol_text(rule->key.accounts));
    return sheet_fail(sheet, last->line, error, "the shares of '%s' add up to %s%%%s%s, not to 100%%",
                      symbol_text(rule->key.accounts), label_of_percentage(holders.shares).text,
                      known(time) ? " from " : "", known(time) ? label_of_moment(time).text : "");
}

static bool check_map(const struct sheet *sheet, struct error *error)
{
    struct center_map map;
    bool holds = map_from_sheet(&map, sheet, NULL, error);
    for (size_t i = 0; holds && i < map.assignments.count; i++) {
        const struct assignment *each = &map.assignments.items[i];
        const struct center_rule *rule = rule_of(&map, each);
        holds = check_shares(&map, rule, each->validity.since, sheet, error) &&
                check_shares(&map, rule, each->validity.until, sheet, error);
    }
    center_map_release(&map);
    return holds;
}

static int by_line(const void *first, const void *second)
{
    return compare_numbers(((const struct assignment *)first)->line, ((const struct assignment *)second)->line);
}

static void show_map(struct store *store, const struct sheet *sheet, struct table *table)
{
    static const struct table_column shown[] = {
        {"account", "Account", .is_key = true, .hide_if_empty = true},
        {"account_regex", "Accounts matching", .is_key = true, .hide_if_empty = true},
        {"cost_center", "Cost centre", .is_key = true},
        {"from", "From", UNIT_DATE, .is_key = true, .hide_if_empty = true},
        {"until", "Until", UNIT_DATE, .is_key = true, .hide_if_empty = true},
        {"share", "Share", .is_key = true},
    };
    (void)store;
    struct center_map map;
    struct error error;
    add_columns(table, shown, COUNT_OF(shown));
    if (map_from_sheet(&map, sheet, NULL, &error) && map.assignments.count)
        qsort(map.assignments.items, map.assignments.count, sizeof *map.assignments.items, by_line);
    for (size_t i = 0; i < map.assignments.count; i++) {
        const struct assignment *each = &map.assignments.items[i];
        const struct sheet_cell *cells = sheet->rows.items[i].cells;
        struct label share = label_of_decimal(each->share, SHARE_DECIMALS, 0);
        table_add_row(table, (struct value[]){text_value(cells[ACCOUNT].text), text_value(cells[ACCOUNT_REGEX].text),
                                              symbol_value(each->center), date_value(each->validity.since),
                                              date_value(each->validity.until), decimal_value(&share)});
    }
    center_map_release(&map);
}

const struct sheet_kind center_map_kind = {"cost-centers", "Cost centres", columns, check_map, show_map};
