#include "dashboard/page_model.h"

#include "base/time/datetime.h"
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

static struct selection selection_for(const struct page_model *model, const struct report_query *query)
{
    const struct selection *given = &model->request->selection;
    struct selection selection = {given->window, .fields = given->fields};
    if (query->span == LAST_SEEN)
        selection.window = ALL_HISTORY;
    else if (query->span == RECENT_RUNS && model->is_capped)
        selection.window.since = model->recent.window.since;
    for (size_t i = 0; i < given->filters.count; i++)
        if (!query->ignores_filters || is_on_cluster(&given->filters.items[i]))
            *ARRAY_PUSH(selection.filters) = given->filters.items[i];
    if (query->state)
        *ARRAY_PUSH(selection.filters) = (struct filter){&plain_fields[BY_STATE], query->state, NULL};
    return selection;
}

static struct cached_report *queue_report(struct page_model *model, struct report_query query, const struct axis *axis)
{
    const struct time_unit *unit = axis ? axis->unit : NULL;
    query.ignores_filters &= model->filters_within_cluster;
    struct cached_report *cached = report_cache_put(&model->cache, &query, unit);
    if (cached->request.extensions)
        return cached;
    cached->request = (struct request){
        selection_for(model, &query),
        unit ? arena_format(&model->arena, "%s,%s", unit->name, query.by ? query.by : "none") : query.by,
        query.sort,
        query.top,
        .wants_total = !unit,
        .extensions = model->request->extensions,
        .compares = query.compares && model->can_compare,
        .only_sums = query.span == WHOLE_WINDOW && (unit || query.compares || model->is_capped)};
    return cached;
}

const struct table *page_model_table(struct page_model *model, const struct report_query *query,
                                     const struct axis *axis)
{
    return &queue_report(model, *query, axis)->table;
}

bool page_model_shows(const struct page_model *model, const struct panel *panel)
{
    return !panel->is_cluster_wide || !model->filters_people_or_jobs;
}

/* Queued reports run two at a time. Until the recent part is known, only charts of the whole window can be queued. */
static void queue_panel_reports(struct page_model *model, bool knows_recent)
{
    for (const struct panel *panel = panels; panel->title; panel++) {
        if (!panel->query || !page_model_shows(model, panel))
            continue;
        const struct axis *axis = panel_is_chart(panel) ? page_model_axis(model, panel->query) : NULL;
        if (axis ? axis->periods.count && (knows_recent || panel->query->span == WHOLE_WINDOW) : knows_recent)
            queue_report(model, *panel->query, axis);
    }
}

const struct axis *page_model_axis(const struct page_model *model, const struct report_query *query)
{
    return query->span == RECENT_RUNS && model->is_capped ? &model->recent : &model->whole;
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
    const struct value *resource = panel->resource ? &values[report_column(table, "resource")] : NULL;
    return !resource || (resource->type == VALUE_TEXT && slice_is(resource->text, panel->resource));
}

/* Runs the queued reports. Then counts the runs of each period, and marks the periods that an export covers. */
static bool find_coverage(struct page_model *model, struct axis *axis, enum query_span span, struct error *error)
{
    struct report_query query = activity_query;
    query.span = span;
    const struct table *table = page_model_table(model, &query, axis);
    if (!report_cache_fill(&model->cache, model->store, error))
        return false;
    const struct period *period = NULL;
    for (struct table_cursor row = {.table = table}; table_next(&row);)
        if ((period = axis_find(axis, &row.values[0], period)))
            axis->periods.items[period - axis->periods.items].runs += row.values[report_column(table, "jobs")].integer;
    for (struct period *each = axis->periods.items; each < axis->periods.items + axis->periods.count; each++) {
        double share = recorded_share(&model->recorded, NULL, each->window);
        each->is_covered = share > 0;
        each->is_partial |= share < 1;
    }
    return true;
}

static void axis_init(struct axis *axis, struct window window)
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

/* The midnight after which there are about `most_runs` runs, or UNKNOWN if the whole axis has no more than that. */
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

/* The days with runs and those that are recorded, but none after the present. */
static struct window extent_of(const struct page_model *model)
{
    struct window runs = history_extent(model->store), recorded = recorded_extent(&model->recorded);
    if (!known(recorded.since))
        return runs;
    return (struct window){smaller_known(runs.since, day_start(day_of_time(recorded.since))), recorded.until};
}

bool page_model_init(struct page_model *model, struct store *store, const struct request *request, int64_t most_runs,
                     struct error *error)
{
    struct window given = request->selection.window;
    *model = (struct page_model){store, request, .recorded = recorded_load(store, TIME_OF_JOBS, &request->selection)};
    struct window extent = extent_of(model);
    for (size_t i = 0; i < request->selection.filters.count; i++) {
        const struct filter *filter = &request->selection.filters.items[i];
        model->filters_within_cluster |= !is_on_cluster(filter);
        model->filters_people_or_jobs |= !is_on_cluster(filter) && filter->field != &plain_fields[BY_PARTITION];
    }
    struct window window = model->window =
        (struct window){known_or(given.since, extent.since), known_or(given.until, extent.until)};
    if (known(window.since) && window.since < window.until) {
        model->can_compare = known(given.since) && given.since < larger(clock_now(), extent.until);
        axis_init(&model->whole, window);
        queue_panel_reports(model, false);
        if (!find_coverage(model, &model->whole, WHOLE_WINDOW, error))
            return false;
    }
    int64_t recent = start_of_recent(&model->whole, most_runs);
    model->is_capped = recent > window.since;
    if (model->is_capped)
        axis_init(&model->recent, (struct window){recent, window.until});
    queue_panel_reports(model, true);
    return model->is_capped ? find_coverage(model, &model->recent, RECENT_RUNS, error)
                            : report_cache_fill(&model->cache, store, error);
}

void page_model_release(struct page_model *model)
{
    report_cache_release(&model->cache);
    recorded_release(&model->recorded);
    free(model->colours.items);
    free(model->whole.periods.items);
    free(model->recent.periods.items);
    arena_release(&model->arena);
}
