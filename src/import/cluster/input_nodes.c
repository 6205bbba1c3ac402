#include "base/hash.h"
#include "base/time/calendar.h"
#include "import/cluster/events.h"
#include "import/cluster/input_nodes.sql.h"
#include "import/import.h"
#include "store/dictionary.h"
#include "telemetry/telemetry.h"

static bool recognises(struct slice head, const struct read_options *options)
{
    (void)options;
    return looks_like_nodes(head);
}

/* It does not depend on the order of the nodes. */
static int64_t fingerprint(const struct node_snapshot *snapshot)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < snapshot->nodes.count; i++) {
        const struct listed_node *node = &snapshot->nodes.items[i];
        const symbol texts[] = {node->name, node->partitions, node->size.gpu_mix};
        uint64_t hash = hash_mix((uint64_t)node->size.cpus, (uint64_t)node->size.gpus);
        for (size_t at = 0; at < COUNT_OF(texts); at++)
            hash = hash_bytes(symbol_text(texts[at]), symbol_slice(texts[at]).length, hash);
        sum += hash;
    }
    return (int64_t)(sum >> 1);
}

/* A node that is draining still works. */
static bool is_out_of_service(const char *state)
{
    bool has_jobs = strstr(state, "ALLOC") || strstr(state, "MIX") || strstr(state, "COMPLETING");
    return !has_jobs &&
           (strncmp(state, "DOWN", strlen("DOWN")) == 0 || strstr(state, "DRAIN") || strstr(state, "FAIL"));
}

static void save_node(struct import_file *file, const struct node_snapshot *snapshot, const struct listed_node *node,
                      int64_t config)
{
    struct store *store = file->store;
    struct slice name = symbol_slice(node->name), mix = symbol_slice(node->size.gpu_mix),
                 partitions = symbol_slice(node->partitions);
    int64_t differs = db_run(&store->db, sql_differs, "tisiiss", symbol_text(snapshot->cluster), snapshot->taken_at,
                             name, node->size.cpus, node->size.gpus, mix, partitions);
    count_imported(&file->counts, differs);
    telemetry_node_listed(store, name, node->size.gpus);
    db_run(&store->db, sql_add_node, "isiiss", config, name, node->size.cpus, node->size.gpus, mix, partitions);
    name_id(store, node->size.gpu_mix);
    while (partitions.length)
        name_id(store, symbol_of(take_until(&partitions, ',')));
    if (is_out_of_service(symbol_text(node->state)) && node->reason_time >= EARLIEST_TIME &&
        node->reason_time < snapshot->taken_at)
        event_save(store,
                   &(struct node_event){snapshot->cluster, node->name, node->state, node->reason, node->reason_time,
                                        UNKNOWN, snapshot->taken_at, true, node->size},
                   &NO_IMPORT_COUNTS);
}

static bool read_snapshot(struct import_file *file, struct error *error)
{
    struct node_snapshot snapshot;
    bool read = read_nodes(file->source, file->options, &snapshot, error) &&
                (snapshot.cluster || import_file_default_cluster(file, &snapshot.cluster, error));
    if (snapshot.taken_at < EARLIEST_TIME || snapshot.taken_at > LATEST_TIME)
        snapshot.taken_at = import_file_time(file);
    int64_t config = fingerprint(&snapshot);
    for (size_t i = 0; i < snapshot.nodes.count && read; i++)
        save_node(file, &snapshot, &snapshot.nodes.items[i], config);
    if (read) {
        name_id(file->store, snapshot.cluster);
        db_run(&file->store->db, sql_add_snapshot, "tii", symbol_text(snapshot.cluster), snapshot.taken_at, config);
    }
    free(snapshot.nodes.items);
    return read;
}

const struct input input_nodes = {"nodes", "nodes", 40, recognises, read_snapshot};
