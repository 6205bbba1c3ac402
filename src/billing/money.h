/* Exact decimal numbers, held as whole multiples of a power of ten. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/symbol.h"
#include "base/time/calendar.h"

/* How many decimals each kind of number has. */
enum {
    CENT_DECIMALS = 2,
    QUANTITY_DECIMALS = 6,
    SHARE_DECIMALS = 9,
    PRICE_DECIMALS = 12
};

#define WHOLE_SHARE INT64_C(1000000000)

enum decimal_outcome {
    DECIMAL_EXACT,
    DECIMAL_ROUNDED,
    DECIMAL_TOO_LARGE
};

/* Reads a number that is spelled as in -1234.5. */
enum decimal_outcome fixed_point_parse(struct slice text, int decimals, int64_t *number);

/* Spells the number without trailing zeros, but with at least `fewest` decimals. Empty for UNKNOWN. */
struct label label_of_decimal(int64_t number, int decimals, int fewest);

static inline struct label label_of_cents(int64_t cents)
{
    return label_of_decimal(cents, CENT_DECIMALS, CENT_DECIMALS);
}

/* Stands for every result that is too large. It carries through add_amount, so that one check at the end finds it. */
#define TOO_LARGE (INT64_C(1) << 62)

/* Rounds half away from zero, or gives TOO_LARGE. The divisor is above zero. */
int64_t divide_rounding(wide_int dividend, wide_int divisor);

/* Adds a number unless it is UNKNOWN. A sum that starts as UNKNOWN stays so until a known number is added. */
void add_amount(int64_t *sum, int64_t more);

/* Fails for TOO_LARGE. */
bool check_amount(int64_t amount, struct error *error);

/* A part of a total, before and after rounding. */
struct allotment {
    wide_int exact; /* times the divisor */
    int64_t rounded;
};

/* Rounds each part. Until the parts add up to `total`, those nearest to a half are then rounded the other way. */
void allot(struct allotment *parts, size_t count, wide_int divisor, int64_t total);

/* The code for a cell such as "eur" or a euro sign, or 0 if it names no currency. */
symbol currency_named(struct slice text);

/* Whether the unit that stands beside a number, if any does, can mean that currency. */
bool currency_fits(symbol currency, struct slice unit);
