/* The ids that stand for names, and for combinations of statuses, in the database. 0 stands for none. */
#pragma once

#include "slurm/figures.h"
#include "store/store.h"

/* Adds the name if it is new. */
uint32_t name_id(struct store *store, symbol name);

/* 0 if the database has no such name. */
uint32_t name_find(struct store *store, struct slice name);

/* An id of 0 or UNKNOWN gives no name. */
symbol name_of_id(struct store *store, int64_t id);

uint32_t statuses_id(struct store *store, status_bits bits);
status_bits statuses_of_id(struct store *store, int64_t id);

/* Gives each stored combination of statuses the words that the present rules have for it. */
void statuses_reword(struct store *store);

/* An id as it is stored: NULL for none. */
static inline int64_t id_or_null(uint32_t id)
{
    return id ? (int64_t)id : UNKNOWN;
}

void dictionary_release(struct store *store);
