#include "telemetry/telemetry.h"

#include "read/gpu/jobstats.h"
#include "slurm/usage.h"
#include "store/derived/refresh.h"
#include "store/derived/telemetry_hooks.h"
#include "telemetry/attribute.h"
#include "telemetry/telemetry.sql.h"
#include "telemetry/totals.h"

struct mark {
    int64_t key;
};

struct changed_host {
    symbol key;
    bool is_resized; /* which matters to runs of several nodes also on days without its samples */
};

/* A host on a day of the site's calendar. */
struct host_day {
    struct host_day_key {
        int64_t day, host;
    } key;
};

struct overlay {
    struct store *store;
    int64_t since, until; /* the days that had samples when the transaction began; empty if none did */
    struct map hosts;     /* changed for all time */
    struct map host_days, jobs, runs;
    struct map sizes; /* loaded when a node is first listed */
    bool has_new_samples;
    struct host_names nodes;
};

struct overlay *overlay_open(struct store *store)
{
    struct overlay *overlay = allocate(1, sizeof *overlay);
    *overlay = (struct overlay){store, .hosts = MAP_OF(struct changed_host), .host_days = MAP_OF(struct host_day),
                                .jobs = MAP_OF(struct mark), .runs = MAP_OF(struct mark)};
    overlay->since = known_or(db_run(&store->db, sql_next_day, "i", (int64_t)0), 0) * DAY;
    overlay->until = (known_or(db_run(&store->db, sql_last_day, ""), -1) + 1) * DAY;
    return overlay;
}

void overlay_close(struct overlay *overlay)
{
    map_release(&overlay->hosts);
    map_release(&overlay->host_days);
    map_release(&overlay->jobs);
    map_release(&overlay->sizes);
    map_release(&overlay->runs);
    free(overlay->nodes.of.items);
    free(overlay);
}

static int64_t mean_of_claims(struct store *store, const struct run *run, int64_t gpus)
{
    struct gpu_mean mean = {0};
    int64_t seconds = known_or(run->record.row.elapsed, 0);
    for (sqlite3_stmt *row = db_query(&store->db, sql_measures, "i", run->id); db_next(&store->db, row);) {
        struct claim claim = {.evidence = (enum evidence)db_integer(row, 0),
                              .since = db_integer(row, 1),
                              .until = db_integer(row, 2),
                              .observed = db_integer(row, 3),
                              .busy = sqlite3_column_double(row, 4)};
        gpu_mean_add(&mean, &claim);
        /* A runaway counts only up to its limit, where its claims end too. */
        seconds = smaller(seconds, claim.until - claim.since);
    }
    return gpu_mean_ppm(&mean, gpus * seconds);
}

int64_t overlay_mean_ppm(struct overlay *overlay, const struct run *run)
{
    const struct record *record = &run->record;
    bool may_have_claims = run->id && overlay->until;
    int64_t gpus = may_have_claims || record->admin_comment.length ? row_allocated(&record->row, TRES_GPU) : 0;
    if (gpus <= 0)
        return UNKNOWN;
    int64_t mean = may_have_claims ? mean_of_claims(overlay->store, run, gpus) : UNKNOWN;
    if (known(mean))
        return mean;
    struct jobstats summary = jobstats_decode(record->admin_comment);
    mean = jobstats_mean_ppm(&summary, &record->row);
    free(summary.gpus.items);
    return mean;
}

static void mark_span(struct overlay *overlay, symbol host, int64_t since, int64_t until)
{
    since = larger(since, overlay->since);
    until = smaller(until, overlay->until);
    for (int64_t day = day_of_time(since); since < until && day_start(day) < until; day++)
        map_put(&overlay->host_days, &(struct host_day_key){day, host});
}

static bool is_covered(const struct overlay *overlay, const struct run *run)
{
    return run && run_held_gpus(run) && run->figures.from < overlay->until && run->figures.until > overlay->since;
}

