/* `advice`: each group's most wasteful runs, and a request that would have been enough for runs like the worst. */
#include "base/hash.h"
#include "report/relations/relation.h"
#include "report/sql/functions.h"
#include "store/dictionary.h"

#include <math.h>

enum {
    WORST_RUNS = 3,
    PERCENTILE = 95,
    /* Only to rank one group's runs: an idle GPU weighs as much as so many CPUs, and a CPU as so much memory. */
    CPUS_PER_GPU = 16,
    MIB_PER_CPU = 4096
};

#define MEMORY_MARGIN 1.1
#define CPU_MARGIN 1.1

enum resource {
    GPUS,
    CPUS,
    MEMORY_MIB,
    RESOURCE_COUNT
};

/* Runs are similar if they have one user, one allocation, and one name but for its numbers. */
struct measured_run {
    uint64_t likeness;          /* a hash of those */
    float used[RESOURCE_COUNT]; /* NAN if it was not measured */
    bool ran_out_of_memory;
};

struct wasteful_run {
    double idle; /* in CPU-milliseconds, with GPUs and memory converted to CPUs */
    int64_t job, run;
    uint64_t likeness;
};

struct similar_runs {
    uint64_t key; /* their likeness */
    ARRAY(float) used[RESOURCE_COUNT];
    int64_t count;
    bool ran_out_of_memory, is_sorted[RESOURCE_COUNT];
};

struct group_worst {
    struct wasteful_run of[WORST_RUNS];
};

struct advice {
    struct store *store;
    struct groups *groups;
    ARRAY(struct measured_run) measured;
    ARRAY(struct group_worst) worst;
    struct map similar;
    struct buffer text;
    uint32_t out_of_memory; /* the state's id */
    struct wasteful_run current;
    const struct figures *figures;
};

static bool is_worse(const struct wasteful_run *a, const struct wasteful_run *b)
{
    return a->idle > b->idle || (a->idle >= b->idle && a->job < b->job);
}

/* A run that spans several buckets is weighed in each by its part there. */
static void rank_in_group(void *context, const struct group_share *share)
{
    struct advice *advice = context;
    const struct figures *figures = advice->figures;
    struct wasteful_run run = advice->current;
    if (figures->until > figures->from)
        run.idle *= (double)(share->piece.until - share->piece.since) / (double)(figures->until - figures->from);
    struct wasteful_run *list = ARRAY_AT(advice->worst, share->group)->of;
    for (size_t i = 0; i < WORST_RUNS && run.idle > 0; i++) {
        struct wasteful_run displaced = list[i];
        if (is_worse(&run, &displaced))
            list[i] = run;
        if (displaced.run == run.run)
            break;
        run = list[i].run == run.run ? displaced : run;
    }
}

static double used_if_measured(const struct figures *figures, enum metric metric, enum amount amount, double unit)
{
    bool counts = verdict_counts(verdict_of(figures->statuses, metric)) && known(figures->amounts[amount]);
    return counts ? (double)figures->amounts[amount] / unit : NAN;
}

static double idle_part(int64_t allocated, double used)
{
    return known(allocated) && used < (double)allocated ? (double)allocated - used : 0;
}

