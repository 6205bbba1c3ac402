/* PCRE2 regular expressions. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

struct pattern;

/* NULL, with the cause, if the expression is wrong. */
struct pattern *pattern_compile(struct slice expression, struct error *error);

/* Whether it matches anywhere in the text. A search that exceeds PCRE2's limits is no match, and fails the check. */
bool pattern_matches(struct pattern *pattern, struct slice text);

/* Fails if any search so far was given up. Whoever owns a pattern calls this before using the results. */
bool pattern_check(const struct pattern *pattern, struct error *error);
void pattern_free(struct pattern *pattern);
