#include "telemetry/totals.h"

#include "telemetry/totals.sql.h"

#include <math.h>

/* The samples and attributions of one GPU in one span. */
struct gpu_series {
    struct samples util, labelled, sm, power, memory;
    struct attributions attributions;
};

void gpu_totals_add(struct gpu_totals *totals, const struct gpu_totals *more)
{
    for (size_t i = 0; i < TOTAL_PEAK_MEMORY_MIB; i++)
        totals->of[i] = add_capped(totals->of[i], more->of[i]);
    totals->of[TOTAL_PEAK_MEMORY_MIB] = larger(totals->of[TOTAL_PEAK_MEMORY_MIB], more->of[TOTAL_PEAK_MEMORY_MIB]);
}

static struct integral integral_between(const struct samples *samples, int64_t since, int64_t until)
{
    struct samples part = samples_between(samples, since, until);
    return samples_integrate(&part);
}

static struct gpu_totals totals_between(const struct gpu_series *series, int64_t since, int64_t until)
{
    struct integral util = integral_between(&series->util, since, until);
    struct integral sm = integral_between(&series->sm, since, until);
    struct integral power = integral_between(&series->power, since, until);
    return (struct gpu_totals){
        {[TOTAL_OBSERVED] = util.observed,
         [TOTAL_BUSY] = llround(util.sum / FULLY_BUSY),
         [TOTAL_SM_OBSERVED] = sm.observed,
         [TOTAL_SM_ACTIVE] = llround(sm.sum / FULLY_BUSY),
         [TOTAL_POWER_OBSERVED] = power.observed,
         [TOTAL_MILLIJOULES] = llround(power.sum / WATT),
         [TOTAL_PEAK_MEMORY_MIB] = known_or(integral_between(&series->memory, since, until).peak, -1) + 1}};
}

/* The time in which the samples themselves show that some job had the GPU. */
static int64_t time_in_use(const struct gpu_series *series, int64_t since, int64_t until)
{
    struct samples util = samples_between(&series->util, since, until);
    struct samples labelled = samples_between(&series->labelled, since, until);
    int64_t time = 0;
    for (size_t i = 0, at = 0; i < util.of.count; i++) {
        const struct sample *sample = &util.of.items[i];
        while (at < labelled.of.count && labelled.of.items[at].time < sample->time)
            at++;
        if (sample->value || (at < labelled.of.count && labelled.of.items[at].time == sample->time))
            time += sample->gap;
    }
    return time;
}

static bool holds_at(const struct attribution *attribution, int64_t time)
{
    return attribution->since <= time && time < attribution->until;
}

/* Visits the stretch from `since` in which no attribution begins or ends, and returns its end. */
static int64_t visit_stretch(const struct gpu_series *series, const struct device *device, int64_t since, int64_t until,
                             totals_visitor *visit, void *context)
{
    const struct attributions *attributions = &series->attributions;
    int64_t holders = 0, visited = 0;
    bool is_doubtful = false;
    for (size_t i = 0; i < attributions->of.count; i++) {
        const struct attribution *attribution = &attributions->of.items[i];
        if (attribution->until > since)
            until = smaller(until, attribution->since > since ? attribution->since : attribution->until);
        holders += holds_at(attribution, since) && attribution->evidence != EVIDENCE_NONE;
        is_doubtful |= holds_at(attribution, since);
    }
    struct gpu_totals totals = totals_between(series, since, until);
    if (holders) {
        totals.of[TOTAL_ALLOCATED] = (until - since) * SECOND_MS;
    } else {
        totals.of[TOTAL_UNATTRIBUTED] = is_doubtful ? totals.of[TOTAL_OBSERVED] : time_in_use(series, since, until);
        /* A lone sample stands for no time, but shows that the GPU is there. */
        if (memcmp(&totals, &(struct gpu_totals){0}, sizeof totals) != 0 ||
            samples_between(&series->util, since, until).of.count)
            visit(context, device, 0, &totals);
    }
    for (size_t i = 0; visited < holders; i++)
        if (holds_at(&attributions->of.items[i], since) && attributions->of.items[i].evidence != EVIDENCE_NONE) {
            struct gpu_totals share = totals;
            for (size_t at = 0; at < TOTAL_PEAK_MEMORY_MIB; at++)
                share.of[at] = share_by_weight(totals.of[at], visited, visited + 1, holders);
            visited++;
            visit(context, device, attributions->of.items[i].run, &share);
        }
    return until;
}