static void add_run(void *context, const struct scanned_run *run)
{
    struct advice *advice = context;
    const struct figures *figures = advice->figures = &run->figures;
    const int64_t *amounts = figures->amounts;
    if (amounts[AMOUNT_SECONDS] <= 0)
        return;
    double milliseconds = (double)amounts[AMOUNT_SECONDS] * 1000;
    double peak = used_if_measured(figures, METRIC_GPU_PEAK, AMOUNT_GPU_PEAK_BUSY_MS, milliseconds);
    double mean = used_if_measured(figures, METRIC_GPU, AMOUNT_GPU_MEAN_BUSY_MS, milliseconds);
    double cpus = used_if_measured(figures, METRIC_CPU, AMOUNT_CPU_MS, milliseconds);
    double memory = used_if_measured(figures, METRIC_MEMORY, AMOUNT_PEAK_MEMORY_BYTES, (double)MIB);
    bool ran_out_of_memory = verdict_of(figures->statuses, METRIC_MEMORY) == VERDICT_OUT_OF_MEMORY ||
                             (advice->out_of_memory && run->key.names[BY_STATE] == advice->out_of_memory);
    if (isnan(peak) && isnan(mean) && isnan(cpus) && isnan(memory) && !ran_out_of_memory)
        return;
    const int64_t shape[] = {run->key.names[BY_CLUSTER], run->key.names[BY_USER], amounts[AMOUNT_NODES],
                             amounts[AMOUNT_CPUS],       amounts[AMOUNT_GPUS],    amounts[AMOUNT_MEMORY_MIB]};
    advice->text.length = 0;
    add_name_stem(&advice->text, db_bytes(run->row, 2));
    uint64_t likeness = hash_bytes(buffer_text(&advice->text), advice->text.length, hash_bytes(shape, sizeof shape, 0));
    /* A suggestion must have room for the peak, though the mean says better what was idle. */
    *ARRAY_PUSH(advice->measured) =
        (struct measured_run){likeness, {(float)fmax(peak, mean), (float)cpus, (float)memory}, ran_out_of_memory};
    double idle = idle_part(amounts[AMOUNT_GPUS], isnan(mean) ? peak : mean) * CPUS_PER_GPU +
                  idle_part(amounts[AMOUNT_CPUS], cpus) + idle_part(amounts[AMOUNT_MEMORY_MIB], memory) / MIB_PER_CPU;
    advice->current =
        (struct wasteful_run){idle * milliseconds, db_integer(run->row, 1), db_integer(run->row, 0), likeness};
    groups_walk(advice->groups, run->key.names, (struct window){figures->from, figures->until}, rank_in_group, advice);
}

