#include "dashboard/page_model.h"

#include "base/time/datetime.h"
#include "dashboard/page_model.sql.h"
#include "report/by_name.h"
#include "usage/aggregate.h"

enum {
    FEWEST_RECENT_DAYS = 7
};

static const struct {
    const char *unit;
    int64_t longest_window;
} resolutions[] = {{"hour", 3 * DAY + HOUR}, {"day", 130 * DAY}, {"week", 200 * DAY}, {"month", INT64_MAX}};

static bool is_on_cluster(const struct filter *filter)
{
    return filter->field == &plain_fields[BY_CLUSTER];
}

static struct selection selection_for(const struct page_model *page_model, const struct report_query *query)
{
    const struct selection *given = &page_model->request->selection;
    struct selection selection = {given->window, .fields = given->fields};
    if (query->compares)
        selection.window = page_model->recorded;
    if (query->reach == LAST_SEEN)
        selection.window = ALL_HISTORY;
    else if (query->reach == RECENT_RUNS && page_model->is_capped)
        selection.window.since = page_model->recent.window.since;
    for (size_t i = 0; i < given->filters.count; i++)
        if (!query->ignores_filters || is_on_cluster(&given->filters.items[i]))
            *ARRAY_PUSH(selection.filters) = given->filters.items[i];
    if (query->state)
        *ARRAY_PUSH(selection.filters) = (struct filter){&plain_fields[BY_STATE], query->state, NULL};
    return selection;
}

static bool has_other_filters(const struct selection *selection)
{
    for (size_t i = 0; i < selection->filters.count; i++)
        if (!is_on_cluster(&selection->filters.items[i]))
            return true;
    return false;
}

static struct cached_report *plan(struct page_model *page_model, struct report_query query, const struct axis *axis)
{
    const struct time_unit *unit = axis ? axis->unit : NULL;
    query.ignores_filters &= has_other_filters(&page_model->request->selection);
    struct cached_report *cached = report_cache_put(&page_model->cache, &query, unit);
    if (cached->request.extensions)
        return cached;
    cached->request = (struct request){
        selection_for(page_model, &query),
        unit ? arena_format(&page_model->arena, "%s,%s", unit->name, query.by ? query.by : "none") : query.by,
        query.sort,
        query.top,
        .wants_total = !unit,
        .extensions = page_model->request->extensions,
        .compares = query.compares && page_model->can_compare,
        .only_sums = query.reach == WHOLE_WINDOW && (unit || query.compares || page_model->is_capped)};
    return cached;
}

const struct table *page_model_ask(struct page_model *page_model, const struct report_query *query,
                                   const struct axis *axis)
{
    const struct cached_report *cached = plan(page_model, *query, axis);
    report_cache_fill(&page_model->cache, page_model->store);
    return &cached->table;
}

bool page_model_shows(const struct page_model *page_model, const struct panel *panel)
{
    return !panel->is_of_machine || !page_model->is_for_group;
}

/* Reports that are planned ahead run side by side. Only the charts of the whole window can before it is known what is
 * recent. */
static void plan_panels(struct page_model *page_model, bool knows_recent)
{
    for (const struct panel *panel = panels; panel->title; panel++) {
        if (!panel->query || !page_model_shows(page_model, panel))
            continue;
        const struct axis *axis = panel_is_chart(panel) ? page_model_axis(page_model, panel->query) : NULL;
        if (axis ? axis->periods.count && (knows_recent || panel->query->reach == WHOLE_WINDOW) : knows_recent)
            plan(page_model, *panel->query, axis);
    }
}

const struct axis *page_model_axis(const struct page_model *page_model, const struct report_query *query)
{
    return query->reach == RECENT_RUNS && page_model->is_capped ? &page_model->recent : &page_model->whole;
}

const struct period *axis_find(const struct axis *axis, const struct value *label, const struct period *near)
{
    size_t first = near ? (size_t)(near - axis->periods.items) : 0;
    for (size_t i = 0; i < axis->periods.count && label->type == VALUE_TEXT; i++) {
        const struct period *period = &axis->periods.items[(first + i) % axis->periods.count];
        if (slice_is(label->text, period->label.text))
            return period;
    }
    return NULL;
}

bool panel_keeps(const struct panel *panel, const struct table *table, const struct value *values)
{
    const struct value *resource = panel->resource ? &values[column_of(table, "resource")] : NULL;
    return !resource || (resource->type == VALUE_TEXT && slice_is(resource->text, panel->resource));
}

static bool is_exported(const struct page_model *page_model, struct window window)
{
    struct db *db = &page_model->store->db;
    bool found = false;
    for (sqlite3_stmt *row = db_query(db, sql_exported_clusters, "ii", window.since, window.until); db_next(db, row);)
        found |= !db_text(row, 0) ||
                 selection_keeps(&page_model->request->selection, &plain_fields[BY_CLUSTER], db_bytes(row, 0));
    return found;
}

