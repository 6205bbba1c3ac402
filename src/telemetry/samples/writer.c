#include "telemetry/samples/writer.h"

#include "telemetry/gpu_assignments.h"
#include "telemetry/samples/writer.sql.h"
#include "telemetry/telemetry.h"

#include <math.h>

enum {
    MOST_HELD = 1 << 21, /* samples, of 16 bytes each */
    MOST_JOBS = 8        /* in one label */
};

struct series {
    struct series_key {
        int64_t device, gauge;
        int64_t step;            /* of the first job */
        int64_t jobs[MOST_JOBS]; /* the first may be NO_JOB */
    } key;
    const struct metric_facts *metric;
    struct device device;
    struct samples held;
    int32_t gap; /* the smallest so far */
    bool has_samples, was_stored, has_changed;
};

struct series_entry {
    struct series_key key;
    struct series *series;
};

struct gatherer {
    struct store *store;
    symbol cluster, host;
    struct map series;
    size_t held;
    struct collection result;
    struct samples merged;
    struct buffer stored, packed;
};

int64_t sample_time(double number)
{
    double milliseconds = number < (double)LATEST_TIME ? number * (double)SECOND_MS : number;
    bool is_time =
        milliseconds >= (double)(EARLIEST_TIME * SECOND_MS) && milliseconds < (double)(LATEST_TIME * SECOND_MS);
    return is_time ? (int64_t)(milliseconds + 0.25) : UNKNOWN;
}

struct gatherer *gatherer_open(struct store *store, const char *cluster, const char *host)
{
    struct gatherer *gatherer = allocate(1, sizeof *gatherer);
    *gatherer = (struct gatherer){store, symbol_of(slice_of(cluster)), host_name(slice_of(host)),
                                  MAP_OF(struct series_entry), .result = {.first_time = UNKNOWN, .last_time = UNKNOWN}};
    return gatherer;
}

static int64_t run_for_device(struct db *db, const char *sql, const struct device *device)
{
    return db_run(db, sql, "tttiiit", symbol_text(device->uuid), symbol_text(device->host),
                  symbol_text(device->cluster), device->position, device->slice, device->minor,
                  symbol_text(device->model));
}

static int64_t store_device(struct store *store, const struct device *device)
{
    int64_t id = run_for_device(&store->db, sql_device, device);
    if (known(id))
        return id;
    run_for_device(&store->db, sql_add_device, device);
    id = sqlite3_last_insert_rowid(store->db.handle);
    telemetry_host_changed(store, device->host);
    return id;
}

/* A label that is no job id, as some sites' prologs write, is no label. */
static void read_jobs(struct slice label, struct series *series)
{
    for (size_t count = 0; label.length && count < MOST_JOBS;) {
        int64_t job, step;
        if (!job_name_parse(slice_trim(take_until(&label, ',')), &job, &step))
            continue;
        series->key.step = count ? series->key.step : step;
        series->key.jobs[count++] = job;
    }
}

const char *gatherer_series(struct gatherer *gatherer, const struct metric_facts *metric, const struct labels *labels,
                            struct series **series)
{
    struct series fresh = {.key = {.gauge = metric->gauge, .step = NOT_GIVEN}, .metric = metric};
    struct device *device = &fresh.device;
    *series = NULL;
    if (!labels_device(labels, device))
        return "nothing in it says which GPU it is of; export the metric as it is, without sum() or avg()";
    if (gatherer->host && !labels->values[LABEL_HOST].length)
        device->host = gatherer->host;
    device->cluster = device->cluster ? device->cluster : gatherer->cluster;
    if (labels_are_void(labels, metric->gauge))
        return NULL;
    /* Each slice repeats the power of the whole GPU. */
    if (device->slice >= 0 && metric->gauge >= GAUGE_POWER)
        device->slice = NOT_GIVEN;
    else
        read_jobs(labels->values[LABEL_JOB], &fresh);
    fresh.key.device = store_device(gatherer->store, device);
    struct series_entry *entry = map_put(&gatherer->series, &fresh.key);
    if (!entry->series)
        *(entry->series = allocate(1, sizeof fresh)) = fresh;
    *series = entry->series;
    return NULL;
}

