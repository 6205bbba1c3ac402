#include "store/dictionary.h"

#include "base/stop.h"

#include "store/dictionary.sql.h"

enum {
    NAMES_READ_SINGLY = 32,
    NAMES_READ_TOGETHER = 64
};

#define MAX_ID (INT64_C(1) << 28)

struct statuses_entry {
    status_bits key;
    uint32_t id;
};

struct dictionary {
    ARRAY(uint64_t) id_of_symbol, symbol_of_id, statuses_of_id;
    struct map id_of_statuses;
    size_t names_read;
    bool has_statuses;
};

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
    struct dictionary *dictionary = dictionary_of(store);
    uint64_t *id = ARRAY_AT(dictionary->id_of_symbol, (size_t)name);
    if (name && !*id && !(*id = name_find(store, symbol_slice(name)))) {
        db_run(&store->db, sql_add_name, "s", symbol_slice(name));
        *id = (uint64_t)sqlite3_last_insert_rowid(store->db.handle);
    }
    return (uint32_t)*id;
}

static uint64_t *symbol_of_id(struct store *store, int64_t id)
{
    struct dictionary *dictionary = dictionary_of(store);
    size_t index = checked(store, id);
    return ARRAY_AT(dictionary->symbol_of_id, index);
}

symbol name_of_id(struct store *store, int64_t id)
{
    if (id <= 0)
        return 0;
    uint64_t *name = symbol_of_id(store, id);
    if (*name)
        return (symbol)*name;
    /* A caller that has looked up many names will probably want more, so they are then read in blocks. */
    int64_t block = ++store->dictionary->names_read < NAMES_READ_SINGLY ? 1 : NAMES_READ_TOGETHER,
            first = id - id % block;
    for (sqlite3_stmt *row = db_query(&store->db, sql_names, "ii", first, first + block); db_next(&store->db, row);)
        *symbol_of_id(store, db_integer(row, 0)) = symbol_of(db_bytes(row, 1));
    return (symbol)*symbol_of_id(store, id);
}

static uint32_t remember_statuses(struct store *store, int64_t id, status_bits bits)
{
    size_t index = checked(store, id);
    *ARRAY_AT(store->dictionary->statuses_of_id, index) = bits;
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
    const struct dictionary *dictionary = with_statuses(store);
    return id > 0 && (size_t)id < dictionary->statuses_of_id.count ? dictionary->statuses_of_id.items[id] : 0;
}

void dictionary_release(struct store *store)
{
    struct dictionary *dictionary = store->dictionary;
    if (!dictionary)
        return;
    free(dictionary->id_of_symbol.items);
    free(dictionary->symbol_of_id.items);
    free(dictionary->statuses_of_id.items);
    map_release(&dictionary->id_of_statuses);
    free(dictionary);
    store->dictionary = NULL;
}