static void find_coverage(struct page_model *page_model, struct axis *axis, enum reach reach)
{
    struct report_query query = activity_query;
    query.reach = reach;
    const struct table *table = page_model_ask(page_model, &query, axis);
    struct value *values = allocate(table->columns.count, sizeof *values);
    const struct period *period = NULL;
    for (size_t i = 0; i < table->rows.count; i++) {
        table_row(table, table->rows.items[i], values);
        if ((period = axis_find(axis, &values[0], period)))
            axis->periods.items[period - axis->periods.items].runs += values[column_of(table, "jobs")].integer;
    }
    free(values);
    for (struct period *each = axis->periods.items; each < axis->periods.items + axis->periods.count; each++)
        each->is_covered = each->runs || is_exported(page_model, each->window);
}

static void lay_out(struct axis *axis, struct window window)
{
    size_t choice = 0;
    while (window.until - window.since > resolutions[choice].longest_window)
        choice++;
    const struct time_unit *unit = time_units;
    while (strcmp(unit->name, resolutions[choice].unit) != 0)
        unit++;
    *axis = (struct axis){window, .unit = unit};
    for (int64_t bucket = unit->bucket_of(window.since); unit->start_of(bucket) < window.until; bucket++) {
        int64_t since = unit->start_of(bucket), until = unit->start_of(bucket + 1);
        *ARRAY_PUSH(axis->periods) = (struct period){{larger(since, window.since), smaller(until, window.until)},
                                                     unit->label_of(bucket),
                                                     .is_partial = since < window.since || until > window.until};
    }
}

/* The midnight from which on there are about that many runs, or UNKNOWN if there are no more in all. */
static int64_t start_of_recent(const struct axis *axis, int64_t most_runs)
{
    int64_t latest = UNKNOWN;
    for (size_t i = axis->periods.count; i-- > 0;) {
        const struct period *period = &axis->periods.items[i];
        struct window window = period->window;
        if (!period->runs)
            continue;
        latest = known_or(latest, window.until);
        if (period->runs > most_runs) {
            int64_t since = window.until - scale(window.until - window.since, most_runs, period->runs);
            return day_start(day_of_time(smaller(since, latest - FEWEST_RECENT_DAYS * DAY)));
        }
        most_runs -= period->runs;
    }
    return UNKNOWN;
}

static bool picks_a_group(const struct filter *filter)
{
    return !is_on_cluster(filter) && filter->field != &plain_fields[BY_PARTITION];
}

/* The end of its last day or, if that is today, the next whole minute. */
static int64_t end_of_history(const struct page_model *page_model)
{
    int64_t soon = (clock_now() + MINUTE - 1) / MINUTE * MINUTE, end = page_model->extent.until;
    return known(end) && soon < end && soon > end - DAY ? soon : end;
}

/* A month that has only begun must not be set against a whole one, nor capacity against days whose jobs are unknown. */
static void find_recorded(struct page_model *page_model, struct window window)
{
    struct window recorded = {larger(window.since, page_model->extent.since),
                              smaller(window.until, end_of_history(page_model))};
    page_model->can_compare = known(page_model->recorded.since) && recorded.since < recorded.until;
    if (recorded.since < recorded.until && (page_model->can_compare || known(page_model->recorded.until)))
        page_model->recorded = recorded;
}

void page_model_init(struct page_model *page_model, struct store *store, const struct request *request,
                     int64_t most_runs)
{
    *page_model =
        (struct page_model){store, request, .extent = history_extent(store), .recorded = request->selection.window};
    for (size_t i = 0; i < request->selection.filters.count; i++)
        page_model->is_for_group |= picks_a_group(&request->selection.filters.items[i]);
    struct window given = request->selection.window, extent = page_model->extent;
    struct window window = {known_or(given.since, extent.since), known_or(given.until, end_of_history(page_model))};
    if (!known(window.since) || window.until <= window.since)
        return;
    find_recorded(page_model, window);
    lay_out(&page_model->whole, window);
    plan_panels(page_model, false);
    find_coverage(page_model, &page_model->whole, WHOLE_WINDOW);
    int64_t recent = start_of_recent(&page_model->whole, most_runs);
    page_model->is_capped = recent > window.since;
    if (page_model->is_capped)
        lay_out(&page_model->recent, (struct window){recent, window.until});
    plan_panels(page_model, true);
    if (page_model->is_capped)
        find_coverage(page_model, &page_model->recent, RECENT_RUNS);
}

void page_model_release(struct page_model *page_model)
{
    report_cache_release(&page_model->cache);
    free(page_model->colours.items);
    free(page_model->whole.periods.items);
    free(page_model->recent.periods.items);
    arena_release(&page_model->arena);
}