static bool has_peak(const struct run *run)
{
    return run->figures.amounts[AMOUNT_GPU_PEAK_BUSY_MS] > 0;
}

/* Whether they differ at most in where they end. */
static bool begin_alike(const struct run *a, const struct run *b)
{
    struct job_names a_job = job_names_of(&a->record.id), b_job = job_names_of(&b->record.id);
    return a->figures.from == b->figures.from && a->figures.amounts[AMOUNT_GPUS] == b->figures.amounts[AMOUNT_GPUS] &&
           a->figures.gpu_mix == b->figures.gpu_mix && a->record.cluster == b->record.cluster &&
           a->record.submit == b->record.submit && a_job.raw == b_job.raw && a_job.task == b_job.task &&
           has_peak(a) == has_peak(b) && slice_equal(a->record.row.node_list, b->record.row.node_list);
}

/* Marks the run, those that share its id, and from `since` those that share its nodes. */
static void mark_run(struct overlay *overlay, const struct run *run, int64_t since)
{
    struct job_names job = job_names_of(&run->record.id);
    map_put(&overlay->runs, &run->id);
    map_put(&overlay->jobs, job.raw ? &job.raw : &job.task);
    host_names_expand(&overlay->nodes, run->record.row.node_list);
    for (size_t i = 0; i < overlay->nodes.of.count; i++)
        mark_span(overlay, overlay->nodes.of.items[i], larger(since, run->figures.from), run->figures.until);
}

void overlay_run_changed(struct overlay *overlay, const struct run *before, const struct run *after)
{
    bool was_covered = is_covered(overlay, before), is_now = is_covered(overlay, after);
    int64_t since = UNKNOWN;
    if (was_covered && is_now && begin_alike(before, after)) {
        if (before->figures.until == after->figures.until)
            return;
        since = smaller(before->figures.until, after->figures.until);
    }
    if (was_covered)
        mark_run(overlay, before, since);
    if (is_now)
        mark_run(overlay, after, since);
}

void telemetry_host_changed(struct store *store, symbol host)
{
    map_put(&refresh_overlay(store)->hosts, &host);
}

void telemetry_node_listed(struct store *store, struct slice node, int64_t gpus)
{
    struct overlay *overlay = refresh_overlay(store);
    if (gpus <= 0 || !overlay->until)
        return;
    if (!overlay->sizes.entry_size)
        overlay->sizes = host_sizes_load(store);
    symbol host = host_name(node);
    int64_t before = host_size(&overlay->sizes, host);
    if (!before || gpus < before)
        ((struct changed_host *)map_put(&overlay->hosts, &host))->is_resized = true;
}

void telemetry_day_changed(struct store *store, symbol host, int64_t day)
{
    struct overlay *overlay = refresh_overlay(store);
    overlay->since = overlay->until ? smaller(overlay->since, day * DAY) : day * DAY;
    overlay->until = larger(overlay->until, (day + 1) * DAY);
    overlay->has_new_samples = true;
    mark_span(overlay, host, day * DAY, (day + 1) * DAY);
}

void telemetry_job_changed(struct store *store, int64_t job)
{
    map_put(&refresh_overlay(store)->jobs, &job);
}

static bool days_are_the_sites(struct db *db)
{
    for (int64_t since = 0;;) {
        sqlite3_stmt *row = db_query(db, sql_next_total, "i", since);
        if (!db_next(db, row))
            return true;
        int64_t day = day_of_time(since = db_integer(row, 0)), until = db_integer(row, 1);
        sqlite3_reset(row);
        if (since != day_start(day) || until != day_start(day + 1))
            return false;
    }
}

static void mark_all_hosts(struct overlay *overlay, int64_t since, int64_t until)
{
    struct fleet fleet;
    fleet_load(&fleet, overlay->store);
    for (size_t i = 0; i < fleet.hosts.count; i++)
        mark_span(overlay, ((const struct gpu_host *)map_at(&fleet.hosts, i))->key, since, until);
    fleet_release(&fleet);
}

