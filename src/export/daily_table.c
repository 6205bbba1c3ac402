/* Reads the daily sums, which is several times faster than copying the view. A test keeps the two equal. */
#include "export/daily_table.h"

#include "base/time/calendar.h"
#include "export/daily_table.sql.h"
#include "store/derived/sums.h"
#include "store/dictionary.h"

/* The view's columns after the day and the names. */
enum {
    TOTAL_COUNT = 17
};

struct daily_row {
    uint32_t key[DIMENSION_COUNT];
    int64_t totals[TOTAL_COUNT];
    unsigned known_totals; /* a bit for each */
};

struct day_rows {
    struct store *store;
    struct map rows;
};

static int64_t measure_of(const struct sum *sum, status_bits bits, enum measure measure)
{
    return measure_is_known(measure, bits) ? sum->values[VALUE_OF_MEASURE + measure] : UNKNOWN;
}

static int64_t only_if(bool condition, int64_t value)
{
    return condition ? value : UNKNOWN;
}

static void add_sum(void *context, const struct sum *sum)
{
    struct day_rows *day = context;
    status_bits bits = statuses_of_id(day->store, sum->key.statuses);
    enum verdict verdict = verdict_of(bits, METRIC_GPU);
    int64_t cpu = measure_of(sum, bits, MEASURE_CPU_SECONDS), gpu = measure_of(sum, bits, MEASURE_GPU_SECONDS),
            used = measure_of(sum, bits, MEASURE_CPU_USED_MS), peak = measure_of(sum, bits, MEASURE_GPU_PEAK_BUSY_MS),
            mean = measure_of(sum, bits, MEASURE_GPU_MEAN_BUSY_MS);
    const int64_t totals[TOTAL_COUNT] = {
        sum->values[VALUE_STARTED],
        sum->values[VALUE_CARRIED_IN],
        measure_of(sum, bits, MEASURE_NODE_SECONDS),
        cpu,
        gpu,
        measure_of(sum, bits, MEASURE_MEM_MIB_SECONDS),
        measure_of(sum, bits, MEASURE_BILLING_SECONDS),
        only_if(known(used), cpu),
        used,
        only_if(verdict_counts(verdict), gpu),
        only_if(verdict == VERDICT_ZERO, gpu),
        only_if(verdict != VERDICT_NONE && verdicts[verdict].status == DOUBTFUL, gpu),
        known_or(mean, peak),
        only_if(known(peak), gpu),
        peak,
        only_if(known(mean), gpu),
        mean,
    };
    struct daily_row *row = map_put(&day->rows, sum->key.names);
    for (size_t i = 0; i < TOTAL_COUNT; i++)
        if (known(totals[i])) {
            row->totals[i] = add_capped(row->totals[i], totals[i]);
            row->known_totals |= 1U << i;
        }
}

static void store_row(struct store *store, const char *date, const struct daily_row *row)
{
    sqlite3_stmt *insert = db_query(&store->db, sql_add_row, "t", date);
    int position = 2;
    for (size_t i = 0; i < DIMENSION_COUNT; i++)
        sqlite3_bind_text(insert, position++, row->key[i] ? symbol_text(name_of_id(store, row->key[i])) : NULL, -1,
                          SQLITE_STATIC);
    for (size_t i = 0; i < TOTAL_COUNT; i++)
        if (row->known_totals >> i & 1)
            sqlite3_bind_int64(insert, position++, row->totals[i]);
        else
            sqlite3_bind_null(insert, position++);
    db_next(&store->db, insert);
}

void daily_table_make(struct store *store)
{
    const struct sum_needs everything = {
        .dimensions = (1U << DIMENSION_COUNT) - 1, .measures = (1U << MEASURE_COUNT) - 1, .statuses = ~(status_bits)0};
    struct day_rows day = {store, MAP_OF(struct daily_row)};
    int64_t first, last;
    db_script(&store->db, sql_replace_view);
    if (!sums_extent(store, &first, &last))
        return;
    for (int64_t number = first; number <= last; number++) {
        struct label date = label_of_day(number);
        sums_visit(store, false, number, &everything, add_sum, &day);
        for (size_t i = 0; i < day.rows.count; i++)
            store_row(store, date.text, map_at(&day.rows, i));
        map_clear(&day.rows);
    }
    map_release(&day.rows);
}
