#include "export/redaction.h"

#include "base/hash.h"
#include "store/packing.h"

enum {
    SHORTEST_WORD = 3 /* anything shorter stands in other names by chance */
};

struct member {
    uint64_t key;
};

static uint64_t hash_letter(uint64_t hash, char c)
{
    return hash_mix(hash, (unsigned char)(is_letter(c) ? c | 0x20 : c));
}

void redaction_add_personal(struct redaction *redaction, struct slice name)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = hash_letter(hash, name.data[i]);
    map_put(&redaction->personal, &hash);
    if (name.length > redaction->longest_personal)
        redaction->longest_personal = name.length;
}

static bool is_edge_of_word(struct slice text, size_t at)
{
    if (at == 0 || at == text.length)
        return true;
    char before = text.data[at - 1], after = text.data[at];
    return !(is_letter(before) && is_letter(after)) && !(is_digit(before) && is_digit(after));
}

static bool has_personal_word_at(const struct redaction *redaction, struct slice text, size_t begin)
{
    uint64_t hash = 0;
    for (size_t end = begin + 1; end <= text.length && end - begin <= redaction->longest_personal; end++) {
        hash = hash_letter(hash, text.data[end - 1]);
        if (end - begin >= SHORTEST_WORD && is_edge_of_word(text, end) && map_find(&redaction->personal, &hash))
            return true;
    }
    return false;
}

static struct slice text_argument(sqlite3_value *argument)
{
    return slice_of((const char *)sqlite3_value_text(argument));
}

static void is_personal(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    const struct redaction *redaction = sqlite3_user_data(context);
    struct slice text = redaction->is_anonymous ? text_argument(arguments[0]) : slice_of("");
    bool found = false;
    for (size_t begin = 0; begin < text.length && !found; begin++)
        found = is_edge_of_word(text, begin) && has_personal_word_at(redaction, text, begin);
    sqlite3_result_int(context, found);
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
    *redaction = (struct redaction){source, anonymous, MAP_OF(struct member), MAP_OF(struct member),
                                    .personal = MAP_OF(struct member)};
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
