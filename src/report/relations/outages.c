/* `outages`: each time that a node was out of service, in a piece for each group. No moment of a node counts twice. */
#include "base/time/datetime.h"
#include "report/relations/outages.sql.h"
#include "store/dictionary.h"
#include "usage/hosts.h"
#include "usage/inventory.h"

enum event_column {
    CLUSTER,
    NODE,
    SINCE,
    UNTIL,
    STATE,
    REASON,
    CPUS,
    GPUS,
    IS_OPEN
};

struct outages {
    struct relation *relation;
    struct inventory inventory;

    /* The event that is being added. */
    sqlite3_stmt *row;
    uint32_t cluster;
    struct node node;
    int64_t number;
};

struct counted_until {
    struct host key;
    int64_t time;
};

static struct value lasting_text(sqlite3_stmt *row, enum event_column column)
{
    return text_value(symbol_slice(symbol_of(db_bytes(row, (int)column))));
}

static struct value share_of_size(const struct group_share *share, int64_t size, int64_t seconds)
{
    return integer_value(known(size) ? share_of(share, scale(size, seconds, 1)) : UNKNOWN);
}

static void add_piece(void *context, const struct group_share *share, struct window piece)
{
    const struct outages *outages = context;
    int64_t seconds = piece.until - piece.since;
    const struct value values[] = {
        integer_value(outages->number),
        text_value(symbol_slice(name_of_id(outages->inventory.scope->store, outages->cluster))),
        lasting_text(outages->row, NODE),
        lasting_text(outages->row, STATE),
        lasting_text(outages->row, REASON),
        integer_value(db_integer(outages->row, IS_OPEN)),
        share_of_size(share, 1, seconds),
        share_of_size(share, outages->node.cpus, seconds),
        share_of_size(share, outages->node.gpus, seconds)};
    relation_add(outages->relation, share->group, values);
    if (share->is_first || !(outages->inventory.scope->groups->dimensions & 1U << BY_PARTITION))
        relation_add(outages->relation, ALL_GROUPS, values);
}

static bool is_beside_runs(const struct relation *relation)
{
    return relations_used(relation->all, &usage_relation) || relations_used(relation->all, &node_usage_relation);
}

static void widen(const struct relation *relation, struct store *store, struct window *extent)
{
    /* Otherwise the days of which no runs were imported would look idle. */
    if (!is_beside_runs(relation))
        widen_extent(extent, &store->db, sql_extent);
}

static void load(struct relation *relation, const struct scope *scope)
{
    struct db *db = &scope->store->db;
    struct window window = groups_window(scope->groups);
    if (!known(window.since) || !groups_suit_nodes(scope->groups))
        return;
    struct outages outages = {.relation = relation};
    struct map counted = MAP_OF(struct counted_until);
    inventory_load(&outages.inventory, scope);
    if (!is_beside_runs(relation))
        outages.inventory.horizon = clock_now();
    for (sqlite3_stmt *row = outages.row = db_query(db, sql_events, "ii", window.since, window.until); db_next(db, row);
         outages.number++) {
        symbol name = symbol_of(db_bytes(row, NODE));
        outages.cluster = inventory_cluster(&outages.inventory, db_bytes(row, CLUSTER));
        struct counted_until *before = map_put(&counted, &(struct host){{outages.cluster, name}});
        struct window stretch = {larger(db_integer(row, SINCE), before->time), db_integer(row, UNTIL)};
        const struct node *listed = inventory_node(&outages.inventory, outages.cluster, name, stretch.since);
        outages.node = listed ? *listed : (struct node){name, .cpus = UNKNOWN, .gpus = UNKNOWN};
        outages.node.cpus = known_or(db_integer(row, CPUS), outages.node.cpus);
        outages.node.gpus = larger(db_integer(row, GPUS), outages.node.gpus);
        before->time = larger(before->time, stretch.until);
        inventory_walk(&outages.inventory, outages.cluster, &outages.node, stretch, add_piece, &outages);
    }
    map_release(&counted);
    inventory_release(&outages.inventory);
}

const struct relation_kind outages_relation = {
    "outages", "event, cluster, host, state, reason, is_open, seconds, cpu_seconds, gpu_seconds", .has_totals = true,
    .widen = widen, .load = load};
