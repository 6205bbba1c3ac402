#include "doctor/check.h"

#include "base/time/datetime.h"
#include "doctor/doctor.sql.h"
#include "store/derived/sums.h"
#include "store/dictionary.h"

#define ENTRY(name) extern const struct check check_##name;
#include "check_list.h"
#undef ENTRY

static const struct check *checks[] = {
#define ENTRY(name) &check_##name,
#include "check_list.h"
#undef ENTRY
};

enum {
    DAYS_TO_BE_PAST = 31
};

/* The first and last month in which a cluster's runs held allocations. */
struct presence {
    uint32_t key;
    struct spread months;
};

struct attendance {
    uint32_t key; /* a cluster */
    int64_t runs;
};

struct survey {
    struct store *store;
    int64_t period;
    struct map cohorts, presences;
    struct map roll; /* of struct attendance */
};

void spread_add(struct spread *spread, int64_t day, int64_t count)
{
    spread->count += count;
    if (day == UNDATED)
        return;
    spread->first_day = smaller_known(spread->first_day, day);
    spread->last_day = larger(spread->last_day, day);
}

const char *spread_days(const struct examination *examination, struct spread spread)
{
    if (!known(spread.first_day))
        return "without times";
    if (spread.first_day == spread.last_day)
        return arena_format(examination->arena, "on %s", label_of_day(spread.first_day).text);
    return arena_format(examination->arena, "from %s to %s", label_of_day(spread.first_day).text,
                        label_of_day(spread.last_day).text);
}

const char *counted(const struct examination *examination, int64_t count, const char *noun)
{
    return arena_format(examination->arena, "%" PRId64 " %s%s", count, noun, PLURAL(count));
}

bool spread_is_past(const struct examination *examination, struct spread spread)
{
    return known(spread.last_day) && spread.last_day + DAYS_TO_BE_PAST < examination->last_day;
}

const char *export_command(const struct examination *examination, struct spread spread)
{
    bool dated = known(spread.first_day);
    return arena_format(examination->arena, "sacct -a -D -P --noconvert -o ALL -S %s -E %s",
                        dated ? label_of_day(spread.first_day).text : "FROM",
                        dated ? label_of_day(spread.last_day + 1).text : "TO");
}

const struct cohort *next_cohort(const struct examination *examination, size_t *at)
{
    while (*at < examination->cohorts->count) {
        const struct cohort *cohort = map_at(examination->cohorts, (*at)++);
        if (cohort->key.cluster == known_or(examination->cluster, 0) && cohort->runs > 0)
            return cohort;
    }
    return NULL;
}

static void add_columns(struct table *findings)
{
    static const struct {
        const char *name, *label;
        enum unit unit;
    } columns[FINDING_COLUMNS] = {
        {"severity", "Severity", UNIT_NONE}, {"check", "Check", UNIT_NONE}, {"cluster", "Cluster", UNIT_NONE},
        {"count", "Count", UNIT_COUNT},      {"since", "Since", UNIT_TIME}, {"until", "Until", UNIT_TIME},
        {"finding", "Finding", UNIT_NONE},   {"fix", "Fix", UNIT_NONE},
    };
    findings->name = "doctor";
    findings->title = "Health of the data";
    for (size_t i = 0; i < FINDING_COLUMNS; i++) {
        struct table_column *column = table_add_column(findings, columns[i].name, columns[i].unit);
        column->label = columns[i].label;
        column->only_in_files = i >= FINDING_CLUSTER && i <= FINDING_UNTIL;
    }
}

void diagnose(const struct examination *examination, struct diagnosis diagnosis, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct spread spread = diagnosis.spread;
    bool dated = known(spread.first_day);
    table_add_row(examination->findings,
                  (struct value[FINDING_COLUMNS]){text_value(slice_of(diagnosis.is_notice ? "notice" : "problem")),
                                                  text_value(slice_of(diagnosis.check)),
                                                  text_value(slice_of(examination->name)), integer_value(spread.count),
                                                  integer_value(dated ? day_start(spread.first_day) : UNKNOWN),
                                                  integer_value(dated ? day_start(spread.last_day + 1) : UNKNOWN),
                                                  text_value(slice_of(arena_format(examination->arena, "%s.", text))),
                                                  text_value(slice_of(diagnosis.fix))});
}

static void count_cohort(void *context, const struct sum *sum)
{
    struct survey *survey = context;
    if (!sum->values[VALUE_STARTED])
        return;
    struct cohort wanted = {{survey->period, sum->key.names[BY_CLUSTER], sum->key.names[BY_PARTITION],
                             quality_of_id(survey->store, sum->key.quality)},
                            0};
    ((struct cohort *)map_put(&survey->cohorts, &wanted.key))->runs += sum->values[VALUE_STARTED];
}

static void count_attendance(void *roll, const struct sum *sum)
{
    ((struct attendance *)map_put(roll, &sum->key.names[BY_CLUSTER]))->runs +=
        sum->values[VALUE_STARTED] + sum->values[VALUE_CARRIED_IN];
}

/* Counts each cluster's runs in a day or a month into `roll`. */
static void take_roll(struct survey *survey, bool by_month, int64_t period)
{
    map_clear(&survey->roll);
    sums_visit(survey->store, by_month, period, &(struct sum_needs){.dimensions = 1U << BY_CLUSTER}, count_attendance,
               &survey->roll);
}

static void note_presences(struct survey *survey, int64_t month)
{
    take_roll(survey, true, month);
    for (size_t i = 0; i < survey->roll.count; i++) {
        const struct attendance *now = map_at(&survey->roll, i);
        if (now->runs <= 0)
            continue;
        struct presence *presence = map_put(&survey->presences, &now->key);
        if (!presence->months.count)
            presence->months = NO_SPREAD;
        spread_add(&presence->months, month, 1);
    }
}

