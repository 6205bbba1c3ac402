#include "usage/hosts.h"

#include "base/radix.h"
#include "slurm/hostlist.h"
#include "usage/scan.h"

struct known_list {
    uint64_t key;
    uint32_t first, count; /* among the members */
};

struct hosts hosts_in(struct arena *arena)
{
    return (struct hosts){arena, MAP_OF(struct numbered_text), .lists = MAP_OF(struct known_list)};
}

static void add_member(void *context, struct slice name)
{
    struct hosts *hosts = context;
    *ARRAY_PUSH(hosts->members) = text_number(&hosts->nodes, hosts->arena, name, hosts->cluster);
}

struct host_list hosts_expand(struct hosts *hosts, uint32_t cluster, struct slice list)
{
    size_t known_lists = hosts->lists.count;
    struct known_list *entry = map_put(&hosts->lists, &(uint64_t){hash_bytes(list.data, list.length, cluster)});
    if (hosts->lists.count > known_lists) {
        hosts->cluster = cluster;
        entry->first = (uint32_t)hosts->members.count;
        /* Slurm says "None assigned" and "(unknown)", and sacct marks a list that it cut with a plus. */
        bool names_nodes = !slice_has(list, ' ') && !slice_has(list, '(') && !slice_has(list, '+');
        if (!names_nodes || !hostlist_expand(list, add_member, hosts))
            hosts->members.count = entry->first;
        entry->count = (uint32_t)hosts->members.count - entry->first;
    }
    return (struct host_list){entry->count ? hosts->members.items + entry->first : NULL, entry->count};
}

void hosts_release(struct hosts *hosts)
{
    map_release(&hosts->nodes);
    map_release(&hosts->lists);
    free(hosts->members.items);
}

/* The time that a run was on one node. */
struct node_use {
    uint32_t since, until, node;
    uint32_t run; /* its position in the map, plus one; 0 if it has no energy */
};

struct node_uses {
    struct hosts hosts;
    struct map *runs;
    ARRAY(struct node_use) of;
};

static void add_node_uses(void *context, const struct scanned_run *run)
{
    struct node_uses *node_uses = context;
    const struct figures *figures = &run->figures;
    struct host_list list = hosts_expand(&node_uses->hosts, run->key.names[BY_CLUSTER], db_bytes(run->row, 1));
    if (!list.count || !known(figures->from))
        return;
    uint32_t position = 0;
    if (known(figures->amounts[AMOUNT_ENERGY_JOULES]))
        position =
            (uint32_t)map_index_of(node_uses->runs, map_put(node_uses->runs, &(int64_t){db_integer(run->row, 0)})) + 1;
    for (size_t i = 0; i < list.count && figures->until > figures->from; i++)
        *ARRAY_PUSH(node_uses->of) = (struct node_use){
            (uint32_t)figures->from, (uint32_t)smaller(figures->until, UINT32_MAX), list.nodes[i], position};
}

static void mark_shared(struct map *runs, const struct node_use *node_use)
{
    if (node_use->run)
        ((struct node_sharing *)map_at(runs, node_use->run - 1))->is_shared = true;
}

void find_shared_nodes(struct store *store, struct window window, struct map *runs)
{
    struct arena arena = {0};
    struct node_uses node_uses = {hosts_in(&arena), .runs = runs};
    scan_runs(ALL_RUNS(store), &(struct scan){window, 1U << BY_CLUSTER, 1U << AMOUNT_ENERGY_JOULES, false,
                                              "r.id, r.node_list", add_node_uses, &node_uses, RUNS_HELD});
    radix_sort(node_uses.of.items, node_uses.of.count, sizeof *node_uses.of.items);
    struct node_use *longest =
        allocate(node_uses.hosts.nodes.count, sizeof *longest); /* for each node, the use so far that ends last */
    for (size_t i = 0; i < node_uses.of.count; i++) {
        const struct node_use *node_use = &node_uses.of.items[i];
        if (node_use->since < longest[node_use->node].until) {
            mark_shared(runs, node_use);
            mark_shared(runs, &longest[node_use->node]);
        }
        if (node_use->until > longest[node_use->node].until)
            longest[node_use->node] = *node_use;
    }
    free(longest);
    free(node_uses.of.items);
    hosts_release(&node_uses.hosts);
    arena_release(&arena);
}
