#include "base/time/window.h"

#include "base/time/datetime.h"

/* In some zones an hour begins at half past in UTC. */
static int64_t hour_of_time(int64_t time)
{
    return (time + zone_offset(NULL, time) % HOUR) / HOUR;
}

static int64_t hour_start(int64_t hour)
{
    return hour * HOUR - zone_offset(NULL, hour * HOUR) % HOUR;
}

/* The hour that a change of the clocks repeats has its offset the second time. */
static struct label label_of_hour(int64_t hour)
{
    const size_t length = strlen("2026-11-03T14:00");
    struct label label = label_of_time(hour_start(hour)), before = label_of_time(hour_start(hour - 1));
    const char *offset = strncmp(label.text, before.text, length) == 0 ? label.text + length + strlen(":00") : "";
    memmove(label.text + length, offset, strlen(offset) + 1);
    return label;
}

/* Day 0 was a Thursday, and weeks begin on Monday. */
static int64_t week_of_time(int64_t time)
{
    return (day_of_time(time) + 3) / 7;
}

static int64_t week_start(int64_t week)
{
    return day_start(week * 7 - 3);
}

/* An ISO week belongs to the year of its Thursday. */
static struct label label_of_week(int64_t week)
{
    int64_t thursday = week * 7, year = date_of_day(thursday).year;
    return label_format("%d-W%02d", (int)year, (int)((thursday - month_first_day(year * 12)) / 7 + 1));
}

static int64_t quarter_of_time(int64_t time)
{
    return month_of_time(time) / 3;
}

static int64_t quarter_start(int64_t quarter)
{
    return month_start(quarter * 3);
}

static struct label label_of_quarter(int64_t quarter)
{
    return label_format("%d-Q%d", (int)(quarter / 4), (int)(quarter % 4 + 1));
}

static int64_t year_of_time(int64_t time)
{
    return month_of_time(time) / 12;
}

static int64_t year_start(int64_t year)
{
    return month_start(year * 12);
}

static struct label label_of_year(int64_t year)
{
    return label_format("%d", (int)year);
}

const struct time_unit time_units[] = {
    {"hour", "Hour", hour_of_time, hour_start, label_of_hour},
    {"day", "Day", day_of_time, day_start, label_of_day},
    {"week", "Week", week_of_time, week_start, label_of_week},
    {"month", "Month", month_of_time, month_start, label_of_month},
    {"quarter", "Quarter", quarter_of_time, quarter_start, label_of_quarter},
    {"year", "Year", year_of_time, year_start, label_of_year},
    {0},
};

/* The same day of an earlier month, or that month's last. */
static int64_t months_before(int64_t day, int64_t months)
{
    int64_t month = larger(month_of_day(day) - months, INT64_C(1970) * 12);
    return smaller(month_first_day(month) + date_of_day(day).day - 1, month_first_day(month + 1) - 1);
}

static bool parse_age(struct slice text, int64_t now, int64_t *time)
{
    int64_t count, today = day_of_time(now);
    if (!take_number(&text, &count) || count > 1000000)
        return false;
    if (slice_is(text, "h") || slice_is(text, "min"))
        *time = larger(0, now - count * (slice_is(text, "h") ? HOUR : MINUTE));
    else if (slice_is(text, "d") || slice_is(text, "w"))
        *time = day_start(larger(1, today - count * (slice_is(text, "w") ? 7 : 1)));
    else if (slice_is(text, "mo") || slice_is(text, "y"))
        *time = day_start(larger(1, months_before(today, count * (slice_is(text, "y") ? 12 : 1))));
    else
        return false;
    return true;
}

static bool is_usable_year(int64_t year)
{
    return year >= 1970 && year <= 2200;
}

bool parse_instant(const char *option, const char *text, int64_t now, int64_t *time, struct error *error)
{
    struct slice word = slice_trim(slice_of(text));
    struct datetime datetime;
    int64_t number;
    if (parse_age(word, now, time))
        return true;
    if (slice_is(word, "now") || slice_is(word, "today") || slice_is(word, "yesterday")) {
        *time = slice_is(word, "now") ? now : day_start(day_of_time(now) - slice_is(word, "yesterday"));
        return true;
    }
    /* A small number is no spreadsheet's date here, but an age without its unit. */
    bool is_bare = slice_to_number(word, &number) && word.length < strlen("20261103");
    if (!is_bare && datetime_parse(word, DATE_ORDER_UNKNOWN, &datetime) == DATETIME_READ && datetime.seconds >= 0) {
        *time = larger(0, datetime_instants(&datetime, NULL).first);
        return true;
    }
    return fail(error,
                "cannot read %s '%s'; use a date (2026-11-03), a date and time (2026-11-03T14:00), an age (12h, 30d, "
                "4w, 6mo, 1y), now, today or yesterday",
                option, text);
}

static bool parse_relative_period(struct slice text, int64_t now, struct window *window)
{
    bool is_last = slice_is(text, "yesterday") || take_word(&text, "last-");
    if (slice_is(text, "today") || slice_is(text, "yesterday"))
        text = slice_of("day");
    else if (!is_last && !take_word(&text, "this-"))
        return false;
    for (const struct time_unit *unit = time_units; unit->name; unit++)
        if (slice_is(text, unit->name)) {
            int64_t bucket = unit->bucket_of(now) - is_last;
            *window = (struct window){unit->start_of(bucket), unit->start_of(bucket + 1)};
            return true;
        }
    return false;
}

static bool months_from(int64_t first, int64_t count, struct window *window)
{
    *window = (struct window){month_start(first), month_start(first + count)};
    return true;
}

static bool parse_named_period(struct slice text, int64_t fiscal_month, struct window *window)
{
    int64_t year, part, day;
    bool is_fiscal = take_word(&text, "FY");
    if (!take_number(&text, &year) || !is_usable_year(year))
        return false;
    int64_t first = year * 12 - (is_fiscal && fiscal_month > 1 ? 13 - fiscal_month : 0);
    if (!text.length)
        return months_from(first, 12, window);
    bool has_dash = take_char(&text, '-');
    if (take_word(&text, "Q"))
        return slice_to_number(text, &part) && part >= 1 && part <= 4 && months_from(first + 3 * (part - 1), 3, window);
    if (!has_dash || is_fiscal)
        return false;
    if (take_word(&text, "W") && slice_to_number(text, &part) && part >= 1 && part <= 53) {
        int64_t week = (month_first_day(first) + 6) / 7 + part - 1;
        *window = (struct window){week_start(week), week_start(week + 1)};
        return date_of_day(week * 7).year == year;
    }
    if (!take_number(&text, &part) || part < 1 || part > 12)
        return false;
    if (!text.length)
        return months_from(first + part - 1, 1, window);
    if (!take_char(&text, '-') || !slice_to_number(text, &day) || !date_is_valid((struct date){year, part, day}))
        return false;
    day = day_of_date((struct date){year, part, day});
    *window = (struct window){day_start(day), day_start(day + 1)};
    return true;
}

bool parse_period(const char *text, int64_t now, int64_t fiscal_month, struct window *window, struct error *error)
{
    struct slice period = slice_trim(slice_of(text));
    return parse_relative_period(period, now, window) || parse_named_period(period, fiscal_month, window) ||
           fail(
               error,
               "cannot read --period '%s'; use 2026-11, 2026-Q4, 2026, FY2026, 2026-W45, 2026-11-03, today, yesterday, "
               "this-month or last-month (also with week, quarter and year)",
               text);
}
