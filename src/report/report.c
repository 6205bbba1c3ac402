#include "report/report.h"

#include "base/assets.h"
#include "base/time/datetime.h"
#include "report/compare.h"
#include "report/order.h"
#include "report/run.h"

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

static enum exit_status run_with_previous(struct store *store, const struct definition *definition,
                                          const struct request *request, struct table *table, struct error *error)
{
    struct request present = *request, earlier = *request;
    struct window *window = &present.selection.window;
    window->until = known_or(window->until, clock_now());
    if (definition->each || !known(window->since) || window->since >= window->until) {
        if (definition->each)
            fail(error, "--compare is for summaries, and report %s lists each %s", definition->name, definition->each);
        else
            fail(error, "--compare needs a period that has begun, such as --period last-month or --since 30d");
        return STATUS_USAGE;
    }
    earlier.selection.window = window_before(*window);
    /* What was below the floor then was not nothing. */
    earlier.has_floor = true;
    earlier.floor = 0;
    struct table previous = EMPTY_TABLE;
    struct outcome outcome = {.shown_since = UNKNOWN};
    enum exit_status status = execute_report(store, definition, &present, table, &outcome, error);
    outcome.shown_since = window->since;
    status = status ? status : execute_report(store, definition, &earlier, &previous, &outcome, error);
    if (!status) {
        const enum period_data data[] = {data_in(*window, outcome.extent),
                                         data_in(earlier.selection.window, outcome.extent)};
        previous.rows.count = data[1] == HAS_NO_DATA ? 0 : previous.rows.count;
        compare_tables(table, &previous, definition, data);
        note_previous_period(table, earlier.selection.window, data[1]);
    }
    table_release(&previous);
    return status;
}

enum exit_status report_run(struct store *store, const struct definition *definition, const struct request *request,
                            struct table *table, struct error *error)
{
    enum exit_status status = request->compares ? run_with_previous(store, definition, request, table, error)
                                                : execute_report(store, definition, request, table,
                                                                 &(struct outcome){.shown_since = UNKNOWN}, error);
    struct order order;
    if (status)
        return status;
    if (!order_choose(&order, table, definition, request->sort, error))
        return STATUS_USAGE;
    table_sort(table, order.keys, order.count);
    table_keep_top(table, request->top);
    return STATUS_DONE;
}

bool report_run_by_name(struct store *store, const char *name, const struct request *request, struct table *table,
                        struct error *error)
{
    struct definition definition;
    if (!definition_find(&definition, name, error))
        return false;
    enum exit_status failure = report_run(store, &definition, request, table, error);
    definition_release(&definition);
    error->is_usage = failure == STATUS_USAGE;
    return !failure;
}

size_t report_column(const struct table *table, const char *name)
{
    int position = table_find_column(table, slice_of(name));
    assert(position >= 0);
    return (size_t)position;
}
