/* `node_usage`: what ran on each node. Slurm does not say how a run was laid out, so its nodes get even shares. */
#include "base/radix.h"
#include "report/relations/relation.h"
#include "slurm/nodes/hosts.h"
#include "store/dictionary.h"
#include "usage/inventory.h"

#include <math.h>

enum node_column {
    NODE, /* NULL for the runs whose nodes are unknown */
    JOBS,
    FAILED_JOBS,
    NODE_FAILURES,
    BUSY_SECONDS, /* in which any run was there */
    LISTED_SECONDS,
    LISTED_GPU_SECONDS,
    FIRST_SHARED
};

/* The columns from FIRST_SHARED on: a measure, of the runs for which another is known too. */
static const struct {
    enum measure measure, if_known;
} shared[] = {{MEASURE_NODE_SECONDS, MEASURE_NODE_SECONDS},    {MEASURE_CPU_SECONDS, MEASURE_CPU_SECONDS},
              {MEASURE_GPU_SECONDS, MEASURE_GPU_SECONDS},      {MEASURE_GPU_PEAK_BUSY_MS, MEASURE_GPU_PEAK_BUSY_MS},
              {MEASURE_GPU_SECONDS, MEASURE_GPU_PEAK_BUSY_MS}, {MEASURE_GPU_MEAN_BUSY_MS, MEASURE_GPU_MEAN_BUSY_MS},
              {MEASURE_GPU_SECONDS, MEASURE_GPU_MEAN_BUSY_MS}};

#define NO_NODE UINT32_MAX

struct node_tally {
    struct {
        uint32_t group, node;
    } key;
    int64_t counts[FIRST_SHARED];
    int64_t last_run, busy_until;
    double shares[COUNT_OF(shared)];
    unsigned known_shares; /* a bit for each */
};

struct busy_stretch {
    uint32_t since, until, tally;
};

struct node_usage {
    struct groups *groups;
    struct hosts hosts;
    struct map tallies;
    ARRAY(struct busy_stretch) stretches;
    unsigned wanted_shares;
    uint32_t failed, node_fail; /* the ids of those states */

    /* The run or the listed node that is being added. */
    const struct scanned_run *run;
    int64_t run_number;
    struct host_list nodes;
    const struct configured_node *listed;
    bool is_listed_then; /* otherwise the time is before any listing, and its sum becomes negative to show that */
};

static struct node_tally *tally_of(struct node_usage *usage, size_t group, uint32_t node)
{
    return map_put(&usage->tallies, (uint32_t[]){(uint32_t)group, node});
}

static void add_piece(void *context, const struct group_share *share)
{
    struct window piece = share->piece;
    struct node_usage *usage = context;
    const struct figures *figures = &usage->run->figures;
    uint32_t state = piece.until == figures->until ? usage->run->key.names[BY_STATE] : 0;
    double shares[COUNT_OF(shared)] = {0};
    unsigned known_shares = 0;
    for (unsigned rest = usage->wanted_shares; rest; rest &= rest - 1) {
        int i = __builtin_ctz(rest);
        if (!measure_is_known(shared[i].if_known, figures->statuses))
            continue;
        int64_t part = share_between(measure_total(shared[i].measure, figures), figures, piece.since,
                                     larger(piece.until, piece.since + 1));
        shares[i] =
            (double)share_of(share, figures->until > figures->from ? part : measure_total(shared[i].measure, figures)) /
            (double)usage->nodes.count;
        known_shares |= 1U << i;
    }
    for (size_t at = 0; at < usage->nodes.count; at++) {
        struct node_tally *tally = tally_of(usage, share->group, usage->nodes.nodes[at]);
        tally->counts[JOBS] += tally->last_run != usage->run_number;
        tally->last_run = usage->run_number;
        tally->counts[FAILED_JOBS] += state && state == usage->failed;
        tally->counts[NODE_FAILURES] += state && state == usage->node_fail;
        tally->known_shares |= known_shares;
        for (size_t i = 0; i < COUNT_OF(shared); i++)
            tally->shares[i] += shares[i];
        if (piece.until > piece.since)
            *ARRAY_PUSH(usage->stretches) =
                (struct busy_stretch){(uint32_t)piece.since, (uint32_t)smaller(piece.until, UINT32_MAX),
                                      (uint32_t)map_index_of(&usage->tallies, tally)};
    }
}

static void add_run(void *context, const struct scanned_run *run)
{
    static const uint32_t no_node = NO_NODE;
    struct node_usage *usage = context;
    usage->run = run;
    usage->run_number++;
    usage->nodes = hosts_expand(&usage->hosts, run->key.names[BY_CLUSTER], db_bytes(run->row, 0));
    if (!usage->nodes.count)
        usage->nodes = (struct host_list){&no_node, 1};
    groups_walk(usage->groups, run->key.names, (struct window){run->figures.from, run->figures.until}, add_piece,
                usage);
}

