#include "report/relation.h"

enum content {
    GROUP_NUMBER,
    JOBS,
    STARTED,
    MEASURE, /* NULL unless measure_is_known */
    STATUS,
    REASON,
    TRAIT
};

/* docs/reports.md describes these to the authors of reports. */
static const struct relation_column {
    const char *name;
    enum content content;
    int which;
} columns[] = {
    {"grp", GROUP_NUMBER, 0},
    {"jobs", JOBS, 0},
    {"started", STARTED, 0},
    {"seconds", MEASURE, MEASURE_SECONDS},
    {"node_seconds", MEASURE, MEASURE_NODE_SECONDS},
    {"cpu_seconds", MEASURE, MEASURE_CPU_SECONDS},
    {"gpu_seconds", MEASURE, MEASURE_GPU_SECONDS},
    {"mem_mib_seconds", MEASURE, MEASURE_MEM_MIB_SECONDS},
    {"billing_seconds", MEASURE, MEASURE_BILLING_SECONDS},
    {"limit_seconds", MEASURE, MEASURE_LIMIT_SECONDS},
    {"cpu_used_ms", MEASURE, MEASURE_CPU_USED_MS},
    {"cpu_excess_ms", MEASURE, MEASURE_CPU_EXCESS_MS},
    {"mem_used_mib_seconds", MEASURE, MEASURE_MEM_USED_MIB_SECONDS},
    {"gpu_peak_busy_ms", MEASURE, MEASURE_GPU_PEAK_BUSY_MS},
    {"gpu_mean_busy_ms", MEASURE, MEASURE_GPU_MEAN_BUSY_MS},
    {"energy_joules", MEASURE, MEASURE_ENERGY_JOULES},
    {"read_bytes", MEASURE, MEASURE_READ_BYTES},
    {"written_bytes", MEASURE, MEASURE_WRITTEN_BYTES},
    {"cpu_status", STATUS, METRIC_CPU},
    {"cpu_reason", REASON, METRIC_CPU},
    {"memory_status", STATUS, METRIC_MEMORY},
    {"memory_reason", REASON, METRIC_MEMORY},
    {"gpu_status", STATUS, METRIC_GPU},
    {"gpu_reason", REASON, METRIC_GPU},
    {"gpu_peak_status", STATUS, METRIC_GPU_PEAK},
    {"gpu_peak_reason", REASON, METRIC_GPU_PEAK},
    {"gpu_memory_status", STATUS, METRIC_GPU_MEMORY},
    {"gpu_memory_reason", REASON, METRIC_GPU_MEMORY},
    {"energy_status", STATUS, METRIC_ENERGY},
    {"energy_reason", REASON, METRIC_ENERGY},
    {"io_status", STATUS, METRIC_IO},
    {"io_reason", REASON, METRIC_IO},
    {"runaway", TRAIT, TRAIT_RUNAWAY},
    {"amd", TRAIT, TRAIT_AMD},
    {"version_unknown", TRAIT, TRAIT_VERSION_UNKNOWN},
};

_Static_assert(COUNT_OF(columns) < 64, "SQLite says which of the first 63 columns are used");

struct virtual_table {
    sqlite3_vtab base;
    struct relation *relation;
};

struct cursor {
    sqlite3_vtab_cursor base;
    const struct map *rows;
    size_t position;
};

static int connect(sqlite3 *handle, void *relation, int count, const char *const *arguments, sqlite3_vtab **out,
                   char **message)
{
    (void)count;
    (void)arguments;
    (void)message;
    struct buffer sql = {0};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        buffer_format(&sql, "%s%s", i ? ", " : "CREATE TABLE x(", columns[i].name);
    buffer_add_char(&sql, ')');
    int result = sqlite3_declare_vtab(handle, buffer_text(&sql));
    buffer_release(&sql);
    struct virtual_table *table = allocate(1, sizeof *table);
    table->relation = relation;
    *out = &table->base;
    return result;
}

static int disconnect(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int plan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    ((struct virtual_table *)table)->relation->columns_used |= plan->colUsed;
    plan->orderByConsumed = plan->nOrderBy == 1 && plan->aOrderBy[0].iColumn == 0 && !plan->aOrderBy[0].desc;
    plan->estimatedCost = 10000;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    (void)table;
    *out = allocate(1, sizeof(struct cursor));
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    free(cursor);
    return SQLITE_OK;
}

