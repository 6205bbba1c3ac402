#include "report/sql/views.h"

#include "base/time/datetime.h"
#include "report/sql/views.sql.h"
#include "store/dictionary.h"

struct search {
    size_t group;
    bool found;
};

static void look_for_group(void *context, const struct group_share *share, struct window piece)
{
    (void)piece;
    struct search *search = context;
    search->found |= search->group == ALL_GROUPS || search->group == share->group;
}

/* day_is_selected(DATE), or with a name for each dimension after it. The first is cheap, and spares the sums of other
 * days. */
static void day_is_selected(sqlite3_context *result, int count, sqlite3_value **arguments)
{
    struct narrowed_views *views = sqlite3_user_data(result);
    const struct scope *scope = views->scope;
    struct window window = groups_window(scope->groups), day = ALL_HISTORY;
    struct datetime date;
    views->showed_days = true;
    if (datetime_parse(slice_of((const char *)sqlite3_value_text(arguments[0])), DATE_ORDER_UNKNOWN, &date) ==
        DATETIME_READ)
        day = (struct window){day_start(date.seconds / DAY), day_start(date.seconds / DAY + 1)};
    struct search search = {views->relations->only_group,
                            count == 1 &&
                                (!known(day.since) || (day.since < window.until && day.until > window.since))};
    uint32_t names[DIMENSION_COUNT] = {0};
    for (int i = 1; i < count && i <= DIMENSION_COUNT; i++)
        names[i - 1] = name_find(scope->store, slice_of((const char *)sqlite3_value_text(arguments[i])));
    if (count > 1 && run_filter_keeps(scope->run_filter, names))
        groups_walk(scope->groups, names, day, look_for_group, &search);
    sqlite3_result_int(result, search.found);
}

/* Temporary views never touch the file, but query_only forbids them too. */
static void change_temporary(struct db *db, const char *script)
{
    bool is_read_only = db_run(db, sql_is_read_only, "");
    db_script(db, "PRAGMA query_only = OFF");
    db_script(db, script);
    if (is_read_only)
        db_script(db, "PRAGMA query_only = ON");
}

void views_narrow(struct narrowed_views *views, const struct scope *scope, const struct relations *relations)
{
    *views = (struct narrowed_views){scope, relations, false};
    sqlite3_create_function(scope->store->db.handle, "day_is_selected", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, views,
                            day_is_selected, NULL, NULL);
    change_temporary(&scope->store->db, sql_narrow);
}

void views_restore(struct narrowed_views *views)
{
    if (views->scope)
        change_temporary(&views->scope->store->db, sql_restore);
}
