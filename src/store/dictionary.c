#include "store/dictionary.h"

#include "base/stop.h"

#include "store/dictionary.sql.h"

enum {
    NAMES_READ_SINGLY = 32,
    NAMES_READ_TOGETHER = 64
};

#define MAX_ID (INT64_C(1) << 28)

/* An array that grows to any index, with zeros. */
struct lookup {
    ARRAY(uint64_t) of;
};

struct statuses_entry {
    status_bits key;
    uint32_t id;
};

struct dictionary {
    struct lookup id_of_symbol, symbol_of_id, statuses_of_id;
    struct map id_of_statuses;
    size_t names_read;
    bool has_statuses;
};

static uint64_t *lookup_at(struct lookup *lookup, size_t index)
{
    if (index >= lookup->of.count) {
        size_t extra = index + 1 - lookup->of.count;
        ARRAY_RESERVE(lookup->of, extra);
        memset(lookup->of.items + lookup->of.count, 0, extra * sizeof *lookup->of.items);
        lookup->of.count = index + 1;
    }
    return &lookup->of.items[index];
}

static struct dictionary *dictionary_of(struct store *store)
{
    if (!store->dictionary) {
        store->dictionary = allocate(1, sizeof *store->dictionary);
        store->dictionary->id_of_statuses = MAP_OF(struct statuses_entry);
    }
    return store->dictionary;
}

static size_t checked(struct store *store, int64_t id)
{
    if (id < 0 || id > MAX_ID)
        fatal("%s is damaged; restore a backup", store->db.path);
    return (size_t)id;
}

uint32_t name_find(struct store *store, struct slice name)
{
    return (uint32_t)known_or(db_run(&store->db, sql_find_name, "s", name), 0);
}

uint32_t name_id(struct store *store, symbol name)
{
    uint64_t *id = lookup_at(&dictionary_of(store)->id_of_symbol, name);
    if (name && !*id && !(*id = name_find(store, symbol_slice(name)))) {
        db_run(&store->db, sql_add_name, "s", symbol_slice(name));
        *id = (uint64_t)sqlite3_last_insert_rowid(store->db.handle);
    }
    return (uint32_t)*id;
}

symbol name_of_id(struct store *store, int64_t id)
{
    if (id <= 0)
        return 0;
    uint64_t *name = lookup_at(&dictionary_of(store)->symbol_of_id, checked(store, id));
    if (*name)
        return (symbol)*name;
    /* A caller that has looked up many names will probably want more, so they are then read in blocks. */
    int64_t block = ++store->dictionary->names_read < NAMES_READ_SINGLY ? 1 : NAMES_READ_TOGETHER,
            first = id - id % block;
    for (sqlite3_stmt *row = db_query(&store->db, sql_names, "ii", first, first + block); db_next(&store->db, row);)
        *lookup_at(&store->dictionary->symbol_of_id, (size_t)db_integer(row, 0)) = symbol_of(db_bytes(row, 1));
    return (symbol)*lookup_at(&store->dictionary->symbol_of_id, (size_t)id);
}

static uint32_t remember_statuses(struct store *store, int64_t id, status_bits bits)
{
    *lookup_at(&store->dictionary->statuses_of_id, checked(store, id)) = bits;
    return ((struct statuses_entry *)map_put(&store->dictionary->id_of_statuses, &bits))->id = (uint32_t)id;
}

static struct dictionary *with_statuses(struct store *store)
{
    struct dictionary *dictionary = dictionary_of(store);
    if (!dictionary->has_statuses)
        for (sqlite3_stmt *row = db_query(&store->db, sql_run_statuses, ""); db_next(&store->db, row);)
            remember_statuses(store, db_integer(row, 0), (status_bits)db_integer(row, 1));
    dictionary->has_statuses = true;
    return dictionary;
}

/* Stores the words for the bits, under a new id if `id` is UNKNOWN. */
static void write_statuses(struct store *store, int64_t id, status_bits bits)
{
    sqlite3_stmt *insert = db_query(&store->db, sql_add_statuses, "ii", id, (int64_t)bits);
    int position = 3;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        enum verdict verdict = verdict_of(bits, metric);
        sqlite3_bind_text(insert, position++, verdict_status(verdict), -1, SQLITE_STATIC);
        sqlite3_bind_text(insert, position++, verdicts[verdict].reason, -1, SQLITE_STATIC);
    }
    sqlite3_bind_int(insert, position, (bits & STATUS_BITS_OF_TRAIT(TRAIT_RUNAWAY)) != 0);
    db_next(&store->db, insert);
}

void statuses_reword(struct store *store)
{
    const struct map *entries = &with_statuses(store)->id_of_statuses;
    for (size_t i = 0; i < entries->count; i++) {
        const struct statuses_entry *entry = map_at(entries, i);
        write_statuses(store, entry->id, entry->key);
    }
}

uint32_t statuses_id(struct store *store, status_bits bits)
{
    const struct statuses_entry *entry = map_find(&with_statuses(store)->id_of_statuses, &bits);
    if (entry)
        return entry->id;
    write_statuses(store, UNKNOWN, bits);
    return remember_statuses(store, sqlite3_last_insert_rowid(store->db.handle), bits);
}

status_bits statuses_of_id(struct store *store, int64_t id)
{
    return id > 0 ? *lookup_at(&with_statuses(store)->statuses_of_id, checked(store, id)) : 0;
}

void dictionary_release(struct store *store)
{
    struct dictionary *dictionary = store->dictionary;
    if (!dictionary)
        return;
    free(dictionary->id_of_symbol.of.items);
    free(dictionary->symbol_of_id.of.items);
    free(dictionary->statuses_of_id.of.items);
    map_release(&dictionary->id_of_statuses);
    free(dictionary);
    store->dictionary = NULL;
}