static int by_size(const void *first, const void *second)
{
    float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

static void gather_similar(struct advice *advice)
{
    for (size_t group = 0; group < advice->worst.count; group++)
        map_put(&advice->similar, &advice->worst.items[group].of[0].likeness);
    for (size_t i = 0; i < advice->measured.count; i++) {
        const struct measured_run *use = &advice->measured.items[i];
        struct similar_runs *similar = map_find(&advice->similar, &use->likeness);
        if (!similar)
            continue;
        similar->count++;
        similar->ran_out_of_memory |= use->ran_out_of_memory;
        for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
            if (!isnan(use->used[resource]))
                *ARRAY_PUSH(similar->used[resource]) = use->used[resource];
    }
}

/* The use at PERCENTILE, by nearest rank, with a margin and rounded up; INT64_MAX if none was measured. */
static int64_t enough(struct similar_runs *similar, enum resource resource, double margin)
{
    size_t count = similar->used[resource].count;
    if (!count)
        return INT64_MAX;
    if (!similar->is_sorted[resource])
        qsort(similar->used[resource].items, count, sizeof(float), by_size);
    similar->is_sorted[resource] = true;
    return (int64_t)ceil(similar->used[resource].items[(count * PERCENTILE + 99) / 100 - 1] * margin - 1e-4);
}

static void suggest_memory(struct buffer *text, struct similar_runs *similar, const int64_t *amounts)
{
    int64_t mib = enough(similar, MEMORY_MIB, MEMORY_MARGIN), nodes = amounts[AMOUNT_NODES];
    /* A step that ends between two samples reads no memory. */
    if (similar->ran_out_of_memory || mib == INT64_MAX || mib <= 0 || nodes < 1)
        return;
    int64_t gib_per_node = (mib + 1024 * nodes - 1) / (1024 * nodes);
    if (gib_per_node * 1024 * nodes < amounts[AMOUNT_MEMORY_MIB])
        buffer_format(text, " --mem=%" PRId64 "G", gib_per_node);
}

static int64_t most_tasks(const struct record *record)
{
    int64_t tasks = 1;
    for (size_t i = 0; i < record->step_count; i++)
        tasks = larger(tasks, record->steps[i].tasks);
    return tasks;
}

/* The options of sbatch that would ask for less than the run had. */
static struct slice suggest(struct buffer *text, struct similar_runs *similar, const struct run *run)
{
    const int64_t *amounts = run->figures.amounts;
    int64_t nodes = larger(amounts[AMOUNT_NODES], 1), tasks = larger(most_tasks(&run->record), nodes);
    int64_t gpus = enough(similar, GPUS, 1), cpus = larger(enough(similar, CPUS, CPU_MARGIN), nodes);
    gpus = gpus ? larger(gpus, nodes) : 0;
    text->length = 0;
    if (gpus < amounts[AMOUNT_GPUS])
        buffer_format(text, " --gpus=%" PRId64, gpus);
    if (cpus < amounts[AMOUNT_CPUS] && tasks >= amounts[AMOUNT_CPUS])
        buffer_format(text, " --ntasks=%" PRId64, cpus);
    else if (cpus < amounts[AMOUNT_CPUS] && (cpus + tasks - 1) / tasks * tasks < amounts[AMOUNT_CPUS])
        buffer_format(text, " --cpus-per-task=%" PRId64, (cpus + tasks - 1) / tasks);
    suggest_memory(text, similar, amounts);
    return slice_trim(buffer_slice(text));
}

static void add_row(struct relation *relation, struct advice *advice, size_t group, struct arena *arena)
{
    const struct wasteful_run *worst = advice->worst.items[group].of;
    struct run runs[WORST_RUNS];
    size_t count = 0;
    advice->text.length = 0;
    for (; count < WORST_RUNS && run_load(advice->store, worst[count].run, &runs[count], arena); count++)
        buffer_add_item(&advice->text, " ", label_of_job(&runs[count].record.id).text);
    if (!count)
        return;
    struct value jobs = relation_text(relation, buffer_slice(&advice->text));
    struct similar_runs *similar = map_find(&advice->similar, &worst->likeness);
    run_load_steps(advice->store, &runs[0], arena);
    relation_add(relation, group,
                 (struct value[]){jobs, relation_text(relation, suggest(&advice->text, similar, &runs[0])),
                                  integer_value(similar->count)});
}

static void load(struct relation *relation, const struct scope *scope)
{
    struct advice advice = {scope->store, scope->groups, .similar = MAP_OF(struct similar_runs),
                            .out_of_memory = name_find(scope->store, slice_of("OUT_OF_MEMORY"))};
    unsigned dimensions = 1U << BY_CLUSTER | 1U << BY_USER | 1U << BY_STATE;
    unsigned amounts = amounts_for(1U << MEASURE_NODE_SECONDS | 1U << MEASURE_GPU_SECONDS |
                                   1U << MEASURE_CPU_EXCESS_MS | 1U << MEASURE_MEM_USED_MIB_SECONDS |
                                   1U << MEASURE_GPU_PEAK_BUSY_MS | 1U << MEASURE_GPU_MEAN_BUSY_MS);
    scope_scan(scope, (struct scan){.dimensions = dimensions,
                                    .amounts = amounts,
                                    .extra = "r.id, r.job_id, r.name",
                                    .visit = add_run,
                                    .context = &advice});
    gather_similar(&advice);
    struct arena arena = {0};
    for (size_t group = 0; group < advice.worst.count; group++, arena_clear(&arena))
        add_row(relation, &advice, group, &arena);
    arena_release(&arena);
    for (size_t i = 0; i < advice.similar.count * RESOURCE_COUNT; i++)
        free(((struct similar_runs *)map_at(&advice.similar, i / RESOURCE_COUNT))->used[i % RESOURCE_COUNT].items);
    map_release(&advice.similar);
    buffer_release(&advice.text);
    free(advice.measured.items);
    free(advice.worst.items);
}

const struct relation_kind advice_relation = {"advice", "worst_jobs, suggestion, similar_jobs", .reads_runs = true,
                                              .has_totals = true, .load = load};