static void note_cohorts(struct survey *survey, int64_t day)
{
    const struct sum_needs needs = {1U << BY_CLUSTER | 1U << BY_PARTITION, 0, ~(quality)0, false};
    survey->period = day;
    sums_visit(survey->store, false, day, &needs, count_cohort, survey);
}

static void take_survey(struct survey *survey, struct window window, enum doctor_scope scope)
{
    int64_t first, last;
    note_presences(survey, UNDATED);
    if (!known(window.since) && !known(window.until))
        note_cohorts(survey, UNDATED);
    if (!sums_extent(survey->store, &first, &last))
        return;
    for (int64_t month = month_of_day(first); month <= month_of_day(last); month++)
        note_presences(survey, month);
    first = known(window.since) ? larger(first, day_of_time(window.since)) : first;
    last = known(window.until) ? smaller(last, day_of_time(window.until - 1)) : last;
    for (int64_t day = first; day <= last && scope == DOCTOR_EVERYTHING; day++)
        note_cohorts(survey, day);
}

/* The first (step 1) or last (step -1) day of a month on which the cluster held an allocation. */
static int64_t edge_day(struct survey *survey, uint32_t cluster, int64_t month, int64_t step)
{
    if (!known(month))
        return UNKNOWN;
    int64_t day = step > 0 ? month_first_day(month) : month_first_day(month + 1) - 1;
    for (; month_of_day(day + step) == month; day += step) {
        take_roll(survey, false, day);
        const struct attendance *attendance = map_find(&survey->roll, &cluster);
        if (attendance && attendance->runs > 0)
            break;
    }
    return day;
}

static int by_order(const void *a, const void *b)
{
    return (*(const struct check *const *)a)->order - (*(const struct check *const *)b)->order;
}

static void examine_cluster(struct examination *examination, struct survey *survey, uint32_t id)
{
    const struct presence *presence = map_find(&survey->presences, &id);
    struct spread months = presence ? presence->months : NO_SPREAD;
    examination->cluster = id_or_null(id);
    examination->name = id ? symbol_text(name_of_id(survey->store, id)) : NULL;
    examination->on = id ? arena_format(examination->arena, " on %s", examination->name) : "";
    examination->first_day = edge_day(survey, id, months.first_day, 1);
    examination->last_day = edge_day(survey, id, months.last_day, -1);
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (checks[i]->scope <= examination->scope)
            checks[i]->run(examination);
    examination->is_first = false;
}

static bool is_listed(const char *list, struct slice name)
{
    for (struct slice rest = slice_of(list); rest.length;)
        if (slice_equal(slice_trim(take_until(&rest, ',')), name))
            return true;
    return !list;
}

static void check_names(const struct examination *examination, const char *clusters)
{
    for (struct slice rest = slice_of(clusters); rest.length;) {
        struct slice name = slice_trim(take_until(&rest, ','));
        if (!known(db_run(&examination->store->db, sql_has_cluster, "s", name)))
            diagnose(examination,
                     (struct diagnosis){"empty", false, NO_SPREAD,
                                        "'slurm-analyze report node-hours --by cluster' lists the clusters."},
                     "The database has no runs of a cluster '%.*s'", QUOTED(name));
    }
}

static size_t put_problems_first(struct table *findings)
{
    size_t problems = 0;
    table_sort(findings, &(struct sort_key){FINDING_SEVERITY, .descending = true}, 1);
    for (size_t i = 0; i < findings->rows.count; i++) {
        struct value values[FINDING_COLUMNS];
        table_row(findings, findings->rows.items[i], values);
        problems += slice_is(values[FINDING_SEVERITY].text, "problem");
    }
    return problems;
}

size_t doctor_examine(struct store *store, struct window window, const char *clusters, enum doctor_scope scope,
                      struct table *findings)
{
    struct arena arena = {0};
    struct survey survey = {store, 0, MAP_OF(struct cohort), MAP_OF(struct presence), MAP_OF(struct attendance)};
    struct examination examination = {
        store, window, scope, .cohorts = &survey.cohorts, .is_first = true, .arena = &arena, .findings = findings};
    add_columns(findings);
    findings->since = window.since;
    findings->until = window.until;
    qsort(checks, COUNT_OF(checks), sizeof(const struct check *), by_order);
    take_survey(&survey, window, scope);
    check_names(&examination, clusters);
    for (sqlite3_stmt *row = db_query(&store->db, sql_clusters, ""); db_next(&store->db, row);)
        if (is_listed(clusters, db_bytes(row, 1)))
            examine_cluster(&examination, &survey, (uint32_t)db_integer(row, 0));
    if (!clusters && (examination.is_first || map_find(&survey.presences, &(uint32_t){0})))
        examine_cluster(&examination, &survey, 0);
    map_release(&survey.cohorts);
    map_release(&survey.presences);
    map_release(&survey.roll);
    arena_release(&arena);
    return put_problems_first(findings);
}

bool doctor_examine_file(const char *path, struct table *findings)
{
    struct db db;
    struct error damage;
    db_open(&db, path);
    bool is_sound = db_is_sound(&db, &damage);
    db_close(&db);
    if (is_sound)
        return true;
    struct arena arena = {0};
    add_columns(findings);
    diagnose(&(struct examination){.arena = &arena, .findings = findings},
             (struct diagnosis){"damaged-file",
                                false,
                                {1, UNKNOWN, UNKNOWN},
                                "Restore the latest backup, and run 'slurm-analyze collect' to catch up. Copy the "
                                "database only with 'slurm-analyze backup', never with cp while it is in use."},
             "%s is damaged, and no report from it can be trusted: %s", path, damage.message);
    arena_release(&arena);
    return false;
}
