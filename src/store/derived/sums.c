/*
 * A row of the sums table holds many groups, because a report then spends nanoseconds on each group instead of a step
 * of SQLite. An entry is varints: the tier's dimensions, the id of the statuses, and the length of what follows; then a
 * bit for each value that is not zero, and those values, zigzag-coded.
 */
#include "store/derived/sums.h"

#include "base/buffer.h"
#include "store/derived/sums.sql.h"
#include "store/dictionary.h"

enum {
    USER_SHARDS = 2,          /* keep the groups that are summed at one time within the processor's cache */
    SHARDS = 2 * USER_SHARDS, /* the upper half holds the GPU runs */
    PENDING_BYTES = 6 << 20,
    MOST_PIECES = 8,
    BLOCK_BITS = 5,
    ENTRY_BYTES = (DIMENSION_COUNT + VALUE_COUNT + 3) * VARINT_WIDTH
};

#define EVERY(count) ((1U << (count)) - 1)
#define OWNERS (1U << BY_CLUSTER | 1U << BY_ACCOUNT | 1U << BY_USER)
#define ALLOCATION_STATUSES                                                                                            \
    ((status_bits)EVERY(AMOUNT_BILLING + 1) << STATUS_BITS_FIRST_AMOUNT | STATUS_BITS_OF_TRAIT(TRAIT_RUNAWAY) |        \
     STATUS_BITS_OF_TRAIT(TRAIT_GPUS_UNTRACKED))
#define GPU_MEASURES (1U << MEASURE_GPU_SECONDS | 1U << MEASURE_GPU_PEAK_BUSY_MS | 1U << MEASURE_GPU_MEAN_BUSY_MS)
#define GPU_STATUSES                                                                                                   \
    (STATUS_BITS_OF_METRIC(METRIC_GPU) | STATUS_BITS_OF_METRIC(METRIC_GPU_PEAK) |                                      \
     (status_bits)EVERY(TRAIT_GPUS_UNTRACKED) << STATUS_BITS_FIRST_TRAIT |                                             \
     STATUS_BITS_OF_TRAIT(TRAIT_GPUS_UNTRACKED) | STATUS_BITS_UNKNOWN(AMOUNT_SECONDS) |                                \
     STATUS_BITS_UNKNOWN(AMOUNT_GPUS) | STATUS_BITS_UNKNOWN(AMOUNT_GPU_PEAK_BUSY_MS) |                                 \
     STATUS_BITS_UNKNOWN(AMOUNT_GPU_MEAN_BUSY_MS))

/*
 * Each tier sums by day or by month, and keeps some dimensions, measures and statuses. Readers take the last tier that
 * has all that they need. A tier's number is part of the database format.
 */
static const struct tier {
    bool by_month;
    struct sum_needs keeps;
} tiers[] = {
    {false, {EVERY(DIMENSION_COUNT), EVERY(MEASURE_COUNT), ~(status_bits)0, false}},
    {true, {EVERY(DIMENSION_COUNT), EVERY(MEASURE_COUNT), ~(status_bits)0, false}},
    {true, {OWNERS, EVERY(ALLOCATION_MEASURES), ALLOCATION_STATUSES, false}},
    {false, {OWNERS | 1U << BY_PARTITION, GPU_MEASURES, GPU_STATUSES, true}},
};

enum {
    FULL_DAYS = 0,
    TIER_COUNT = COUNT_OF(tiers)
};

/* One day's entries of the first tier, as they were counted and before they are added up. */
struct pending_day {
    int64_t key;
    struct buffer shards[SHARDS];
    int64_t block, members; /* of day_runs, while runs come in the order of their ids */
};

struct day_block {
    struct {
        int64_t day, block;
    } key;
    int64_t members;
};

struct pending_sums {
    struct map days, day_blocks, months;
    size_t bytes;
    uint32_t last_gpu_cluster; /* its id, plus one */
    struct map totals[TIER_COUNT];
    struct buffer encoded;
};

static struct pending_sums *pending_of(struct store *store)
{
    if (!store->pending_sums) {
        store->pending_sums = allocate(1, sizeof *store->pending_sums);
        *store->pending_sums = (struct pending_sums){MAP_OF(struct pending_day), MAP_OF(struct day_block),
                                                     .months = MAP_OF(struct changed_month)};
        for (size_t i = 0; i < TIER_COUNT; i++)
            store->pending_sums->totals[i] = MAP_OF(struct sum);
    }
    return store->pending_sums;
}

