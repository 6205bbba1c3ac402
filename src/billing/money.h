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

/* Drops the zeros at its end, down to `fewest` decimals. Empty for UNKNOWN. */
struct label label_of_decimal(int64_t number, int decimals, int fewest);

static inline struct label label_of_cents(int64_t cents)
{
    return label_of_decimal(cents, CENT_DECIMALS, CENT_DECIMALS);
}

/* Rounds half away from zero. The divisor is above zero. Exits if the result is beyond any invoice. */
int64_t divide_rounding(wide_int dividend, wide_int divisor);

/* A part of a total, before and after rounding. */
struct allotment {
    wide_int exact; /* times the divisor */
    int64_t rounded;
};

/* Rounds each part, and then moves those that were nearest to going the other way, until they add up to `total`. */
void allot(struct allotment *parts, size_t count, wide_int divisor, int64_t total);

/* The code for a cell such as "eur" or a euro sign, or 0 if it names no currency. */
symbol currency_named(struct slice text);

/* Whether the unit that stands beside a number, if any does, can mean that currency. */
bool currency_fits(symbol currency, struct slice unit);