static void store_day(struct gatherer *gatherer, struct series *series, int64_t job, struct samples part)
{
    struct db *db = &gatherer->store->db;
    struct buffer *stored = &gatherer->stored, *packed = &gatherer->packed;
    int64_t day = part.of.items->time / DAY_MS;
    stored->length = packed->length = 0;
    for (sqlite3_stmt *row = db_query(db, sql_samples, "iiii", day, series->key.device, series->key.gauge, job);
         db_next(db, row);)
        buffer_add(stored, db_bytes(row, 0));
    if (stored->length) {
        struct samples *merged = &gatherer->merged;
        merged->of.count = 0;
        samples_unpack(buffer_slice(stored), day, day * DAY, (day + 1) * DAY, merged);
        samples_merge(merged, &part);
        part = *merged;
        series->was_stored |= !series->has_samples;
    }
    samples_pack(part.of.items, part.of.count, day, packed);
    if (slice_equal(buffer_slice(packed), buffer_slice(stored)))
        return;
    db_run(db, sql_put_samples, "iiiib", day, series->key.device, series->key.gauge, job, buffer_slice(packed));
    series->has_changed = true;
    telemetry_day_changed(gatherer->store, series->device.host, day);
    if (job != NO_JOB)
        telemetry_job_changed(gatherer->store, job);
}

static void store_series(struct gatherer *gatherer, struct series *series)
{
    struct samples *held = &series->held;
    samples_settle(held);
    int64_t first = held->of.items->time, last = held->of.items[held->of.count - 1].time;
    int32_t gap = samples_smallest_gap(held);
    series->gap = gap && (gap < series->gap || !series->gap) ? gap : series->gap;
    for (size_t i = 0; i < held->of.count; i++)
        held->of.items[i].gap = series->gap;
    for (struct samples rest = *held; rest.of.count;) {
        int64_t midnight = (rest.of.items->time / DAY_MS + 1) * DAY;
        for (size_t i = 0; i < MOST_JOBS && (!i || series->key.jobs[i]); i++)
            store_day(gatherer, series, series->key.jobs[i], samples_between(&rest, 0, midnight));
        rest = samples_between(&rest, midnight, LATEST_TIME);
    }
    /* A label such as 123.4 also tells which of the job's GPUs that step had. */
    if (series->key.step != NOT_GIVEN)
        holding_store(gatherer->store, &(struct holding){series->key.jobs[0], series->key.step, first / SECOND_MS,
                                                         series->device.cluster, series->device.host,
                                                         series->device.uuid, NOT_GIVEN, series->device.position});
    series->has_samples = true;
    gatherer->result.first_time = smaller_known(gatherer->result.first_time, first / SECOND_MS);
    gatherer->result.last_time = larger(gatherer->result.last_time, last / SECOND_MS);
    free(held->of.items);
    *held = (struct samples){0};
}

static struct series *series_at(const struct gatherer *gatherer, size_t index)
{
    return ((const struct series_entry *)map_at(&gatherer->series, index))->series;
}

static void store_all(struct gatherer *gatherer)
{
    for (size_t i = 0; i < gatherer->series.count; i++)
        if (series_at(gatherer, i)->held.of.count)
            store_series(gatherer, series_at(gatherer, i));
    gatherer->held = 0;
}

void gatherer_add(struct gatherer *gatherer, struct series *series, int64_t time, double value)
{
    const struct metric_facts *metric = series->metric;
    if (isnan(value) || value < 0 || value > metric->highest)
        return;
    int64_t number = (int64_t)(value * metric->factor + 0.5);
    if (metric->gauge == GAUGE_COUNT) {
        bool is_news = series->device.minor != MINOR_STATED + number;
        series->device.minor = MINOR_STATED + number;
        if (is_news)
            store_device(gatherer->store, &series->device);
        return;
    }
    if (metric->gauge <= GAUGE_SM_ACTIVE)
        number = smaller(larger(number, value > 0), FULLY_BUSY);
    *ARRAY_PUSH(series->held.of) = (struct sample){time, (int32_t)number, 0};
    if (++gatherer->held >= MOST_HELD)
        store_all(gatherer);
}

struct collection gatherer_close(struct gatherer *gatherer)
{
    store_all(gatherer);
    struct collection result = gatherer->result;
    for (size_t i = 0; i < gatherer->series.count; i++) {
        struct series *series = series_at(gatherer, i);
        if (series->has_samples)
            (*(!series->was_stored ? &result.new : series->has_changed ? &result.updated : &result.unchanged))++;
        free(series);
    }
    map_release(&gatherer->series);
    free(gatherer->merged.of.items);
    buffer_release(&gatherer->stored);
    buffer_release(&gatherer->packed);
    free(gatherer);
    return result;
}
