#include "import/cluster/events.h"

#include "import/cluster/events.sql.h"
#include "store/dictionary.h"

void event_save(struct store *store, const struct node_event *event, struct import_counts *counts)
{
    const char *cluster = symbol_text(event->cluster), *node = symbol_text(event->node);
    int64_t from_snapshot = event->from_snapshot;
    int64_t is_changed = db_run(&store->db, sql_is_changed, "ttiiii", cluster, node, event->since, from_snapshot,
                                event->until, event->size.cpus);
    name_id(store, event->cluster);
    db_run(&store->db, sql_save, "ttiiiissiii", cluster, node, event->since, from_snapshot, event->until, event->seen,
           symbol_slice(event->state), symbol_slice(event->reason), event->size.cpus, event->size.gpus,
           event->size.nodes);
    count_imported(counts, is_changed);
}