static void measure(struct sample_reader *reader, const struct gpu *gpu, int64_t since, int64_t until,
                    totals_visitor *visit, void *context)
{
    const struct device *device = sample_reader_device(reader, gpu, since, until);
    if (!device)
        return;
    struct gpu_series series = {0};
    struct sample_range range = {gpu, since, until, .other_jobs = true};
    sample_reader_read(reader, &range, GAUGE_UTIL, &series.labelled);
    range.unlabelled = true;
    sample_reader_read(reader, &range, GAUGE_UTIL, &series.util);
    sample_reader_read(reader, &range, GAUGE_SM_ACTIVE, &series.sm);
    sample_reader_read(reader, &range, GAUGE_POWER, &series.power);
    sample_reader_read(reader, &range, GAUGE_MEMORY_USED, &series.memory);
    attributions_on_gpu(reader, gpu, since, until, &series.attributions);
    while (since < until)
        since = visit_stretch(&series, device, since, until, visit, context);
    free(series.util.of.items);
    free(series.labelled.of.items);
    free(series.sm.of.items);
    free(series.power.of.items);
    free(series.memory.of.items);
    free(series.attributions.of.items);
}

void totals_measure_all(struct sample_reader *reader, int64_t since, int64_t until, totals_visitor *visit,
                        void *context)
{
    if (!known(db_run(&reader->store->db, sql_has_day, "i", day_start(day_of_time(since)))))
        return;
    for (size_t i = 0; i < reader->inventory.gpus.count; i++)
        measure(reader, &reader->inventory.gpus.items[i], since, until, visit, context);
}

struct day_totals {
    const struct device *device;
    struct gpu_totals totals;
};

static void add_to_day(void *context, const struct device *device, int64_t run, const struct gpu_totals *totals)
{
    struct day_totals *day = context;
    (void)run;
    day->device = device;
    gpu_totals_add(&day->totals, totals);
}

void totals_store_day(struct sample_reader *reader, const struct gpu_host *host, int64_t day)
{
    struct db *db = &reader->store->db;
    int64_t since = day_start(day), until = day_start(day + 1);
    for (const struct gpu *gpu = host->gpus; gpu < host->gpus + host->gpu_count; gpu++) {
        struct day_totals sum = {0};
        struct buffer packed = {0};
        for (size_t i = 0; i < gpu->device_count; i++)
            db_run(db, sql_erase, "ii", since, gpu->devices[i].id);
        measure(reader, gpu, since, until, add_to_day, &sum);
        totals_pack(sum.totals.of, TOTAL_COUNT, &packed);
        if (sum.device)
            db_run(db, sql_insert, "iiib", since, sum.device->id, until, buffer_slice(&packed));
        buffer_release(&packed);
    }
}

void totals_visit_day(struct sample_reader *reader, int64_t day, totals_visitor *visit, void *context)
{
    struct db *db = &reader->store->db;
    for (sqlite3_stmt *row = db_query(db, sql_of_day, "i", day_start(day)); db_next(db, row);) {
        const struct device *device = gpu_inventory_device(&reader->inventory, db_integer(row, 0));
        struct gpu_totals totals;
        totals_unpack(db_bytes(row, 1), totals.of, TOTAL_COUNT);
        if (device)
            visit(context, device, 0, &totals);
    }
}
