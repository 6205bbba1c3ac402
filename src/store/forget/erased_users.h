/* The users whom `forget --user` has erased. Only a hash of each login is stored, and imports keep the login out. */
#pragma once

#include "store/store.h"

/* What stands in place of text that named an erased user. */
#define ERASED_TEXT "(erased)"

/* Logins to look for. Release it with map_release(&users.fingerprints). */
struct user_set {
    struct store *store;
    struct map fingerprints;
};

/* The users of a list with commas between, which may be NULL. */
struct user_set user_set_of(struct store *store, const char *list);

/* Whether a login of the set stands in the text as a word. A longer name that the database knows is another's. */
bool user_set_named_in(const struct user_set *users, struct slice text);

bool user_is_erased(struct store *store, struct slice user);
bool names_erased_user(struct store *store, struct slice text);

/* The text, or ERASED_TEXT if it names an erased user. Free text from any input passes through here. */
struct slice without_erased_users(struct store *store, struct slice text);

void erase_users(struct store *store, const struct user_set *users);

/* Lets later imports bring in the user's runs again. False if that user was not erased. */
bool readmit_user(struct store *store, struct slice user);

void erased_users_release(struct store *store);
