#include "base/symbol.h"

#include "base/stop.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/memory.h"

#include <pthread.h>

enum {
    MAX_SYMBOLS = 1 << 21,
    MAX_SYMBOL_BYTES = 256 << 20,
    RECENT_COUNT = 1 << 14
};

struct entry {
    struct slice text;
    _Atomic(void *) attachment;
    symbol same_hash; /* the previous symbol with this hash */
};

struct hash_entry {
    uint64_t key;
    symbol latest;
};

/* A fixed array, so that an entry never moves and is read without the lock. Untouched pages cost nothing. */
static struct entry entries[MAX_SYMBOLS];
static symbol count;
static struct map by_hash = {.key_size = sizeof(uint64_t), .entry_size = sizeof(struct hash_entry)};
static struct arena texts;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(symbol) recent[RECENT_COUNT];

static symbol find_or_add(struct slice text, uint64_t hash)
{
    struct hash_entry *chain = map_put(&by_hash, &hash);
    for (symbol name = chain->latest; name; name = entries[name].same_hash)
        if (slice_equal(entries[name].text, text))
            return name;
    if (count + 1 == MAX_SYMBOLS || texts.size > MAX_SYMBOL_BYTES)
        return 0;
    count++;
    entries[count].text = (struct slice){arena_text(&texts, text), text.length};
    entries[count].same_hash = chain->latest;
    return chain->latest = count;
}

symbol symbol_of(struct slice text)
{
    if (!text.length)
        return 0;
    uint64_t hash = hash_bytes(text.data, text.length, 0);
    _Atomic(symbol) *cached = &recent[hash % RECENT_COUNT];
    symbol name = atomic_load_explicit(cached, memory_order_acquire);
    if (name && slice_equal(entries[name].text, text))
        return name;
    pthread_mutex_lock(&lock);
    name = find_or_add(text, hash);
    pthread_mutex_unlock(&lock);
    if (!name)
        fatal("more than %d different names of users, accounts, nodes and TRES", MAX_SYMBOLS);
    atomic_store_explicit(cached, name, memory_order_release);
    return name;
}

struct slice symbol_slice(symbol name)
{
    return name ? entries[name].text : slice_of("");
}

_Atomic(void *) *symbol_attachment(symbol name)
{
    return &entries[name].attachment;
}
