/* The SQL functions that reports and their relations use. */
#pragma once

#include "report/relations/relation.h"
#include "usage/hosts.h"

struct functions {
    struct store *store;
    const struct scope *scope;
    const struct relations *relations;
    int64_t horizon;                              /* 0 until it is needed */
    struct map lists, applications, shared_nodes; /* what has been worked out so far */
    bool has_rules, has_shared_nodes;
    ARRAY(struct application_rule) rules;
    struct buffer scratch;
    struct error bad_rule;
};

/* The scope need not be ready before SQL runs. */
void functions_attach(struct functions *functions, struct store *store, const struct scope *scope,
                      const struct relations *relations);

/* Fails if an application rule is wrong, or if PCRE2 gave up on one. */
bool functions_check(const struct functions *functions, struct error *error);

/* The statements that use them must have been finalized. */
void functions_release(struct functions *functions);

/* Adds a job's name without its numbers, and without the separators that those leave behind. */
void add_name_stem(struct buffer *stem, struct slice name);
