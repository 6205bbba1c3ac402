#include "cli/upgrade.h"

#include "billing/ledger/rule_corrections.h"
#include "billing/terms/budgets.h"
#include "export/snapshot.h"
#include "import/recorded_time.h"

bool upgrade_database(struct store *store, int64_t old_format, struct error *error)
{
    static const struct sheet_kind *const kinds[] = {&card_kind, &center_map_kind, &budgets_kind};
    for (size_t i = 0; old_format == 1 && i < COUNT_OF(kinds); i++)
        if (!editions_upgrade(store, kinds[i], error))
            return false;
    if (old_format == 1)
        recorded_time_upgrade(store);
    rebuild_with_corrections(store);
    if (store->is_snapshot)
        snapshot_make_tables(store);
    return true;
}