static int rewind_cursor(sqlite3_vtab_cursor *base, int number, const char *text, int count, sqlite3_value **values)
{
    (void)number;
    (void)text;
    (void)count;
    (void)values;
    const struct relation *relation = ((struct virtual_table *)base->pVtab)->relation;
    *(struct cursor *)base = (struct cursor){*base, relation->shows_totals ? &relation->totals : &relation->usage, 0};
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *cursor)
{
    ((struct cursor *)cursor)->position++;
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    const struct cursor *cursor = (const struct cursor *)base;
    return cursor->position >= cursor->rows->count;
}

static int row_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id)
{
    *id = (sqlite3_int64)((const struct cursor *)cursor)->position;
    return SQLITE_OK;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int index)
{
    const struct cursor *cursor = (const struct cursor *)base;
    const struct usage *usage = map_at(cursor->rows, cursor->position);
    const struct relation_column *column = &columns[index];
    quality bits = usage->key.quality;
    switch (column->content) {
    case GROUP_NUMBER:
        sqlite3_result_int64(result, (int64_t)usage->key.group);
        break;
    case JOBS:
    case STARTED:
        sqlite3_result_int64(result, column->content == JOBS ? usage->jobs : usage->started);
        break;
    case MEASURE:
        if (measure_is_known((enum measure)column->which, bits))
            sqlite3_result_int64(result, usage->measures[column->which]);
        break;
    case TRAIT:
        sqlite3_result_int(result, (bits & QUALITY_OF_TRAIT(column->which)) != 0);
        break;
    default: {
        enum verdict verdict = quality_verdict(bits, (enum metric)column->which);
        sqlite3_result_text(result, column->content == STATUS ? verdict_status(verdict) : verdicts[verdict].reason, -1,
                            SQLITE_STATIC);
    }
    }
    return SQLITE_OK;
}

static void explain_reason(sqlite3_context *result, int count, sqlite3_value **arguments)
{
    (void)count;
    struct slice reason = slice_of((const char *)sqlite3_value_text(arguments[0]));
    for (size_t i = 0; i < VERDICT_COUNT; i++)
        if (verdicts[i].reason && slice_is(reason, verdicts[i].reason))
            sqlite3_result_text(result, verdicts[i].explanation, -1, SQLITE_STATIC);
}

void relation_attach(struct relation *relation, struct store *store)
{
    static const sqlite3_module module = {.xConnect = connect,
                                          .xBestIndex = plan,
                                          .xDisconnect = disconnect,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = rewind_cursor,
                                          .xNext = advance,
                                          .xEof = is_at_end,
                                          .xColumn = read_column,
                                          .xRowid = row_id};
    *relation = (struct relation){.usage = MAP_OF(struct usage), .totals = MAP_OF(struct usage)};
    sqlite3_create_function(store->db.handle, "explain_reason", 1, SQLITE_UTF8, NULL, explain_reason, NULL, NULL);
    if (sqlite3_create_module(store->db.handle, "usage", &module, relation) != SQLITE_OK)
        db_fail(&store->db);
}

static struct sum_needs needs_of(uint64_t columns_used)
{
    struct sum_needs needs = {0};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        int which = columns[i].which;
        if (!(columns_used >> i & 1))
            continue;
        if (columns[i].content == MEASURE) {
            needs.measures |= 1U << which;
            needs.quality |= measure_depends_on((enum measure)which);
        } else if (columns[i].content > MEASURE) {
            needs.quality |= columns[i].content == TRAIT ? QUALITY_OF_TRAIT(which) : QUALITY_OF_METRIC(which);
        }
    }
    return needs;
}

static int by_group(const void *first, const void *second)
{
    const struct usage *a = first, *b = second;
    return a->key.group != b->key.group ? compare_numbers((int64_t)a->key.group, (int64_t)b->key.group)
                                        : compare_numbers((int64_t)a->key.quality, (int64_t)b->key.quality);
}

void relation_load(struct relation *relation, struct groups *groups, struct sieve *sieve, bool only_gpu_runs)
{
    struct sum_needs needs = needs_of(relation->columns_used);
    needs.only_gpu_runs = only_gpu_runs;
    cover_window(groups, sieve, needs, &relation->usage);
    map_sort(&relation->usage, by_group);
    for (size_t i = 0; i < relation->usage.count; i++) {
        const struct usage *usage = map_at(&relation->usage, i);
        struct usage *total = map_put(&relation->totals, (uint64_t[]){0, usage->key.quality});
        total->jobs += usage->jobs_once;
        total->started += usage->started_once;
        for (size_t measure = 0; measure < MEASURE_COUNT; measure++)
            total->measures[measure] = add_capped(total->measures[measure], usage->measures[measure]);
    }
}

void relation_detach(struct relation *relation, struct store *store)
{
    sqlite3_create_module(store->db.handle, "usage", NULL, NULL);
    map_release(&relation->usage);
    map_release(&relation->totals);
}
