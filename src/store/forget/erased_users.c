#include "store/forget/erased_users.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "base/text/text.h"
#include "store/dictionary.h"
#include "store/forget/erased_users.sql.h"

enum {
    LONGEST_LOGIN = 64,
    LONGEST_SHORT_LOGIN = 3
};
/* A login with capitals has a second fingerprint, of its lower case. That one finds it in text, and keeps no run out.
 */
enum spelling {
    AS_IT_IS,
    IN_LOWER_CASE
};

static int64_t fingerprint_of(struct slice user, enum spelling spelling)
{
    return (int64_t)(hash_bytes(user.data, user.length, spelling) >> 1);
}

static struct slice in_lower_case(struct slice word, char lower[LONGEST_LOGIN])
{
    size_t length = 0;
    for (; length < word.length && length < LONGEST_LOGIN; length++)
        lower[length] = (char)(is_letter(word.data[length]) ? word.data[length] | 0x20 : word.data[length]);
    return (struct slice){lower, length};
}

struct user_set user_set_of(struct store *store, const char *list)
{
    struct user_set users = {store, {.key_size = sizeof(int64_t), .entry_size = sizeof(int64_t)}};
    for (struct slice rest = slice_of(list); rest.length;) {
        struct slice user = slice_trim(take_until(&rest, ',')), lower = in_lower_case(user, (char[LONGEST_LOGIN]){0});
        map_put(&users.fingerprints, &(int64_t){fingerprint_of(user, AS_IT_IS)});
        if (!slice_equal(user, lower))
            map_put(&users.fingerprints, &(int64_t){fingerprint_of(lower, IN_LOWER_CASE)});
    }
    return users;
}

static bool set_has(const struct user_set *users, struct slice user, enum spelling spelling)
{
    return users->fingerprints.count && map_find(&users->fingerprints, &(int64_t){fingerprint_of(user, spelling)});
}

struct name_search {
    const struct user_set *users;
    struct slice text;
    enum text_kind kind;
};

/* Whether a dot or a hyphen ties the word to a neighbour, as in loss.max and li-ion. */
static bool is_tied(struct slice text, struct slice word)
{
    return (word.data > text.data && strchr(".-", word.data[-1])) ||
           (slice_end(word) + 1 < slice_end(text) && strchr(".-", *slice_end(word)));
}

static enum word_verdict test_word(const void *context, struct slice word)
{
    const struct name_search *search = context;
    const struct user_set *users = search->users;
    bool is_one_name = true, has_joint = false;
    if (search->kind != IN_PROSE && word.length <= LONGEST_SHORT_LOGIN)
        return search->kind == IN_DATA && set_has(users, word, AS_IT_IS) && !is_tied(search->text, word) ? WORD_WANTED
                                                                                                         : WORD_UNKNOWN;
    if (set_has(users, word, AS_IT_IS))
        return WORD_WANTED;
    for (size_t i = 0; i < word.length; i++) {
        has_joint |= word.data[i] == '.' || word.data[i] == '-' || word.data[i] == '@';
        is_one_name &= !strchr(" |,;/=", word.data[i]);
    }
    /* People capitalize a login in their own sentences. */
    struct slice lower = in_lower_case(word, (char[LONGEST_LOGIN]){0});
    bool is_respelled = set_has(users, lower, AS_IT_IS) || set_has(users, lower, IN_LOWER_CASE);
    if ((is_respelled || (has_joint && is_one_name)) && name_find(users->store, word))
        return WORD_OTHER;
    return is_respelled ? WORD_WANTED : WORD_UNKNOWN;
}

struct slice user_set_find(const struct user_set *users, struct slice text, enum text_kind kind)
{
    if (kind == IN_LOGIN || !users->fingerprints.count)
        return set_has(users, text, AS_IT_IS) ? text : slice_of("");
    return text_find_word(text, (struct word_search){EDGES_AROUND_NAMES, LONGEST_LOGIN, test_word,
                                                     &(struct name_search){users, text, kind}});
}

static const struct user_set *erased_users(struct store *store)
{
    if (!store->erased_users) {
        store->erased_users = allocate(1, sizeof *store->erased_users);
        *store->erased_users = user_set_of(store, NULL);
        for (sqlite3_stmt *row = db_query(&store->db, sql_fingerprints, ""); db_next(&store->db, row);)
            map_put(&store->erased_users->fingerprints, &(int64_t){db_integer(row, 0)});
    }
    return store->erased_users;
}

bool user_is_erased(struct store *store, struct slice user)
{
    return set_has(erased_users(store), user, AS_IT_IS);
}

bool names_erased_user(struct store *store, struct slice text, enum text_kind kind)
{
    return user_set_find(erased_users(store), text, kind).length;
}

struct slice without_erased_users(struct store *store, struct slice text, struct arena *arena)
{
    struct buffer kept = {0};
    for (struct slice name; (name = user_set_find(erased_users(store), text, IN_PROSE)).length;) {
        buffer_format(&kept, "%.*s" ERASED_TEXT, SLICE(slice_between(text.data, name.data)));
        text = slice_between(slice_end(name), slice_end(text));
    }
    if (!kept.length)
        return text;
    buffer_add(&kept, text);
    return slice_of(buffer_finish(&kept, arena));
}

/* Runs the statement for each fingerprint of the users, and returns whether it changed a row. */
static bool change_erased_users(struct store *store, const char *sql, const char *list)
{
    struct user_set users = user_set_of(store, list);
    int before = sqlite3_total_changes(store->db.handle);
    for (size_t i = 0; i < users.fingerprints.count; i++)
        db_run(&store->db, sql, "i", *(const int64_t *)map_at(&users.fingerprints, i));
    map_release(&users.fingerprints);
    erased_users_release(store);
    return sqlite3_total_changes(store->db.handle) != before;
}

void erase_users(struct store *store, const char *list)
{
    change_erased_users(store, sql_erase, list);
}

bool readmit_user(struct store *store, const char *user)
{
    change_erased_users(store, sql_note_readmission, user);
    return change_erased_users(store, sql_readmit, user);
}

void erased_users_release(struct store *store)
{
    if (store->erased_users)
        map_release(&store->erased_users->fingerprints);
    free(store->erased_users);
    store->erased_users = NULL;
}
