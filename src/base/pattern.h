/* PCRE2 regular expressions. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

struct pattern;

/* NULL, with the cause, if the expression is wrong. */
struct pattern *pattern_compile(struct slice expression, struct error *error);

/* Whether it matches anywhere in the text. Exits if the search exceeds PCRE2's limits. */
bool pattern_matches(struct pattern *pattern, struct slice text);
void pattern_free(struct pattern *pattern);
