/* The users whom `forget --user` has erased. Only a hash of each login is stored, and imports keep the login out. */
#pragma once

#include "base/memory.h"
#include "store/store.h"

/* What stands in place of an erased user's login. */
#define ERASED_TEXT "(erased)"

/* Logins to look for. Release it with map_release(&users.fingerprints). */
struct user_set {
    struct store *store;
    struct map fingerprints;
};

/* The users of a list with commas between, which may be NULL. */
struct user_set user_set_of(struct store *store, const char *list);

/*
 * How readily a text is taken to name a user. A login of up to three letters is often an ordinary word too, such as
 * max or Li, and finding one in data costs somebody else that data.
 */
enum text_kind {
    IN_PROSE, /* any login, in any letter case */
    IN_DATA,  /* a short login only as it is spelled, and not as a part of max.py or li-ion */
    IN_KEY,   /* no short login */
    IN_LOGIN  /* the whole text is the login */
};

/* The first login of the set in the text, or an empty slice. A longer name that the database knows is another's. */
struct slice user_set_find(const struct user_set *users, struct slice text, enum text_kind kind);

bool user_is_erased(struct store *store, struct slice user);
bool names_erased_user(struct store *store, struct slice text, enum text_kind kind);
/* The prose with ERASED_TEXT for each erased login. Free text from any input passes through here. */
struct slice without_erased_users(struct store *store, struct slice text, struct arena *arena);

/* The list has commas between. */
void erase_users(struct store *store, const char *list);

/* Lets later imports bring in the user's runs again. False if that user was not erased. */
bool readmit_user(struct store *store, const char *user);

void erased_users_release(struct store *store);
