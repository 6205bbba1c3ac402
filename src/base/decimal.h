/* Numbers as programs print them: 97, 0.25, 1.7e9, NaN, +Inf. */
#pragma once

#include "base/slice.h"

/* False unless the whole text is one. */
static inline bool decimal_parse(struct slice text, double *number)
{
    int64_t whole, fraction = 0, unit = 1;
    struct slice rest = text;
    /* Most of the millions of samples in a file are short, and strtod is slow. */
    if (text.length <= 15 && take_number(&rest, &whole)) {
        size_t before = rest.length - 1;
        if (take_char(&rest, '.') && take_number(&rest, &fraction))
            for (size_t digits = before - rest.length; digits; digits--)
                unit *= 10;
        *number = (double)(whole * unit + fraction) / (double)unit;
        if (!rest.length)
            return true;
    }
    char copy[400], *end;
    if (!text.length || text.length >= sizeof copy)
        return false;
    *(char *)mempcpy(copy, text.data, text.length) = '\0';
    *number = strtod(copy, &end);
    return end == copy + text.length;
}
