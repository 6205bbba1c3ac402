/* `other_partitions`: what the nodes of a group's partitions did for other partitions. It is NULL where that is
 * unknown. */
#include "base/radix.h"
#include "base/text/list.h"
#include "report/relations/relation.h"
#include "slurm/nodes/hosts.h"
#include "store/dictionary.h"
#include "usage/inventory.h"

#include <math.h>

struct node_work {
    struct {
        uint32_t group, node;
    } key;
    double seconds[2];              /* of CPUs and GPUs, for other partitions */
    int64_t busy[2], busy_until[2]; /* for any partition, and for the group's own */
};

struct work_stretch {
    uint32_t since, until, work;
    bool is_own;
};

struct partition_work {
    struct relation *relation;
    struct inventory inventory;
    struct hosts hosts;
    struct map nodes, unknown_groups;
    struct map shared_lists; /* the symbols of the lists of partitions that have several */
    ARRAY(struct work_stretch) stretches;

    /* What is being added. */
    const struct figures *figures;
    size_t node_count;
    uint32_t node;
    bool is_own;
};

static void add_piece(void *context, const struct group_share *share)
{
    static const enum measure measures[] = {MEASURE_CPU_SECONDS, MEASURE_GPU_SECONDS};
    struct partition_work *all = context;
    struct node_work *work = map_put(&all->nodes, (uint32_t[]){(uint32_t)share->group, all->node});
    for (size_t i = 0; i < COUNT_OF(measures) && !all->is_own; i++) {
        int64_t part = share_between(measure_total(measures[i], all->figures), all->figures, share->piece.since,
                                     share->piece.until);
        work->seconds[i] += measure_is_known(measures[i], all->figures->statuses)
                                ? (double)share_of(share, part) / (double)all->node_count
                                : NAN;
    }
    *ARRAY_PUSH(all->stretches) =
        (struct work_stretch){(uint32_t)share->piece.since, (uint32_t)smaller(share->piece.until, UINT32_MAX),
                              (uint32_t)map_index_of(&all->nodes, work), all->is_own};
}

static void add_unknown_piece(void *context, const struct group_share *share)
{
    struct partition_work *all = context;
    if (!all->is_own)
        map_put(&all->unknown_groups, &share->group);
}

/* Visits the node once for each partition that is a group of its own, or else once for all that the filters keep. */
static void walk_partitions(struct partition_work *all, uint32_t cluster, struct configured_node node, struct slice own,
                            share_visitor *visit)
{
    const struct groups *groups = all->inventory.scope->groups;
    struct window span = {all->figures->from, all->figures->until};
    if (!(groups->dimensions & 1U << BY_PARTITION)) {
        all->is_own = selection_keeps(groups->selection, &plain_fields[BY_PARTITION], own);
        inventory_walk(&all->inventory, cluster, &node, span, visit, all);
        return;
    }
    for (struct slice rest = symbol_slice(node.partitions); rest.length;) {
        struct slice partition = take_until(&rest, ',');
        all->is_own = slice_equal(partition, own);
        node.partitions = symbol_of(partition);
        inventory_walk(&all->inventory, cluster, &node, span, visit, all);
    }
}

static void add_run(void *context, const struct scanned_run *run)
{
    struct partition_work *all = context;
    uint32_t cluster = run->key.names[BY_CLUSTER];
    struct slice own = symbol_slice(name_of_id(all->inventory.scope->store, run->key.names[BY_PARTITION]));
    struct host_list hosts = hosts_expand(&all->hosts, cluster, db_bytes(run->row, 0));
    all->figures = &run->figures;
    all->node_count = hosts.count;
    if (!known(run->figures.from))
        return;
    for (size_t i = 0; i < hosts.count; i++) {
        const struct configured_node *node = inventory_node(
            &all->inventory, cluster, numbered_text(&all->hosts.nodes, hosts.nodes[i]), run->figures.from);
        all->node = hosts.nodes[i];
        if (node && !slice_equal(symbol_slice(node->partitions), own))
            walk_partitions(all, cluster, *node, own, add_piece);
    }
    /* Without its nodes, the run may have been on any that its partition shares. */
    for (size_t i = 0; !hosts.count && i < all->shared_lists.count; i++) {
        const struct configured_node node = {.partitions = *(symbol *)map_at(&all->shared_lists, i),
                                             .gpu_mix = run->key.names[BY_GPU_MIX]};
        if (list_has(symbol_text(node.partitions), own))
            walk_partitions(all, cluster, node, own, add_unknown_piece);
    }
}

static void add_rows(struct partition_work *all)
{
    radix_sort(all->stretches.items, all->stretches.count, sizeof *all->stretches.items);
    for (const struct work_stretch *each = all->stretches.items; each < all->stretches.items + all->stretches.count;
         each++) {
        struct node_work *work = map_at(&all->nodes, each->work);
        for (int i = 0; i <= each->is_own; i++) {
            work->busy[i] += larger(0, each->until - larger(each->since, work->busy_until[i]));
            work->busy_until[i] = larger(work->busy_until[i], each->until);
        }
    }
    for (size_t i = 0; i < all->nodes.count; i++) {
        const struct node_work *work = map_at(&all->nodes, i);
        relation_add(all->relation, work->key.group,
                     (struct value[]){real_value(work->seconds[0]), real_value(work->seconds[1]),
                                      integer_value(work->busy[0] - work->busy[1])});
    }
    for (size_t i = 0; i < all->unknown_groups.count; i++)
        relation_add(all->relation, *(size_t *)map_at(&all->unknown_groups, i),
                     (struct value[]){NULL_VALUE, NULL_VALUE, NULL_VALUE});
}

static void load(struct relation *relation, const struct scope *scope)
{
    unsigned dimensions = scope->groups->dimensions | scope->run_filter->dimensions;
    if (!(dimensions & 1U << BY_PARTITION) || !groups_suit_nodes(scope->groups))
        return;
    struct partition_work all = {relation, .hosts = hosts_in(&relation->arena), .nodes = MAP_OF(struct node_work),
                                 .unknown_groups = SET_OF(size_t), .shared_lists = SET_OF(symbol)};
    inventory_load(&all.inventory, scope);
    for (size_t at = 0; at < all.inventory.periods.count; at++)
        for (size_t i = 0; i < all.inventory.periods.items[at].nodes.count; i++) {
            const struct configured_node *node = map_at(&all.inventory.periods.items[at].nodes, i);
            if (slice_has(symbol_slice(node->partitions), ','))
                map_put(&all.shared_lists, &node->partitions);
        }
    if (all.shared_lists.count)
        scan_runs(ALL_RUNS(scope->store),
                  &(struct scan){scope->groups->selection->window,
                                 1U << BY_CLUSTER | 1U << BY_PARTITION | 1U << BY_GPU_MIX,
                                 amounts_for(1U << MEASURE_CPU_SECONDS | 1U << MEASURE_GPU_SECONDS),
                                 .extra = "r.node_list", .visit = add_run, .context = &all});
    add_rows(&all);
    inventory_release(&all.inventory);
    hosts_release(&all.hosts);
    map_release(&all.nodes);
    map_release(&all.unknown_groups);
    map_release(&all.shared_lists);
    free(all.stretches.items);
}

const struct relation_kind other_partitions_relation = {"other_partitions", "cpu_seconds, gpu_seconds, node_seconds",
                                                        .load = load};
