#include "cli/upgrade.h"

#include "export/snapshot.h"
#include "store/derived/rebuild.h"

bool upgrade_database(struct store *store, int64_t old_format, struct error *error)
{
    (void)old_format;
    (void)error;
    rebuild(store);
    if (store->is_snapshot)
        snapshot_make_tables(store);
    return true;
}
