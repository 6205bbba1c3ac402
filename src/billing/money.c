#include "billing/money.h"

enum decimal_outcome fixed_point_parse(struct slice text, int decimals, int64_t *number)
{
    bool negative = take_char(&text, '-');
    struct slice whole = take_until(&text, '.');
    wide_int value = 0;
    for (size_t i = 0; i < whole.length + (size_t)decimals; i++) {
        size_t place = i - whole.length;
        value = value * 10 + (i < whole.length ? whole.data[i] : place < text.length ? text.data[place] : '0') - '0';
        if (value >= INT64_MAX)
            return DECIMAL_TOO_LARGE;
    }
    struct slice dropped = slice_after(text, text.length < (size_t)decimals ? text.length : (size_t)decimals);
    value += dropped.length && dropped.data[0] >= '5';
    *number = (int64_t)(negative ? -value : value);
    while (take_char(&dropped, '0'))
        continue;
    return dropped.length ? DECIMAL_ROUNDED : DECIMAL_EXACT;
}

struct label label_of_decimal(int64_t number, int decimals, int fewest)
{
    struct label label = {""};
    if (!known(number))
        return label;
    int64_t rest = imaxabs(number);
    for (; decimals > fewest && rest % 10 == 0; decimals--)
        rest /= 10;
    char digits[sizeof label.text], *end = digits + sizeof digits, *first = end;
    for (int place = 0; rest || place <= decimals; place++, rest /= 10) {
        if (place && place == decimals)
            *--first = '.';
        *--first = (char)('0' + rest % 10);
    }
    if (number < 0)
        *--first = '-';
    memcpy(label.text, first, (size_t)(end - first));
    return label;
}

int64_t divide_rounding(wide_int dividend, wide_int divisor)
{
    wide_int size = ((dividend < 0 ? -dividend : dividend) + divisor / 2) / divisor;
    return size >= TOO_LARGE ? TOO_LARGE : (int64_t)(dividend < 0 ? -size : size);
}

void add_amount(int64_t *sum, int64_t more)
{
    if (known(more))
        *sum =
            *sum == TOO_LARGE || more == TOO_LARGE ? TOO_LARGE : divide_rounding((wide_int)known_or(*sum, 0) + more, 1);
}

bool check_amount(int64_t amount, struct error *error)
{
    return amount != TOO_LARGE ||
           fail(error, "an amount is too large to be right; check the prices with 'slurm-analyze rates'");
}

struct remainder {
    wide_int size;
    size_t part;
};

static int by_size(const void *first, const void *second)
{
    const struct remainder *a = first, *b = second;
    return a->size != b->size ? (a->size < b->size ? 1 : -1) : compare_numbers((int64_t)a->part, (int64_t)b->part);
}

void allot(struct allotment *parts, size_t count, wide_int divisor, int64_t total)
{
    wide_int missing = total;
    for (size_t i = 0; i < count; i++) {
        parts[i].rounded = divide_rounding(parts[i].exact, divisor);
        missing -= parts[i].rounded;
    }
    if (!missing || !count)
        return;
    int64_t step = missing > 0 ? 1 : -1, each = (int64_t)(missing / count), extra = imaxabs((int64_t)(missing % count));
    struct remainder *order = allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct remainder){step * (parts[i].exact - parts[i].rounded * divisor), i};
    qsort(order, count, sizeof *order, by_size);
    for (size_t i = 0; i < count; i++)
        parts[order[i].part].rounded += each + ((int64_t)i < extra ? step : 0);
    free(order);
}

/* A sign without a code means the first of its currencies. */
static const struct {
    const char *sign, *currencies;
} signs[] = {{"\u20ac", "EUR"}, {"\u00a3", "GBP"}, {"$", "USD AUD CAD HKD MXN NZD SGD TWD"}, {"\u00a5", "JPY CNY"}};

symbol currency_named(struct slice text)
{
    char code[3];
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (slice_is(text, signs[i].sign))
            return symbol_of((struct slice){signs[i].currencies, sizeof code});
    if (text.length < 2 || text.length > sizeof code)
        return 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!is_letter(text.data[i]))
            return 0;
        code[i] = (char)(text.data[i] & ~0x20);
    }
    return symbol_of((struct slice){code, text.length});
}

bool currency_fits(symbol currency, struct slice unit)
{
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (slice_is(unit, signs[i].sign))
            return strstr(signs[i].currencies, symbol_text(currency));
    return !unit.length || slice_is(unit, symbol_text(currency));
}
