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
    return filter->facet == &plain_facets[BY_CLUSTER];
}

static struct selection selection_for(const struct board *board, const struct question *question)
{
    const struct selection *given = &board->request->selection;
    struct selection selection = {given->window, .facets = given->facets};
    if (question->compares)
        selection.window = board->recorded;
    if (question->reach == LAST_SEEN)
        selection.window = ALL_HISTORY;
    else if (question->reach == RECENT_RUNS && board->is_capped)
        selection.window.since = board->recent.window.since;
    for (size_t i = 0; i < given->filters.count; i++)
        if (!question->ignores_filters || is_on_cluster(&given->filters.items[i]))
            *ARRAY_PUSH(selection.filters) = given->filters.items[i];
    if (question->state)
        *ARRAY_PUSH(selection.filters) = (struct filter){&plain_facets[BY_STATE], question->state, NULL};
    return selection;
}

static bool has_other_filters(const struct selection *selection)
{
    for (size_t i = 0; i < selection->filters.count; i++)
        if (!is_on_cluster(&selection->filters.items[i]))
            return true;
    return false;
}

static struct answer *plan(struct board *board, struct question question, const struct axis *axis)
{
    const struct time_unit *unit = axis ? axis->unit : NULL;
    question.ignores_filters &= has_other_filters(&board->request->selection);
    struct answer *answer = answers_put(&board->answers, &question, unit);
    if (answer->request.extensions)
        return answer;
    answer->request = (struct request){
        selection_for(board, &question),
        unit ? arena_format(&board->arena, "%s,%s", unit->name, question.by ? question.by : "none") : question.by,
        question.sort,
        question.top,
        .wants_total = !unit,
        .extensions = board->request->extensions,
        .compares = question.compares && board->can_compare,
        .only_sums = question.reach == WHOLE_WINDOW && (unit || question.compares || board->is_capped)};
    return answer;
}

const struct table *board_ask(struct board *board, const struct question *question, const struct axis *axis)
{
    const struct answer *answer = plan(board, *question, axis);
    answers_work_out(&board->answers, board->store);
    return &answer->table;
}

bool board_shows(const struct board *board, const struct panel *panel)
{
    return !panel->is_of_machine || !board->is_for_group;
}

/* Reports that are planned ahead run side by side. Only the charts of the whole window can before it is known what is
 * recent. */
static void plan_panels(struct board *board, bool knows_recent)
{
    for (const struct panel *panel = panels; panel->title; panel++) {
        if (!panel->question || !board_shows(board, panel))
            continue;
        const struct axis *axis = panel_is_chart(panel) ? board_axis(board, panel->question) : NULL;
        if (axis ? axis->periods.count && (knows_recent || panel->question->reach == WHOLE_WINDOW) : knows_recent)
            plan(board, *panel->question, axis);
    }
}

const struct axis *board_axis(const struct board *board, const struct question *question)
{
    return question->reach == RECENT_RUNS && board->is_capped ? &board->recent : &board->whole;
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

static bool is_exported(const struct board *board, struct window window)
{
    struct db *db = &board->store->db;
    bool found = false;
    for (sqlite3_stmt *row = db_query(db, sql_exported_clusters, "ii", window.since, window.until); db_next(db, row);)
        found |= !db_text(row, 0) ||
                 selection_keeps(&board->request->selection, &plain_facets[BY_CLUSTER], db_bytes(row, 0));
    return found;
}

static void find_coverage(struct board *board, struct axis *axis, enum reach reach)
{
    struct question question = activity_question;
    question.reach = reach;
    const struct table *table = board_ask(board, &question, axis);
    struct value *values = allocate(table->columns.count, sizeof *values);
    const struct period *period = NULL;
    for (size_t i = 0; i < table->rows.count; i++) {
        table_row(table, table->rows.items[i], values);
        if ((period = axis_find(axis, &values[0], period)))
            axis->periods.items[period - axis->periods.items].runs += values[column_of(table, "jobs")].integer;
    }
    free(values);
    for (struct period *each = axis->periods.items; each < axis->periods.items + axis->periods.count; each++)
        each->is_covered = each->runs || is_exported(board, each->window);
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
    return !is_on_cluster(filter) && filter->facet != &plain_facets[BY_PARTITION];
}

/* The end of its last day or, if that is today, the next whole minute. */
static int64_t end_of_history(const struct board *board)
{
    int64_t soon = (clock_now() + MINUTE - 1) / MINUTE * MINUTE, end = board->extent.until;
    return known(end) && soon < end && soon > end - DAY ? soon : end;
}

/* A month that has only begun must not be set against a whole one, nor capacity against days whose jobs are unknown. */
static void find_recorded(struct board *board, struct window window)
{
    struct window recorded = {larger(window.since, board->extent.since), smaller(window.until, end_of_history(board))};
    board->can_compare = known(board->recorded.since) && recorded.since < recorded.until;
    if (recorded.since < recorded.until && (board->can_compare || known(board->recorded.until)))
        board->recorded = recorded;
}

void board_init(struct board *board, struct store *store, const struct request *request, int64_t most_runs)
{
    *board = (struct board){store, request, .extent = history_extent(store), .recorded = request->selection.window};
    for (size_t i = 0; i < request->selection.filters.count; i++)
        board->is_for_group |= picks_a_group(&request->selection.filters.items[i]);
    struct window given = request->selection.window, extent = board->extent;
    struct window window = {known_or(given.since, extent.since), known_or(given.until, end_of_history(board))};
    if (!known(window.since) || window.until <= window.since)
        return;
    find_recorded(board, window);
    lay_out(&board->whole, window);
    plan_panels(board, false);
    find_coverage(board, &board->whole, WHOLE_WINDOW);
    int64_t recent = start_of_recent(&board->whole, most_runs);
    board->is_capped = recent > window.since;
    if (board->is_capped)
        lay_out(&board->recent, (struct window){recent, window.until});
    plan_panels(board, true);
    if (board->is_capped)
        find_coverage(board, &board->recent, RECENT_RUNS);
}

void board_release(struct board *board)
{
    answers_release(&board->answers);
    free(board->colours.items);
    free(board->whole.periods.items);
    free(board->recent.periods.items);
    arena_release(&board->arena);
}
