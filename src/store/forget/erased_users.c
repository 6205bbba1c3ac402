#include "store/forget/erased_users.h"

#include "base/hash.h"
#include "base/text/text.h"
#include "store/dictionary.h"
#include "store/forget/erased_users.sql.h"

enum {
    LONGEST_LOGIN = 64
};

static int64_t fingerprint_of(struct slice user)
{
    return (int64_t)(hash_bytes(user.data, user.length, 0) >> 1);
}

struct user_set user_set_of(struct store *store, const char *list)
{
    struct user_set users = {store, {.key_size = sizeof(int64_t), .entry_size = sizeof(int64_t)}};
    for (struct slice rest = slice_of(list); rest.length;)
        map_put(&users.fingerprints, &(int64_t){fingerprint_of(slice_trim(take_until(&rest, ',')))});
    return users;
}

static bool set_has(const struct user_set *users, struct slice user)
{
    return users->fingerprints.count && map_find(&users->fingerprints, &(int64_t){fingerprint_of(user)});
}

static enum word_verdict test_word(const void *context, struct slice word)
{
    const struct user_set *users = context;
    char lower[LONGEST_LOGIN];
    bool is_one_name = true, has_joint = false;
    if (set_has(users, word))
        return WORD_WANTED;
    for (size_t i = 0; i < word.length; i++) {
        lower[i] = (char)(is_letter(word.data[i]) ? word.data[i] | 0x20 : word.data[i]);
        has_joint |= word.data[i] == '.' || word.data[i] == '-' || word.data[i] == '@';
        is_one_name &= !strchr(" |,;/=", word.data[i]);
    }
    /* People capitalize a login in their own sentences. */
    bool is_respelled = set_has(users, (struct slice){lower, word.length});
    if ((is_respelled || (has_joint && is_one_name)) && name_find(users->store, word))
        return WORD_OTHER;
    return is_respelled ? WORD_WANTED : WORD_UNKNOWN;
}

bool user_set_named_in(const struct user_set *users, struct slice text)
{
    return users->fingerprints.count &&
           text_find_word(text, (struct word_search){EDGES_AROUND_NAMES, LONGEST_LOGIN, test_word, users}).length;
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
    return set_has(erased_users(store), user);
}

bool names_erased_user(struct store *store, struct slice text)
{
    return user_set_named_in(erased_users(store), text);
}

struct slice without_erased_users(struct store *store, struct slice text)
{
    return names_erased_user(store, text) ? slice_of(ERASED_TEXT) : text;
}

void erase_users(struct store *store, const struct user_set *users)
{
    for (size_t i = 0; i < users->fingerprints.count; i++)
        db_run(&store->db, sql_erase, "i", *(const int64_t *)map_at(&users->fingerprints, i));
    erased_users_release(store);
}

bool readmit_user(struct store *store, struct slice user)
{
    erased_users_release(store);
    db_run(&store->db, sql_readmit, "i", fingerprint_of(user));
    return sqlite3_changes(store->db.handle);
}

void erased_users_release(struct store *store)
{
    if (store->erased_users)
        map_release(&store->erased_users->fingerprints);
    free(store->erased_users);
    store->erased_users = NULL;
}