void overlay_review(struct overlay *overlay)
{
    struct db *db = &overlay->store->db;
    for (sqlite3_stmt *row = db_query(db, sql_baseless_claims, ""); db_next(db, row);) {
        map_put(&overlay->runs, &(int64_t){db_integer(row, 0)});
        mark_span(overlay, symbol_of(db_bytes(row, 1)), db_integer(row, 2), db_integer(row, 3));
    }
    if (days_are_the_sites(db))
        return;
    db_run(db, sql_erase_totals, "");
    mark_all_hosts(overlay, overlay->since, overlay->until);
}

void telemetry_forget_before(struct store *store, int64_t time)
{
    struct overlay *overlay = refresh_overlay(store);
    int64_t day = smaller(time, known_or(db_run(&store->db, sql_first_claim, "i", time), time)) / DAY;
    db_run(&store->db, sql_forget_samples, "i", day);
    db_run(&store->db, sql_forget_totals, "i", day * DAY);
    db_run(&store->db, sql_forget_holdings, "i", time);
    mark_all_hosts(overlay, day * DAY, day * DAY + 1);
}

void telemetry_forget_cluster(struct store *store, struct slice cluster)
{
    static const char *const removals[] = {sql_forget_cluster_claims, sql_forget_cluster_samples,
                                           sql_forget_cluster_totals, sql_forget_cluster_holdings,
                                           sql_forget_cluster_devices};
    struct db *db = &store->db;
    for (sqlite3_stmt *row = db_query(db, sql_hosts_of_cluster, "s", cluster); db_next(db, row);)
        telemetry_host_changed(store, symbol_of(db_bytes(row, 0)));
    refresh_mark_rows(store, db_query(db, sql_claimants_of_cluster, "s", cluster));
    for (size_t i = 0; i < COUNT_OF(removals); i++)
        db_run(db, removals[i], "s", cluster);
}

struct settlement {
    struct overlay *overlay;
    struct archive archive;
    struct occupancy occupancy;
    struct claims old, new;
    struct arena arena;
};

static int by_first_number(const void *first, const void *second)
{
    return compare_numbers(*(const int64_t *)first, *(const int64_t *)second);
}

static bool has_samples_on(struct archive *archive, symbol name, int64_t day)
{
    const struct gpu_host *host = fleet_host(&archive->fleet, name);
    for (size_t i = 0; host && i < host->gpu_count; i++)
        if (archive_device(archive, &host->gpus[i], day * DAY, (day + 1) * DAY))
            return true;
    return false;
}

static void mark_days_of_changed_hosts(struct settlement *settlement)
{
    struct overlay *overlay = settlement->overlay;
    struct db *db = &overlay->store->db;
    for (int64_t day = 0; overlay->hosts.count && known(day = db_run(db, sql_next_day, "i", day));)
        for (size_t i = 0; i < overlay->hosts.count; i++) {
            const struct changed_host *host = map_at(&overlay->hosts, i);
            if (host->is_resized || has_samples_on(&settlement->archive, host->key, day))
                mark_span(overlay, host->key, day * DAY, (day + 1) * DAY);
        }
}

static void mark_rows(struct overlay *overlay, sqlite3_stmt *row)
{
    while (db_next(&overlay->store->db, row))
        map_put(&overlay->runs, &(int64_t){db_integer(row, 0)});
}

static void mark_occupants(struct settlement *settlement)
{
    struct overlay *overlay = settlement->overlay;
    int64_t last_day = UNKNOWN;
    map_sort(&overlay->host_days, by_first_number);
    for (size_t i = 0; i < overlay->host_days.count; i++) {
        struct host_day_key at = ((const struct host_day *)map_at(&overlay->host_days, i))->key;
        if (!fleet_host(&settlement->archive.fleet, (symbol)at.host) &&
            !host_size(&settlement->occupancy.sizes, (symbol)at.host))
            continue;
        for (const struct occupant *occupant = occupancy_first(&settlement->occupancy, (symbol)at.host, at.day);
             occupant; occupant = occupancy_next(&settlement->occupancy, occupant))
            map_put(&overlay->runs, &occupant->run);
        if (at.day != last_day && (overlay->has_new_samples || overlay->hosts.count))
            mark_rows(overlay, db_query(&overlay->store->db, sql_runs_by_record, "i", at.day));
        last_day = at.day;
    }
}