static void add_listed_piece(void *context, const struct group_share *share)
{
    struct node_usage *usage = context;
    int64_t *counts = tally_of(usage, share->group, usage->nodes.nodes[0])->counts;
    int64_t seconds = share->piece.until - share->piece.since, gpus = known_or(usage->listed->gpus, 0);
    if (!usage->is_listed_then)
        counts[LISTED_SECONDS] = INT64_MIN / 2;
    counts[LISTED_SECONDS] += seconds;
    counts[LISTED_GPU_SECONDS] = add_capped(counts[LISTED_GPU_SECONDS], share_of(share, scale(gpus, seconds, 1)));
}

static void add_listed_nodes(struct node_usage *usage, const struct scope *scope)
{
    struct inventory inventory;
    inventory_load(&inventory, scope);
    for (size_t at = 0; at < inventory.periods.count; at++) {
        const struct node_period *period = &inventory.periods.items[at];
        for (size_t i = 0; i < period->nodes.count; i++) {
            usage->listed = map_at(&period->nodes, i);
            usage->nodes = hosts_expand(&usage->hosts, period->cluster, slice_of(usage->listed->name));
            int64_t known_since = larger(period->window.since, period->known_since);
            const struct window parts[] = {{period->window.since, smaller(known_since, period->window.until)},
                                           {known_since, period->window.until}};
            for (size_t part = 0; part < COUNT_OF(parts) && usage->nodes.count; part++) {
                usage->is_listed_then = part;
                inventory_walk(&inventory, period->cluster, usage->listed, parts[part], add_listed_piece, usage);
            }
        }
    }
    inventory_release(&inventory);
}

static void count_busy_seconds(struct node_usage *usage)
{
    radix_sort(usage->stretches.items, usage->stretches.count, sizeof *usage->stretches.items);
    for (size_t i = 0; i < usage->stretches.count; i++) {
        const struct busy_stretch *stretch = &usage->stretches.items[i];
        struct node_tally *tally = map_at(&usage->tallies, stretch->tally);
        tally->counts[BUSY_SECONDS] += larger(0, stretch->until - larger(stretch->since, tally->busy_until));
        tally->busy_until = larger(tally->busy_until, stretch->until);
    }
}

static void add_row(struct relation *relation, const struct node_usage *usage, const struct node_tally *tally)
{
    struct value values[FIRST_SHARED + COUNT_OF(shared)] = {0};
    for (size_t i = JOBS; i < FIRST_SHARED; i++)
        values[i] = integer_value(i < LISTED_SECONDS || tally->counts[LISTED_SECONDS] > 0 ? tally->counts[i] : UNKNOWN);
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        bool is_nothing = !tally->counts[JOBS] && shared[i].if_known < ALLOCATION_MEASURES;
        values[FIRST_SHARED + i] = real_value(tally->known_shares >> i & 1 || is_nothing ? tally->shares[i] : NAN);
    }
    if (tally->key.node != NO_NODE)
        values[NODE] = text_value(numbered_text(&usage->hosts.nodes, tally->key.node));
    relation_add(relation, tally->key.group, values);
}

bool node_usage_tells_capacity(const struct relation *node_usage)
{
    return relation_uses(node_usage, LISTED_SECONDS);
}

static void load(struct relation *relation, const struct scope *scope)
{
    struct node_usage usage = {scope->groups,
                               hosts_in(&relation->arena),
                               .tallies = MAP_OF(struct node_tally),
                               .wanted_shares = (unsigned)(relation_columns(relation) >> FIRST_SHARED),
                               .failed = name_find(scope->store, slice_of("FAILED")),
                               .node_fail = name_find(scope->store, slice_of("NODE_FAIL"))};
    unsigned measures = 0;
    for (unsigned rest = usage.wanted_shares; rest; rest &= rest - 1)
        measures |= 1U << shared[__builtin_ctz(rest)].measure;
    scope_scan(scope, (struct scan){.dimensions = 1U << BY_CLUSTER | 1U << BY_STATE,
                                    .amounts = amounts_for(measures),
                                    .extra = "r.node_list",
                                    .visit = add_run,
                                    .context = &usage});
    count_busy_seconds(&usage);
    if (node_usage_tells_capacity(relation) && groups_suit_nodes(scope->groups))
        add_listed_nodes(&usage, scope);
    for (size_t i = 0; i < usage.tallies.count; i++)
        add_row(relation, &usage, map_at(&usage.tallies, i));
    hosts_release(&usage.hosts);
    map_release(&usage.tallies);
    free(usage.stretches.items);
}

const struct relation_kind node_usage_relation = {
    "node_usage",
    "node, jobs, failed_jobs, node_failures, busy_seconds, listed_seconds, listed_gpu_seconds, seconds, cpu_seconds, "
    "gpu_seconds, gpu_peak_busy_ms, peak_gpu_seconds, gpu_mean_busy_ms, mean_gpu_seconds",
    .reads_runs = true, .shaping_columns = 1U << LISTED_SECONDS, .load = load};
