#include "billing/terms/budgets.h"

#include "billing/money.h"
#include "billing/terms/rate_card.h"

enum {
    ACCOUNT,
    CENTER,
    FROM,
    UNTIL,
    SIZE,
    UNIT
};

static const struct sheet_column columns[] = {
    [ACCOUNT] = {"account", SHEET_TEXT, false},
    [CENTER] = {"cost_center,cost_centre", SHEET_TEXT, false},
    [FROM] = {"from", SHEET_DATE, true},
    [UNTIL] = {"until", SHEET_DATE, false},
    [SIZE] = {"budget,amount", SHEET_QUANTITY, true},
    [UNIT] = {"unit,currency,resource", SHEET_TEXT, true},
    {0},
};

static bool read_unit(struct budget *budget, struct slice text)
{
    static const enum resource in_hours[] = {RESOURCE_CPU, RESOURCE_GPU};
    for (size_t i = 0; i < COUNT_OF(in_hours); i++) {
        struct slice rest = text;
        symbol resource = resource_symbol(in_hours[i]);
        if (!take_word(&rest, symbol_text(resource)))
            continue;
        if (rest.length && strchr("_- ", rest.data[0]))
            rest = slice_after(rest, 1);
        budget->resource = resource;
        budget->unit = symbol_of(slice_of(in_hours[i] == RESOURCE_CPU ? "cpu_hours" : "gpu_hours"));
        return !rest.length || slice_is(rest, "hours") || slice_is(rest, "hour") || slice_is(rest, "h");
    }
    return (budget->unit = currency_named(text));
}

static bool read_budget(struct budget *budget, const struct sheet_cell *cells, struct error *error)
{
    *budget = (struct budget){symbol_of(cells[ACCOUNT].text), symbol_of(cells[CENTER].text),
                              .validity = row_validity(&cells[FROM], &cells[UNTIL], NULL)};
    if (!budget->account && !budget->cost_center)
        return fail(error, "a row needs an account or a cost_center");
    if (!read_unit(budget, cells[UNIT].text))
        return fail(error, "unknown unit '%.*s'; use cpu_hours, gpu_hours or a currency such as EUR",
                    QUOTED(cells[UNIT].text));
    if (!currency_fits(budget->unit, cells[SIZE].unit))
        return fail(error, "the budget is in '%.*s', and the unit is %s", QUOTED(cells[SIZE].unit),
                    symbol_text(budget->unit));
    return (fixed_point_parse(cells[SIZE].text, QUANTITY_DECIMALS, &budget->size) != DECIMAL_TOO_LARGE &&
            budget->size >= 0) ||
           fail(error, "budget '%.*s' is below zero or too large", QUOTED(cells[SIZE].text));
}

static bool budgets_from_sheet(struct budgets *budgets, const struct sheet *sheet, struct error *error)
{
    *budgets = (struct budgets){0};
    for (size_t at = 0; at < sheet->rows.count; at++) {
        const struct sheet_row *row = &sheet->rows.items[at];
        struct budget budget;
        if (!read_budget(&budget, row->cells, error))
            return sheet_fail(sheet, row->line, error, "%s", error->message);
        if (!check_validity(sheet, row->line, budget.validity, error))
            return false;
        *ARRAY_PUSH(budgets->of) = budget;
    }
    return true;
}

struct budgets budgets_load(struct store *store)
{
    struct budgets budgets;
    struct sheet sheet;
    struct error error;
    edition_load(store, &budgets_kind, edition_in_force(store, &budgets_kind), &sheet);
    if (!budgets_from_sheet(&budgets, &sheet, &error))
        die(STATUS_FAILED, "the budgets no longer hold: %s", error.message);
    sheet_release(&sheet);
    return budgets;
}

static bool check_budgets(const struct sheet *sheet, struct error *error)
{
    struct budgets budgets;
    bool holds = budgets_from_sheet(&budgets, sheet, error);
    free(budgets.of.items);
    return holds;
}

static void show_budgets(struct store *store, const struct sheet *sheet, struct table *table)
{
    static const struct table_column shown[] = {
        {"account", "Account", .is_key = true, .hide_if_empty = true},
        {"cost_center", "Cost centre", .is_key = true, .hide_if_empty = true},
        {"from", "From", UNIT_DATE, .is_key = true},
        {"until", "Until", UNIT_DATE, .is_key = true},
        {"budget", "Budget", .is_key = true},
        {"unit", "Unit", .is_key = true},
    };
    (void)store;
    struct budgets budgets;
    struct error error;
    budgets_from_sheet(&budgets, sheet, &error);
    add_columns(table, shown, COUNT_OF(shown));
    for (size_t at = 0; at < budgets.of.count; at++) {
        const struct budget *each = &budgets.of.items[at];
        struct label size = label_of_decimal(each->size, QUANTITY_DECIMALS, each->resource ? 0 : CENT_DECIMALS);
        table_add_row(table, (struct value[]){symbol_value(each->account), symbol_value(each->cost_center),
                                              date_value(each->validity.since), date_value(each->validity.until),
                                              decimal_value(&size), symbol_value(each->unit)});
    }
    free(budgets.of.items);
}

const struct sheet_kind budgets_kind = {"budgets", "Budgets", columns, check_budgets, show_budgets};
