/* budget_outlooks(): a JSON array with an object for each budget that the report's filters and window keep. */
#include "billing/money.h"
#include "billing/terms/budgets.h"
#include "billing/terms/cost_centers.h"
#include "report/extension.h"
#include "write/json_writer.h"

struct outlooks {
    struct store *store;
    const struct selection *selection;
    struct buffer json; /* empty until it is asked for */
};

static bool is_selected(const struct selection *selection, const struct budget *budget)
{
    return budget->validity.until > selection->window.since &&
           budget->validity.since < known_or(selection->window.until, INT64_MAX) &&
           selection_keeps(selection, &plain_fields[BY_ACCOUNT], symbol_slice(budget->account)) &&
           selection_keeps(selection, &field_cost_center, symbol_slice(budget->cost_center));
}

static const char *status_of(const struct budget *budget, const struct outlook *outlook, int64_t now)
{
    if (!known(outlook->used))
        return NULL;
    if (outlook->used > 0 && outlook->used >= budget->size)
        return "exhausted";
    if (now >= budget->validity.until)
        return "ended";
    bool falls_short = known(outlook->runs_out) && budget->validity.until != INT64_MAX &&
                       day_start(outlook->runs_out) < budget->validity.until;
    return falls_short ? "short" : "ok";
}

static void write_outlook(struct json_writer *writer, const struct budget *budget, struct outlook outlook, int64_t now)
{
    const struct {
        const char *key;
        struct value value;
    } members[] = {
        {"account", symbol_value(budget->account)},
        {"cost_center", symbol_value(budget->cost_center)},
        {"from", date_value(budget->validity.since)},
        {"until", date_value(budget->validity.until)},
        {"unit", symbol_value(budget->unit)},
        {"budget", integer_value(budget->size)},
        {"used", integer_value(outlook.used)},
        {"daily", integer_value(outlook.daily)},
        {"runs_out", known(outlook.runs_out) ? date_value(day_start(outlook.runs_out)) : NULL_VALUE},
        {"status", text_value(slice_of(status_of(budget, &outlook, now)))},
        {"is_partial", integer_value(outlook.is_partial)},
    };
    json_write_mark(writer, '{');
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_write_member(writer, members[i].key, members[i].value, UNIT_NONE);
    json_write_mark(writer, '}');
}

static void work_out(struct outlooks *outlooks)
{
    struct budgets budgets = budgets_load(outlooks->store);
    struct spending spending;
    struct json_writer writer;
    int64_t now = smaller_known(clock_now(), outlooks->selection->window.until);
    spending_init(&spending, outlooks->store);
    json_writer_init(&writer, &outlooks->json, false);
    json_write_mark(&writer, '[');
    for (size_t at = 0; at < budgets.of.count; at++) {
        const struct budget *each = &budgets.of.items[at];
        if (is_selected(outlooks->selection, each))
            write_outlook(&writer, each, spending_outlook(&spending, each, now), now);
    }
    json_write_mark(&writer, ']');
    json_writer_release(&writer);
    spending_release(&spending);
    free(budgets.of.items);
}

static void budget_outlooks(sqlite3_context *result, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    struct outlooks *outlooks = sqlite3_user_data(result);
    const struct selection *selection = outlooks->selection;
    for (size_t i = 0; i < selection->filters.count; i++) {
        const struct group_field *field = selection->filters.items[i].field;
        if (field != &plain_fields[BY_ACCOUNT] && field != &field_cost_center)
            die(STATUS_USAGE, "budgets can be picked only by account and by cost centre");
    }
    if (!outlooks->json.length)
        work_out(outlooks);
    sqlite3_result_text(result, buffer_text(&outlooks->json), -1, SQLITE_STATIC);
}

static void *attach(struct store *store, const struct selection *selection)
{
    struct outlooks *outlooks = allocate(1, sizeof *outlooks);
    *outlooks = (struct outlooks){store, selection, {0}};
    sqlite3_create_function(store->db.handle, "budget_outlooks", 0, SQLITE_UTF8, outlooks, budget_outlooks, NULL, NULL);
    return outlooks;
}

static void detach(struct store *store, void *outlooks)
{
    sqlite3_create_function(store->db.handle, "budget_outlooks", 0, SQLITE_UTF8, NULL, NULL, NULL, NULL);
    buffer_release(&((struct outlooks *)outlooks)->json);
    free(outlooks);
}

const struct extension extension_budgets = {.attach = attach, .detach = detach};
