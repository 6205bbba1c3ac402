#include "base/time/calendar.h"

#include "base/time/zone.h"

#include <time.h>

enum {
    REMEMBERED_DAYS = 1024
};

static bool is_leap(int64_t year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

/* timegm does this too, at ten times the cost, and an import calls it for every time that it reads. */
int64_t day_of_date(struct date date)
{
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    int64_t past = date.year - 1;
    int64_t days = past * 365 + past / 4 - past / 100 + past / 400 + days_before[date.month - 1] + date.day;
    return days + (date.month > 2 && is_leap(date.year)) - 719163;
}

static struct tm broken_down(int64_t wall_clock)
{
    struct tm parts = {0};
    gmtime_r(&(time_t){wall_clock}, &parts);
    return parts;
}

struct date date_of_day(int64_t day)
{
    struct tm parts = broken_down(day * DAY);
    return (struct date){parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday};
}

bool date_is_valid(struct date date)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return date.year >= 1900 && date.year <= 9999 && date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= lengths[date.month - 1] + (date.month == 2 && is_leap(date.year));
}

struct day_info {
    int64_t day, start, month;
    unsigned zone; /* its generation, plus one */
};

static const struct day_info *info_of_day(int64_t day)
{
    static _Thread_local struct day_info remembered[REMEMBERED_DAYS];
    struct day_info *facts = &remembered[(uint64_t)day % REMEMBERED_DAYS];
    if (facts->day != day || facts->zone != zone_generation() + 1) {
        struct date date = date_of_day(day);
        *facts = (struct day_info){day, zone_instants(NULL, day * DAY).first, date.year * 12 + date.month - 1,
                                   zone_generation() + 1};
    }
    return facts;
}

int64_t day_start(int64_t day)
{
    return info_of_day(day)->start;
}

int64_t day_of_time(int64_t time)
{
    int64_t day = time / DAY;
    while (time < day_start(day))
        day--;
    while (time >= day_start(day + 1))
        day++;
    return day;
}

int64_t month_of_day(int64_t day)
{
    return info_of_day(day)->month;
}

int64_t month_first_day(int64_t month)
{
    return day_of_date((struct date){month / 12, month % 12 + 1, 1});
}

struct label label_format(const char *format, ...)
{
    struct label label;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}

static struct label label_of(const char *format, int64_t wall_clock)
{
    struct label label = {""};
    struct tm parts = broken_down(wall_clock);
    strftime(label.text, sizeof label.text, format, &parts);
    return label;
}

struct label label_of_day(int64_t day)
{
    return label_of("%F", day * DAY);
}

struct label label_of_month(int64_t month)
{
    return label_of("%Y-%m", month_first_day(month) * DAY);
}

struct label label_of_time(int64_t time)
{
    int64_t offset = zone_offset(NULL, time);
    struct label label = label_of("%FT%T", time + offset);
    int64_t minutes = imaxabs(offset) / MINUTE;
    char suffix[] = {offset < 0 ? '-' : '+',
                     (char)('0' + minutes / 600),
                     (char)('0' + minutes / 60 % 10),
                     ':',
                     (char)('0' + minutes % 60 / 10),
                     (char)('0' + minutes % 10),
                     '\0'};
    memcpy(label.text + strlen(label.text), suffix, sizeof suffix);
    return label;
}

struct label label_of_moment(int64_t time)
{
    int64_t local = time + zone_offset(NULL, time);
    return label_of(local % MINUTE ? "%F %T" : local % DAY ? "%F %R" : "%F", local);
}

struct label label_of_duration(int64_t seconds)
{
    struct label label = label_of("%T", seconds % DAY);
    return seconds >= DAY ? label_format("%" PRId64 "-%s", seconds / DAY, label.text) : label;
}
