/*
 * The SQL functions that decide which names go into a snapshot:
 *   keep_name(ID), keep_nodes(LAYOUT, PACKED)  note the names that a copied row uses, and return their last argument
 *   is_kept(ID, NAME)                          whether a copied row uses the name
 *   is_anonymous()                             whether --anonymize was given
 *   is_personal(TEXT)                          whether the text has a personal name as a word, in any letter case
 */
#pragma once

#include "base/memory.h"
#include "store/store.h"

struct redaction {
    struct store *source;
    bool is_anonymous;
    struct map kept;     /* ids of names */
    struct map nodes;    /* symbols */
    struct map personal; /* hashes of names in lower case */
    size_t longest_personal;
    struct arena scratch;
};

/* The redaction must stay where it is until the database is closed. */
void redaction_init(struct redaction *redaction, struct store *source, struct db *db, bool anonymous);
void redaction_add_personal(struct redaction *redaction, struct slice name);
void redaction_release(struct redaction *redaction);