static bool hold_alike(const struct claim *a, const struct claim *b)
{
    return a->gpu == b->gpu && a->evidence == b->evidence && a->only_labelled == b->only_labelled &&
           a->since == b->since;
}

/* Marks the days whose totals change because these claims replace, or are replaced by, the others. */
static bool mark_differences(struct overlay *overlay, const struct claims *claims, const struct claims *others)
{
    bool differ = false;
    for (size_t i = 0; i < claims->of.count; i++) {
        const struct claim *claim = &claims->of.items[i], *other = i < others->of.count ? &others->of.items[i] : NULL;
        bool alike = other && hold_alike(claim, other);
        mark_span(overlay, claim->gpu->host, alike ? other->until : claim->since, claim->until);
        differ |=
            !alike || claim->until != other->until || claim->observed != other->observed || claim->busy != other->busy;
    }
    return differ;
}

static void settle_run(struct settlement *settlement, int64_t id)
{
    struct store *store = settlement->overlay->store;
    struct run run;
    arena_clear(&settlement->arena);
    archive_claims_of(&settlement->archive, id, &settlement->old);
    settlement->new.of.count = 0;
    if (run_load(store, id, &run, &settlement->arena))
        attribute_run(&settlement->archive, &settlement->occupancy, &run, &settlement->new);
    bool lost = mark_differences(settlement->overlay, &settlement->old, &settlement->new);
    if (!mark_differences(settlement->overlay, &settlement->new, &settlement->old) && !lost)
        return;
    db_run(&store->db, sql_erase_claims, "i", id);
    for (size_t i = 0; i < settlement->new.of.count; i++) {
        const struct claim *claim = &settlement->new.of.items[i];
        sqlite3_stmt *insert =
            db_query(&store->db, sql_insert_claim, "iiiiiii", id, claim->gpu->device, (int64_t)claim->evidence,
                     (int64_t)claim->only_labelled, claim->since, claim->until, claim->observed);
        sqlite3_bind_double(insert, sqlite3_bind_parameter_count(insert), claim->busy);
        db_next(&store->db, insert);
    }
    refresh_mark(store, id);
}

void overlay_settle(struct overlay *overlay)
{
    struct db *db = &overlay->store->db;
    if (!overlay->runs.count &&
        (!overlay->until || !(overlay->hosts.count + overlay->host_days.count + overlay->jobs.count)))
        return;
    struct settlement settlement = {.overlay = overlay};
    archive_open(&settlement.archive, overlay->store);
    occupancy_init(&settlement.occupancy, overlay->store);
    mark_days_of_changed_hosts(&settlement);
    mark_occupants(&settlement);
    for (size_t i = 0; i < overlay->jobs.count; i++)
        mark_rows(overlay, db_query(db, sql_runs_of_job, "i", ((const struct mark *)map_at(&overlay->jobs, i))->key));
    map_sort(&overlay->runs, by_first_number);
    for (size_t i = 0; i < overlay->runs.count; i++)
        settle_run(&settlement, ((const struct mark *)map_at(&overlay->runs, i))->key);
    for (size_t i = 0; i < overlay->host_days.count; i++) {
        struct host_day_key at = ((const struct host_day *)map_at(&overlay->host_days, i))->key;
        const struct gpu_host *host = fleet_host(&settlement.archive.fleet, (symbol)at.host);
        if (host)
            totals_store_day(&settlement.archive, host, at.day);
    }
    occupancy_release(&settlement.occupancy);
    archive_close(&settlement.archive);
    arena_release(&settlement.arena);
    free(settlement.old.of.items);
    free(settlement.new.of.items);
}
