#include "telemetry/samples/reader.h"

#include "read/gpu/jobstats.h"
#include "telemetry/samples/reader.sql.h"

#include <math.h>

const char *const evidence_names[] = {"ambiguous", "whole node", "Slurm index", "device log", "job label"};

void archive_open(struct archive *archive, struct store *store)
{
    *archive = (struct archive){.store = store};
    fleet_load(&archive->fleet, store);
}

void archive_close(struct archive *archive)
{
    fleet_release(&archive->fleet);
    free(archive->row.of.items);
    free(archive->spare.of.items);
}

static sqlite3_stmt *find_rows(struct db *db, const struct excerpt *excerpt, int64_t day, int64_t device, int64_t gauge)
{
    if (excerpt->other_jobs)
        return db_query(db, sql_samples, "iii", day, device, gauge);
    struct job_names job = excerpt->job;
    return db_query(db, sql_samples_of_job, "iiiiii", day, device, gauge, job.raw ? job.raw : UNKNOWN,
                    job.task ? job.task : UNKNOWN, excerpt->unlabelled ? NO_JOB : UNKNOWN);
}

static void read_gauge(struct archive *archive, const struct excerpt *excerpt, enum gauge gauge, struct samples *out)
{
    struct db *db = &archive->store->db;
    out->of.count = 0;
    for (int64_t day = excerpt->since / DAY; day * DAY < excerpt->until; day++)
        for (size_t i = 0; i < excerpt->gpu->device_count; i++)
            for (sqlite3_stmt *row = find_rows(db, excerpt, day, excerpt->gpu->devices[i].id, gauge); db_next(db, row);)
                if (db_integer(row, 0) != NO_JOB || excerpt->unlabelled) {
                    archive->row.of.count = 0;
                    samples_unpack(db_bytes(row, 1), day, excerpt->since, excerpt->until,
                                   out->of.count ? &archive->row : out);
                    samples_merge(out, &archive->row);
                }
    samples_fit_gaps(out);
}

void archive_read(struct archive *archive, const struct excerpt *excerpt, enum gauge gauge, struct samples *out)
{
    read_gauge(archive, excerpt, gauge, out);
    if (gauge != GAUGE_UTIL && gauge != GAUGE_POWER)
        return;
    read_gauge(archive, excerpt, gauge == GAUGE_UTIL ? GAUGE_ENGINE_ACTIVE : GAUGE_PACKAGE_POWER, &archive->spare);
    samples_fill_from(out, &archive->spare);
}

const struct device *archive_device(struct archive *archive, const struct gpu *gpu, int64_t since, int64_t until)
{
    for (const struct device *device = gpu->devices; device < gpu->devices + gpu->device_count; device++)
        for (int64_t day = since / DAY; day * DAY < until; day++)
            if (known(db_run(&archive->store->db, sql_has_samples, "ii", day, device->id)))
                return device;
    return NULL;
}

static void add_claims(struct archive *archive, sqlite3_stmt *row, struct claims *out)
{
    while (db_next(&archive->store->db, row)) {
        const struct device *device = fleet_device(&archive->fleet, db_integer(row, 1));
        if (device)
            *ARRAY_PUSH(out->of) = (struct claim){.gpu = device->gpu,
                                                  .run = db_integer(row, 0),
                                                  .evidence = (enum evidence)(db_integer(row, 2) % EVIDENCE_COUNT),
                                                  .only_labelled = db_integer(row, 3),
                                                  .since = db_integer(row, 4),
                                                  .until = db_integer(row, 5),
                                                  .observed = db_integer(row, 6),
                                                  .busy = sqlite3_column_double(row, 7)};
    }
}

static int by_gpu_and_time(const void *first, const void *second)
{
    const struct claim *a = first, *b = second;
    return a->gpu != b->gpu ? compare_numbers(a->gpu - b->gpu, 0) : compare_numbers(a->since, b->since);
}

void claims_sort(struct claims *claims)
{
    if (claims->of.count)
        qsort(claims->of.items, claims->of.count, sizeof *claims->of.items, by_gpu_and_time);
}

void archive_claims_of(struct archive *archive, int64_t run, struct claims *out)
{
    out->of.count = 0;
    add_claims(archive, db_query(&archive->store->db, sql_claims_of, "i", run), out);
    claims_sort(out);
}

void archive_claims_on(struct archive *archive, const struct gpu *gpu, int64_t since, int64_t until, struct claims *out)
{
    out->of.count = 0;
    for (size_t i = 0; i < gpu->device_count; i++)
        add_claims(archive, db_query(&archive->store->db, sql_claims_on, "iii", gpu->devices[i].id, since, until), out);
    claims_sort(out);
}

void claim_measure(struct archive *archive, struct claim *claim, const struct job_id *job, struct samples *room)
{
    struct excerpt excerpt = claim_excerpt(claim, job);
    archive_read(archive, &excerpt, GAUGE_UTIL, room);
    struct integral integral = samples_integrate(room);
    claim->observed = integral.observed;
    claim->busy = integral.sum / FULLY_BUSY;
}

void gpu_mean_add(struct gpu_mean *mean, const struct claim *claim)
{
    if (claim->evidence == EVIDENCE_NONE)
        return;
    mean->gpus++;
    mean->covered += smaller(claim->observed, (claim->until - claim->since) * SECOND_MS);
    mean->observed += claim->observed;
    mean->busy += claim->busy;
}

struct gpu_mean claims_mean(const struct claims *claims)
{
    struct gpu_mean mean = {0};
    for (size_t i = 0; i < claims->of.count; i++)
        gpu_mean_add(&mean, &claims->of.items[i]);
    return mean;
}

double gpu_mean_coverage(const struct gpu_mean *mean, int64_t gpu_seconds)
{
    return gpu_seconds > 0 ? fmin(1, (double)mean->covered / (double)gpu_seconds / (double)SECOND_MS) : 0;
}

int64_t gpu_mean_ppm(const struct gpu_mean *mean, int64_t gpu_seconds)
{
    if (gpu_mean_coverage(mean, gpu_seconds) < LEAST_GPU_COVERAGE)
        return UNKNOWN;
    /* Any work at all keeps a run from being a zero. */
    return larger(llround(mean->busy / (double)mean->observed * 1e6), mean->busy > 0);
}
