/* Days and months in the site's zone. A day is counted from 1970-01-01, a month as year * 12 + (month - 1). */
#pragma once

#include "base/basics.h"

struct date {
    int64_t year, month, day;
};

/* Times outside these are errors in the data: 1980 to 2100. */
#define EARLIEST_TIME INT64_C(315532800)
#define LATEST_TIME INT64_C(4102444800)

int64_t day_of_date(struct date date);
struct date date_of_day(int64_t day);
bool date_is_valid(struct date date);

int64_t day_of_time(int64_t time);
int64_t day_start(int64_t day);

int64_t month_of_day(int64_t day);
int64_t month_first_day(int64_t month);

static inline int64_t month_of_time(int64_t time)
{
    return month_of_day(day_of_time(time));
}

static inline int64_t month_start(int64_t month)
{
    return day_start(month_first_day(month));
}

/* A short text. It is returned by value, so that one printf can take several. */
struct label {
    char text[48];
};

struct label label_format(const char *format, ...) PRINTF_LIKE(1);
struct label label_of_day(int64_t day);     /* 2026-11-03 */
struct label label_of_month(int64_t month); /* 2026-11 */
struct label label_of_time(int64_t time);   /* 2026-11-03T14:00:00+01:00 */

/* For people: 2026-11-03 14:00, with the seconds if there are any, and the date alone at midnight. */
struct label label_of_moment(int64_t time);

/* [D-]HH:MM:SS, as Slurm prints it. */
struct label label_of_duration(int64_t seconds);
