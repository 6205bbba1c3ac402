#include "store/derived/verify.h"

#include "base/hash.h"
#include "store/derived/sums.h"
#include "store/derived/verify.sql.h"
#include "store/dictionary.h"
#include "store/open.h"

/* The checksum is linear in the values, so it does not depend on how a period's sums are cut into entries. */
struct period_checksum {
    struct period_key {
        int64_t tier, period;
    } key;
    uint64_t checksum;
};

struct verification {
    struct store *store;
    struct map periods;
    uint64_t sign;
};

static void add_to_checksum(void *context, int64_t tier, int64_t period, const struct sum *sum)
{
    struct verification *verification = context;
    struct period_checksum *entry = map_put(&verification->periods, &(struct period_key){tier, period});
    uint64_t group =
        hash_bytes(sum->key.names, sizeof sum->key.names, statuses_of_id(verification->store, sum->key.statuses));
    for (size_t i = 0; i < VALUE_COUNT; i++)
        entry->checksum += verification->sign * (hash_mix(group, i) | 1) * (uint64_t)sum->values[i];
}

int64_t count_wrong_sums(const char *path)
{
    struct error error;
    struct store *store = store_open(path, (struct store_options){.access = STORE_READ}, &error);
    if (!store)
        fatal("%s", error.message);
    store_begin_reading(store);
    struct db *db = &store->db;
    struct verification verification = {store, MAP_OF(struct period_checksum), 1};
    sums_visit_all(store, add_to_checksum, &verification);
    db_script(db, sql_hide_tables);
    sums_recount(store);
    sums_flush(store);
    verification.sign = UINT64_MAX;
    sums_visit_all(store, add_to_checksum, &verification);
    int64_t wrong = db_run(db, sql_days_with_wrong_lists, "");
    for (size_t i = 0; i < verification.periods.count; i++)
        wrong += ((const struct period_checksum *)map_at(&verification.periods, i))->checksum != 0;
    map_release(&verification.periods);
    store_close(store);
    return wrong;
}
