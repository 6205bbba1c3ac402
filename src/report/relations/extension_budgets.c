/* budget_outlooks(): a JSON array with an object for each budget that the report's filters and window keep. */
#include "billing/spending.h"
#include "report/extension.h"
#include "write/json_writer.h"

struct outlooks {
    struct store *store;
    const struct selection *selection;
    struct buffer json; /* empty until the function is called */
    bool has_failed;
    struct error error;
};

/* A filter finds the account both as the sheet spells it and in Slurm's lower case. */
static bool is_selected(const struct selection *selection, const struct term *budget)
{
    struct slice account = symbol_slice(budget->names[BUDGET_ACCOUNT]);
    return budget->validity.until > selection->window.since &&
           budget->validity.since < known_or(selection->window.until, INT64_MAX) &&
           (selection_keeps(selection, &plain_fields[BY_ACCOUNT], account) ||
            selection_keeps(selection, &plain_fields[BY_ACCOUNT], symbol_slice(symbol_in_lower_case(account)))) &&
           selection_keeps(selection, &field_cost_center, symbol_slice(budget->names[BUDGET_COST_CENTER]));
}

static const char *status_of(const struct term *budget, const struct outlook *outlook, int64_t now)
{
    if (!known(outlook->used))
        return NULL;
    if (outlook->used > 0 && outlook->used >= budget->amount)
        return "exhausted";
    if (now >= budget->validity.until)
        return "ended";
    bool falls_short = known(outlook->runs_out) && budget->validity.until != INT64_MAX &&
                       day_start(outlook->runs_out) < budget->validity.until;
    return falls_short ? "short" : "ok";
}

static void write_outlook(struct json_writer *writer, const struct term *budget, struct outlook outlook, int64_t now)
{
    const struct {
        const char *key;
        struct value value;
    } members[] = {
        {"account", symbol_value(budget->names[BUDGET_ACCOUNT])},
        {"cost_center", symbol_value(budget->names[BUDGET_COST_CENTER])},
        {"from", date_value(budget->validity.since)},
        {"until", date_value(budget->validity.until)},
        {"unit", symbol_value(budget->names[BUDGET_UNIT])},
        {"budget", integer_value(budget->amount)},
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

static bool write_outlooks(struct outlooks *outlooks, struct error *error)
{
    struct store *store = outlooks->store;
    const struct selection *selection = outlooks->selection;
    for (size_t i = 0; i < selection->filters.count; i++) {
        const struct group_field *field = selection->filters.items[i].field;
        if (field != &plain_fields[BY_ACCOUNT] && field != &field_cost_center)
            return fail_usage(error, "budgets can be picked only by account and by cost centre");
    }
    struct edition budgets = edition_load(store, &budgets_kind, edition_in_force(store, &budgets_kind), NULL);
    struct spending spending;
    struct json_writer writer;
    struct outlook outlook;
    int64_t now = smaller_known(clock_now(), selection->window.until);
    bool is_sound = true;
    spending_init(&spending, store);
    json_writer_init(&writer, &outlooks->json, false);
    json_write_mark(&writer, '[');
    for (size_t i = 0; is_sound && i < budgets.rows.count; i++) {
        const struct term *budget = &budgets.rows.items[i];
        if (!is_selected(selection, budget))
            continue;
        is_sound = spending_outlook(&spending, budget, now, &outlook, error);
        write_outlook(&writer, budget, outlook, now);
    }
    json_write_mark(&writer, ']');
    json_writer_release(&writer);
    spending_release(&spending);
    free(budgets.rows.items);
    return is_sound;
}

static void budget_outlooks(sqlite3_context *result, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    struct outlooks *outlooks = sqlite3_user_data(result);
    if (!outlooks->json.length)
        outlooks->has_failed = !write_outlooks(outlooks, &outlooks->error);
    if (outlooks->has_failed)
        sqlite3_result_error(result, outlooks->error.message, -1);
    else
        sqlite3_result_text(result, buffer_text(&outlooks->json), -1, SQLITE_STATIC);
}

static bool check(void *state, struct error *error)
{
    const struct outlooks *outlooks = state;
    if (outlooks->has_failed)
        *error = outlooks->error;
    return !outlooks->has_failed;
}

static void *attach(struct store *store, const struct selection *selection)
{
    struct outlooks *outlooks = allocate(1, sizeof *outlooks);
    *outlooks = (struct outlooks){.store = store, .selection = selection};
    sqlite3_create_function(store->db.handle, "budget_outlooks", 0, SQLITE_UTF8, outlooks, budget_outlooks, NULL, NULL);
    return outlooks;
}

static void detach(struct store *store, void *outlooks)
{
    sqlite3_create_function(store->db.handle, "budget_outlooks", 0, SQLITE_UTF8, NULL, NULL, NULL, NULL);
    buffer_release(&((struct outlooks *)outlooks)->json);
    free(outlooks);
}

const struct extension extension_budgets = {.attach = attach, .detach = detach, .check = check};
