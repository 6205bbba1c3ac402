#include "export/redaction.h"

#include "base/hash.h"
#include "base/text/text.h"
#include "store/packing.h"

enum {
    SHORTEST_WORD = 3 /* a shorter name occurs inside other names by chance */
};

struct set_entry {
    uint64_t key;
};

static uint64_t hash_in_lower_case(struct slice name)
{
    uint64_t hash = 0;
    for (const char *c = name.data; c < slice_end(name); c++)
        hash = hash_mix(hash, (unsigned char)(is_letter(*c) ? *c | 0x20 : *c));
    return hash;
}

void redaction_add_personal(struct redaction *redaction, struct slice name)
{
    if (name.length < SHORTEST_WORD)
        return;
    map_put(&redaction->personal, &(uint64_t){hash_in_lower_case(name)});
    if (name.length > redaction->longest_personal)
        redaction->longest_personal = name.length;
}

static enum word_verdict test_word(const void *personal, struct slice word)
{
    return map_find(personal, &(uint64_t){hash_in_lower_case(word)}) ? WORD_WANTED : WORD_UNKNOWN;
}

static struct slice text_argument(sqlite3_value *argument)
{
    return slice_of((const char *)sqlite3_value_text(argument));
}

static void is_personal(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    const struct redaction *redaction = sqlite3_user_data(context);
    struct word_search search = {EDGES_WITHIN_NAMES, redaction->longest_personal, test_word, &redaction->personal};
    sqlite3_result_int(context, redaction->is_anonymous && text_find_word(text_argument(arguments[0]), search).length);
}

static void is_anonymous(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    sqlite3_result_int(context, ((const struct redaction *)sqlite3_user_data(context))->is_anonymous);
}

static void keep_name(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    map_put(&((struct redaction *)sqlite3_user_data(context))->kept, &(int64_t){sqlite3_value_int64(arguments[0])});
    sqlite3_result_value(context, arguments[0]);
}

static void keep_nodes(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct redaction *redaction = sqlite3_user_data(context);
    if (sqlite3_value_type(arguments[0]) != SQLITE_NULL) {
        struct readings readings = packing_unpack(redaction->source, sqlite3_value_int64(arguments[0]),
                                                  text_argument(arguments[1]), &redaction->scratch);
        for (size_t slot = 0; slot < readings.layout->slot_count; slot++)
            if (readings.layout->slot_contents[slot] == HOLDS_NODE)
                map_put(&redaction->nodes, &readings.values[slot]);
        arena_clear(&redaction->scratch);
    }
    sqlite3_result_value(context, arguments[1]);
}

static void is_kept(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    const struct redaction *redaction = sqlite3_user_data(context);
    int64_t id = sqlite3_value_int64(arguments[0]), name = symbol_of(text_argument(arguments[1]));
    sqlite3_result_int(context, map_find(&redaction->kept, &id) || map_find(&redaction->nodes, &name));
}

void redaction_init(struct redaction *redaction, struct store *source, struct db *db, bool anonymous)
{
    static const struct {
        const char *name;
        int arguments;
        void (*run)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {{"keep_name", 1, keep_name},
                     {"keep_nodes", 2, keep_nodes},
                     {"is_kept", 2, is_kept},
                     {"is_anonymous", 0, is_anonymous},
                     {"is_personal", 1, is_personal}};
    *redaction = (struct redaction){source, anonymous, MAP_OF(struct set_entry), MAP_OF(struct set_entry),
                                    .personal = MAP_OF(struct set_entry)};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        sqlite3_create_function(db->handle, functions[i].name, functions[i].arguments, SQLITE_UTF8, redaction,
                                functions[i].run, NULL, NULL);
}

void redaction_release(struct redaction *redaction)
{
    arena_release(&redaction->scratch);
    map_release(&redaction->kept);
    map_release(&redaction->nodes);
    map_release(&redaction->personal);
}