static unsigned values_for(unsigned measures)
{
    return measures << VALUE_OF_MEASURE | EVERY(VALUE_OF_MEASURE);
}

/* Adds nothing if every value is zero. */
static void encode(struct buffer *buffer, const struct tier *tier, const struct sum *sum)
{
    unsigned present = 0;
    for (size_t i = 0; i < VALUE_COUNT; i++)
        present |= (unsigned)(sum->values[i] != 0) << i;
    if (!present)
        return;
    char *out = buffer_reserve(buffer, ENTRY_BYTES);
    for (unsigned rest = tier->keeps.dimensions; rest; rest &= rest - 1)
        out = put_varint(out, sum->key.names[__builtin_ctz(rest)]);
    out = put_varint(out, sum->key.statuses);
    char *length = out++;
    for (out = put_varint(out, present); present; present &= present - 1) {
        int64_t value = sum->values[__builtin_ctz(present)];
        out = put_varint(out, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
    }
    *length = (char)(out - length - 1);
    buffer->length = (size_t)(out - buffer->data);
}

_Static_assert((VALUE_COUNT + 1) * VARINT_WIDTH < 256, "an entry's length must fit in a byte");

static void decode(struct slice bytes, const struct tier *tier, unsigned wanted, sum_visitor *visit, void *context)
{
    unsigned up_to_wanted = EVERY(32 - __builtin_clz(wanted));
    for (const char *at = bytes.data, *end = slice_end(bytes); at < end;) {
        struct sum sum = {0};
        for (unsigned rest = tier->keeps.dimensions; rest; rest &= rest - 1)
            sum.key.names[__builtin_ctz(rest)] = (uint32_t)take_varint(&at, end);
        sum.key.statuses = (uint32_t)take_varint(&at, end);
        size_t length = at < end ? (unsigned char)*at++ : 0;
        const char *next = length < (size_t)(end - at) ? at + length : end;
        for (uint64_t present = take_varint(&at, next) & up_to_wanted; present; present &= present - 1) {
            uint64_t value = take_varint(&at, next);
            sum.values[__builtin_ctzll(present)] = (int64_t)(value >> 1 ^ -(value & 1));
        }
        at = next;
        visit(context, &sum);
    }
}

static void visit_pieces(struct store *store, size_t tier, int64_t period, int64_t first_shard, int64_t last_shard,
                         unsigned wanted, sum_visitor *visit, void *context)
{
    sqlite3_stmt *row = db_query(&store->db, sql_pieces, "iiii", (int64_t)tier, period, first_shard, last_shard);
    while (db_next(&store->db, row))
        decode(db_bytes(row, 0), &tiers[tier], wanted, visit, context);
}

static bool serves(const struct tier *tier, bool by_month, const struct sum_needs *needs)
{
    const struct sum_needs *keeps = &tier->keeps;
    return tier->by_month == by_month && !(needs->dimensions & ~keeps->dimensions) &&
           !(needs->measures & ~keeps->measures) && !(needs->statuses & ~keeps->statuses) &&
           (needs->only_gpu_runs || !keeps->only_gpu_runs);
}

void sums_visit(struct store *store, bool by_month, int64_t period, const struct sum_needs *needs, sum_visitor *visit,
                void *context)
{
    size_t tier = TIER_COUNT - 1;
    while (!serves(&tiers[tier], by_month, needs))
        tier--;
    visit_pieces(store, tier, period, needs->only_gpu_runs ? USER_SHARDS : 0, SHARDS - 1, values_for(needs->measures),
                 visit, context);
}

struct stored_piece {
    stored_sum_visitor *visit;
    void *context;
    int64_t tier, period;
};

static void visit_entry(void *context, const struct sum *sum)
{
    const struct stored_piece *piece = context;
    piece->visit(piece->context, piece->tier, piece->period, sum);
}

void sums_visit_all(struct store *store, stored_sum_visitor *visit, void *context)
{
    for (sqlite3_stmt *row = db_query(&store->db, sql_all_pieces, "i", (int64_t)TIER_COUNT);
         db_next(&store->db, row);) {
        struct stored_piece piece = {visit, context, db_integer(row, 0), db_integer(row, 1)};
        decode(db_bytes(row, 2), &tiers[piece.tier], EVERY(VALUE_COUNT), visit_entry, &piece);
    }
}

bool sums_extent(struct store *store, int64_t *first_day, int64_t *last_day)
{
    for (sqlite3_stmt *row = db_query(&store->db, sql_extent, "i", (int64_t)FULL_DAYS); db_next(&store->db, row);) {
        *first_day = db_integer(row, 0);
        *last_day = db_integer(row, 1);
    }
    return known(*first_day);
}

static void close_block(struct pending_sums *pending, struct pending_day *day)
{
    if (day->members)
        ((struct day_block *)map_put(&pending->day_blocks, (int64_t[]){day->key, day->block}))->members |= day->members;
    pending->bytes += sizeof(struct day_block);
    day->members = 0;
}

static void list_run(struct pending_sums *pending, const struct run *run)
{
    const struct record *record = &run->record;
    int64_t first = smaller_known(smaller_known(record->submit, record->row.start), record->row.end);
    int64_t last = larger(larger(first, record->row.end), run->figures.until);
    int64_t last_day = known(first) ? day_of_time(last) : UNDATED;
    for (int64_t number = known(first) ? day_of_time(first) : UNDATED; number <= last_day; number++) {
        struct pending_day *day = map_put(&pending->days, &number);
        if (day->block != run->id >> BLOCK_BITS)
            close_block(pending, day);
        day->block = run->id >> BLOCK_BITS;
        day->members |= INT64_C(1) << (run->id & EVERY(BLOCK_BITS));
    }
}

static void add_entry(struct pending_sums *pending, int64_t day, bool has_gpus, const struct sum *sum)
{
    size_t shard = sum->key.names[BY_USER] % USER_SHARDS + (has_gpus ? USER_SHARDS : 0);
    struct buffer *entries = &((struct pending_day *)map_put(&pending->days, &day))->shards[shard];
    pending->bytes -= entries->length;
    encode(entries, &tiers[FULL_DAYS], sum);
    pending->bytes += entries->length;
}

void sums_change_energy(struct store *store, const struct sum_key *key, bool has_gpus, struct window span,
                        int64_t before, int64_t after)
{
    struct pending_sums *pending = pending_of(store);
    struct sum sum = {.key = *key};
    int64_t so_far = 0;
    for (int64_t day = day_of_time(span.since), last = day_of_time(span.until - 1); day <= last; day++) {
        int64_t midnight = day == last ? span.until : day_start(day + 1);
        int64_t change = share_before(after, span.since, span.until, midnight) -
                         share_before(before, span.since, span.until, midnight);
        sum.values[VALUE_OF_MEASURE + MEASURE_ENERGY_JOULES] = change - so_far;
        so_far = change;
        add_entry(pending, day, has_gpus, &sum);
    }
    if (pending->bytes > PENDING_BYTES)
        sums_flush(store);
}

static void count_held(struct store *store, struct pending_sums *pending, const struct run *run, int64_t sign)
{
    const struct figures *figures = &run->figures;
    struct sum sum = {.key.statuses = statuses_id(store, figures->statuses)};
    int64_t totals[MEASURE_COUNT], before[MEASURE_COUNT] = {0};
    for (enum dimension i = 0; i < DIMENSION_COUNT; i++)
        sum.key.names[i] = name_id(store, run_dimension(run, i));
    if (figures->amounts[AMOUNT_GPUS] > 0 && pending->last_gpu_cluster != sum.key.names[BY_CLUSTER] + 1) {
        db_run(&store->db, sql_add_gpu_cluster, "i", (int64_t)sum.key.names[BY_CLUSTER]);
        pending->last_gpu_cluster = sum.key.names[BY_CLUSTER] + 1;
    }
    measure_totals(figures, totals);
    int64_t first = known(figures->from) ? day_of_time(figures->from) : UNDATED;
    int64_t last = known(figures->from) ? day_of_time(figures_last_second(figures)) : UNDATED;
    for (int64_t day = first; day <= last; day++) {
        sum.values[VALUE_STARTED] = day == first ? sign : 0;
        sum.values[VALUE_CARRIED_IN] = day == first ? 0 : sign;
        int64_t midnight = day == last ? 0 : day_start(day + 1);
        for (size_t i = 0; i < MEASURE_COUNT; i++) {
            int64_t so_far = day == last ? totals[i] : share_before(totals[i], figures->from, figures->until, midnight);
            sum.values[VALUE_OF_MEASURE + i] = sign * (so_far - before[i]);
            before[i] = so_far;
        }
        add_entry(pending, day, figures->amounts[AMOUNT_GPUS], &sum);
    }
}

void sums_count(struct store *store, const struct run *run, int64_t sign)
{
    struct pending_sums *pending = pending_of(store);
    if (sign > 0 && run->status < RUN_SUPERSEDED)
        list_run(pending, run);
    if (run->figures.held)
        count_held(store, pending, run, sign);
    if (pending->bytes > PENDING_BYTES)
        sums_flush(store);
}

static void add_to_map(void *map, const struct sum *sum)
{
    struct sum *total = map_put(map, &sum->key);
    bool overflows = false;
    for (size_t i = 0; i < VALUE_COUNT; i++)
        overflows |= __builtin_add_overflow(total->values[i], sum->values[i], &total->values[i]);
    if (overflows)
        fatal("the runs of one user and month add up to more than the database can count; they cannot be real, so "
              "check the export's AllocTRES and usage");
}

/* Adds a day's total to a smaller tier. */
static void add_to_tier(struct store *store, size_t tier, const struct sum *sum, bool opens_period)
{
    const struct sum_needs *keeps = &tiers[tier].keeps;
    struct sum narrow = {.key.statuses = sum->key.statuses};
    if (~keeps->statuses)
        narrow.key.statuses = statuses_id(store, statuses_of_id(store, sum->key.statuses) & keeps->statuses);
    for (unsigned rest = keeps->dimensions; rest; rest &= rest - 1)
        narrow.key.names[__builtin_ctz(rest)] = sum->key.names[__builtin_ctz(rest)];
    for (unsigned rest = values_for(keeps->measures); rest; rest &= rest - 1)
        narrow.values[__builtin_ctz(rest)] = sum->values[__builtin_ctz(rest)];
    if (!opens_period)
        narrow.values[VALUE_CARRIED_IN] = 0;
    add_to_map(&store->pending_sums->totals[tier], &narrow);
}

static bool encode_all(struct buffer *buffer, size_t tier, const struct map *totals)
{
    bool takes_runs_out = false;
    buffer->length = 0;
    for (size_t i = 0; i < totals->count; i++) {
        const struct sum *sum = map_at(totals, i);
        encode(buffer, &tiers[tier], sum);
        takes_runs_out |= sum->values[VALUE_STARTED] < 0 || sum->values[VALUE_CARRIED_IN] < 0;
    }
    return takes_runs_out;
}

/*
 * Stores a tier's totals. A small change to a large period becomes one more piece, so that a night's import does not
 * rewrite its month. A day that loses runs is always rewritten, so that an empty one has no row.
 */
static void store_totals(struct store *store, size_t tier, int64_t period, int64_t shard)
{
    struct map *totals = &store->pending_sums->totals[tier];
    struct buffer *encoded = &store->pending_sums->encoded;
    if (!totals->count)
        return;
    bool rewrite = encode_all(encoded, tier, totals) && tier == FULL_DAYS;
    sqlite3_stmt *row = db_query(&store->db, sql_stored_size, "iii", (int64_t)tier, period, shard);
    db_next(&store->db, row);
    int64_t pieces = db_integer(row, 0), bytes = db_integer(row, 1);
    sqlite3_reset(row);
    if (pieces && encoded->length && (rewrite || pieces >= MOST_PIECES || bytes < 4 * (int64_t)encoded->length)) {
        visit_pieces(store, tier, period, shard, shard, EVERY(VALUE_COUNT), add_to_map, totals);
        db_run(&store->db, sql_erase_pieces, "iii", (int64_t)tier, period, shard);
        encode_all(encoded, tier, totals);
    }
    if (encoded->length)
        db_run(&store->db, sql_add_piece, "iiib", (int64_t)tier, period, shard, buffer_slice(encoded));
    map_clear(totals);
}

static int64_t month_of_day_or_undated(int64_t day)
{
    return day == UNDATED ? UNDATED : month_of_day(day);
}

static void flush_day(struct store *store, struct pending_day *day, int64_t shard)
{
    struct map *totals = &store->pending_sums->totals[FULL_DAYS];
    bool opens_month = day->key == UNDATED || month_of_day(day->key - 1) != month_of_day(day->key);
    decode(buffer_slice(&day->shards[shard]), &tiers[FULL_DAYS], EVERY(VALUE_COUNT), add_to_map, totals);
    buffer_release(&day->shards[shard]);
    if (totals->count)
        map_put(&store->pending_sums->months, &(int64_t){month_of_day_or_undated(day->key)});
    for (size_t tier = FULL_DAYS + 1; tier < TIER_COUNT; tier++)
        for (size_t i = 0; i < totals->count && (shard >= USER_SHARDS || !tiers[tier].keeps.only_gpu_runs); i++)
            add_to_tier(store, tier, map_at(totals, i), opens_month || !tiers[tier].by_month);
    for (size_t tier = 0; tier < TIER_COUNT; tier++)
        if (!tiers[tier].by_month)
            store_totals(store, tier, day->key, shard);
}

static int by_day(const void *a, const void *b)
{
    return compare_numbers(((const struct pending_day *)a)->key, ((const struct pending_day *)b)->key);
}

static int by_day_and_block(const void *first, const void *second)
{
    const struct day_block *a = first, *b = second;
    return a->key.day != b->key.day ? compare_numbers(a->key.day, b->key.day)
                                    : compare_numbers(a->key.block, b->key.block);
}

static void flush_day_lists(struct store *store, struct pending_sums *pending)
{
    for (size_t i = 0; i < pending->days.count; i++) {
        struct pending_day *day = map_at(&pending->days, i);
        close_block(pending, day);
        if (day->key != UNDATED)
            db_run(&store->db, sql_add_day, "itii", day->key, label_of_day(day->key).text, day_start(day->key),
                   day_start(day->key + 1));
    }
    map_sort(&pending->day_blocks, by_day_and_block);
    for (size_t i = 0; i < pending->day_blocks.count; i++) {
        const struct day_block *block = map_at(&pending->day_blocks, i);
        db_run(&store->db, sql_add_day_runs, "iii", block->key.day, block->key.block, block->members);
    }
    map_clear(&pending->day_blocks);
}

void sums_flush(struct store *store)
{
    struct pending_sums *pending = store->pending_sums;
    if (!pending)
        return;
    map_sort(&pending->days, by_day);
    flush_day_lists(store, pending);
    for (int64_t shard = 0; shard < SHARDS; shard++)
        for (size_t i = 0; i < pending->days.count; i++) {
            struct pending_day *day = map_at(&pending->days, i);
            int64_t month = month_of_day_or_undated(day->key);
            flush_day(store, day, shard);
            if (i + 1 < pending->days.count && month_of_day_or_undated(day[1].key) == month)
                continue;
            for (size_t tier = 0; tier < TIER_COUNT; tier++)
                if (tiers[tier].by_month)
                    store_totals(store, tier, month, shard);
        }
    map_clear(&pending->days);
    pending->bytes = 0;
}

struct map *sums_changed_months(struct store *store)
{
    return &pending_of(store)->months;
}

static void bit_or_step(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    int64_t *bits = sqlite3_aggregate_context(context, sizeof *bits);
    if (bits)
        *bits |= sqlite3_value_int64(values[0]);
}

static void bit_or_result(sqlite3_context *context)
{
    const int64_t *bits = sqlite3_aggregate_context(context, 0);
    sqlite3_result_int64(context, bits ? *bits : 0);
}

const char *from_runs_of_days(struct store *store)
{
    sqlite3_create_function(store->db.handle, "bit_or", 1, SQLITE_UTF8, NULL, NULL, bit_or_step, bit_or_result);
    return sql_from_runs_of_days;
}

void sums_erase(struct store *store)
{
    runs_flush(store);
    pending_sums_release(store);
    db_script(&store->db, sql_erase_all);
}

void sums_recount(struct store *store)
{
    struct arena arena = {0};
    sums_erase(store);
    for (sqlite3_stmt *row = db_query(&store->db, sql_all_runs, ""); db_next(&store->db, row); arena_clear(&arena)) {
        struct run run;
        run_from_row(store, row, &run, &arena);
        sums_count(store, &run, 1);
    }
    arena_release(&arena);
}

void pending_sums_release(struct store *store)
{
    struct pending_sums *pending = store->pending_sums;
    if (!pending)
        return;
    for (size_t i = 0; i < pending->days.count; i++)
        for (size_t shard = 0; shard < SHARDS; shard++)
            buffer_release(&((struct pending_day *)map_at(&pending->days, i))->shards[shard]);
    for (size_t i = 0; i < TIER_COUNT; i++)
        map_release(&pending->totals[i]);
    map_release(&pending->days);
    map_release(&pending->day_blocks);
    map_release(&pending->months);
    buffer_release(&pending->encoded);
    free(pending);
    store->pending_sums = NULL;
}
