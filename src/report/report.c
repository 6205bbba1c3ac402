#include "report/report.h"

#include "base/time/datetime.h"
#include "report/compare.h"
#include "report/execute.h"
#include "report/order.h"

#include <assert.h>

static enum period_data data_in(struct window period, struct window extent)
{
    if (period.since >= extent.until || extent.since >= period.until)
        return HAS_NO_DATA;
    return period.since < extent.since ? HAS_LAST_PART : HAS_DATA;
}

static void note_previous_period(struct table *table, struct window previous, enum period_data data)
{
    static const char *const caveats[] = {[HAS_NO_DATA] = " The database has nothing of it.",
                                          [HAS_LAST_PART] = " The database has only its last part.",
                                          [HAS_DATA] = ""};
    table_add_note(table, "Compared with the period from %s until %s.%s", label_of_moment(previous.since).text,
                   label_of_moment(previous.until).text, caveats[data]);
}

static bool execute_with_previous(struct store *store, const struct definition *definition,
                                  const struct request *request, struct table *table, struct error *error)
{
    struct request present = *request, earlier = *request;
    struct window *window = &present.selection.window;
    window->until = known_or(window->until, clock_now());
    if (definition->each)
        return fail_usage(error, "--compare is for summaries, and report %s lists each %s", definition->name,
                          definition->each);
    if (!known(window->since) || window->since >= window->until)
        return fail_usage(error, "--compare needs a period that has begun, such as --period last-month or --since 30d");
    earlier.selection.window = window_before(*window);
    /* A group that was below the floor in the earlier period still needs its figures. */
    earlier.has_floor = true;
    earlier.floor = 0;
    struct table previous = EMPTY_TABLE;
    struct execution_context now = {.shown_since = UNKNOWN}, before = {.shown_since = window->since};
    bool done = execute_report(store, definition, &present, table, &now, error) &&
                execute_report(store, definition, &earlier, &previous, &before, error);
    if (done) {
        const enum period_data data[] = {data_in(*window, now.extent), data_in(earlier.selection.window, now.extent)};
        previous.rows.count = data[1] == HAS_NO_DATA ? 0 : previous.rows.count;
        compare_tables(table, &previous, definition, data, now.has_floor);
        note_previous_period(table, earlier.selection.window, data[1]);
    }
    table_release(&previous);
    return done;
}

bool report_run(struct store *store, const struct definition *definition, const struct request *request,
                struct table *table, struct error *error)
{
    struct execution_context context = {.shown_since = UNKNOWN};
    struct order order;
    bool done = request->compares ? execute_with_previous(store, definition, request, table, error)
                                  : execute_report(store, definition, request, table, &context, error);
    if (!done || !order_choose(&order, table, definition, request->sort, error))
        return false;
    if (order.count)
        table_sort(table, order.keys, order.count);
    table_keep_top(table, request->top);
    return true;
}

bool report_run_by_name(struct store *store, const char *name, const struct request *request, struct table *table,
                        struct error *error)
{
    struct definition definition;
    if (!definition_find(&definition, name, error))
        return false;
    bool done = report_run(store, &definition, request, table, error);
    definition_release(&definition);
    return done;
}

size_t report_column(const struct table *table, const char *name)
{
    int position = table_find_column(table, slice_of(name));
    assert(position >= 0);
    return (size_t)position;
}
