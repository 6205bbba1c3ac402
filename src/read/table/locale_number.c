#include "read/table/locale_number.h"

enum {
    MAX_DIGITS = 60
};

struct digits {
    char of[MAX_DIGITS];
    int count;
    struct {
        char sign;  /* '.', ',', or ' ' for any that can only separate thousands */
        int before; /* how many digits precede it */
    } marks[MAX_DIGITS];
    int mark_count;
};

/* Also the no-break spaces of French and the apostrophes of Swiss numbers. */
static bool take_gap(struct slice *text)
{
    return take_char(text, ' ') || take_char(text, '\'') || take_word(text, "\u00a0") || take_word(text, "\u202f") ||
           take_word(text, "\u2019");
}

static bool take_digits(struct slice *text, struct digits *digits)
{
    while (digits->count < MAX_DIGITS) {
        struct slice rest = *text;
        char sign = (char)(take_char(&rest, '.') ? '.' : take_char(&rest, ',') ? ',' : take_gap(&rest) ? ' ' : '\0');
        if (!rest.length || !is_digit(rest.data[0]))
            return digits->count;
        if (sign) {
            digits->marks[digits->mark_count].sign = sign;
            digits->marks[digits->mark_count++].before = digits->count;
        }
        digits->of[digits->count++] = rest.data[0];
        *text = slice_after(rest, 1);
    }
    return false;
}

/* Whether the first `count` marks are alike and cut the first `length` digits into thousands. */
static bool marks_thousands(const struct digits *digits, int count, int length)
{
    for (int i = 0; i < count; i++)
        if (digits->marks[i].sign != digits->marks[0].sign || digits->marks[i].before != length - 3 * (count - i))
            return false;
    return !count || (digits->marks[0].before >= 1 && digits->marks[0].before <= 3 && digits->of[0] != '0');
}

/* How many digits stand before the decimal mark, or -1 if the marks make no sense. */
static int count_whole_digits(const struct digits *digits, struct locale_number *number)
{
    int count = digits->mark_count;
    if (!count)
        return digits->count;
    char last = digits->marks[count - 1].sign;
    int whole = digits->marks[count - 1].before;
    if (marks_thousands(digits, count, digits->count)) {
        if (count == 1 && last != ' ') {
            number->open_mark = last;
            return whole;
        }
        number->is_grouped = last != ' ';
        number->decimal_mark = (char)(last == '.' ? ',' : last == ',' ? '.' : '\0');
        return digits->count;
    }
    if (last == ' ' || !marks_thousands(digits, count - 1, whole) || (count > 1 && digits->marks[0].sign == last))
        return -1;
    number->decimal_mark = last;
    number->is_grouped = count > 1 && digits->marks[0].sign != ' ';
    return whole;
}

static int take_exponent(struct slice *text)
{
    struct slice rest = *text;
    int64_t exponent;
    if (!take_word(&rest, "e"))
        return 0;
    bool negative = !take_char(&rest, '+') && take_char(&rest, '-');
    if (!take_number(&rest, &exponent) || exponent > MAX_DIGITS)
        return 0;
    *text = rest;
    return (int)(negative ? -exponent : exponent);
}

static struct slice spell(const struct digits *digits, int whole, bool negative, struct arena *arena)
{
    char text[3 * MAX_DIGITS], *out = text;
    if (negative)
        *out++ = '-';
    for (int i = whole > 0 ? 0 : whole - 1; i < digits->count || i < whole; i++) {
        if (i == whole)
            *out++ = '.';
        *out++ = (char)(i >= 0 && i < digits->count ? digits->of[i] : '0');
    }
    return slice_of(arena_text(arena, slice_between(text, out)));
}

static bool take_minus(struct slice *text)
{
    return take_char(text, '-') || take_word(text, "\u2212");
}

static struct slice take_unit(struct slice *text)
{
    while (take_gap(text))
        continue;
    struct slice unit = {text->data, 0};
    for (struct slice gap = *text; text->length && !strchr("0123456789.,+-", text->data[0]) && !take_gap(&gap);
         unit.length++)
        gap = *text = slice_after(*text, 1);
    while (take_gap(text))
        continue;
    return unit;
}

bool locale_number_parse(struct slice text, struct locale_number *number, struct arena *arena)
{
    struct digits digits = {0};
    bool negative = !take_char(&text, '+') && take_minus(&text);
    *number = (struct locale_number){.unit = take_unit(&text)};
    negative = negative || take_minus(&text);
    int whole = take_digits(&text, &digits) ? count_whole_digits(&digits, number) : -1;
    if (whole < 0)
        return false;
    size_t before = text.length;
    whole += take_exponent(&text);
    if (text.length < before)
        number->open_mark = '\0';
    if (!number->unit.length)
        number->unit = take_unit(&text);
    number->text = spell(&digits, whole, negative, arena);
    return !text.length;
}

void locale_number_close_mark(struct locale_number *number, struct arena *arena)
{
    struct slice decimals = number->text, whole = take_until(&decimals, '.');
    number->text = slice_of(arena_format(arena, "%.*s%.*s", SLICE(whole), SLICE(decimals)));
}

void number_style_learn(struct number_style *style, const struct locale_number *number)
{
    style->has_points |= number->decimal_mark == '.';
    style->has_commas |= number->decimal_mark == ',';
    style->has_groups |= number->is_grouped;
}

bool locale_number_settle(struct locale_number *number, struct number_style style, char delimiter, struct arena *arena)
{
    if (!style.has_points && !style.has_commas)
        style = (struct number_style){.has_points = delimiter == ',', .has_commas = delimiter == ';'};
    if (!number->open_mark || style.has_points == style.has_commas)
        return !number->open_mark;
    bool is_decimal_mark = number->open_mark == (style.has_points ? '.' : ',');
    if (!is_decimal_mark && style.has_groups)
        locale_number_close_mark(number, arena);
    return is_decimal_mark || style.has_groups;
}
