#include "slurm/spans.h"

struct bound {
    int64_t time, precision;
};

/* Whether `time` can be the same instant as `other`. A time whose seconds were dropped stands for its whole minute. */
static bool can_mean(int64_t time, int64_t precision, int64_t other)
{
    return other == time || ((precision & TIME_ROUGH) && time % MINUTE == 0 && other > time && other < time + MINUTE);
}

bool times_agree(int64_t a, int64_t precision_of_a, int64_t b, int64_t precision_of_b)
{
    /* Lord Howe Island puts its clocks back by half an hour. */
    static const int64_t shifts[] = {0, HOUR, HOUR / 2};
    if (!known(a) || !known(b))
        return false;
    size_t readings = (a < b ? precision_of_a : precision_of_b) & TIME_REPEATED_HOUR ? COUNT_OF(shifts) : 1;
    for (size_t i = 0; i < readings; i++) {
        int64_t of_a = a < b ? a + shifts[i] : a, of_b = a < b ? b : b + shifts[i];
        if (can_mean(of_a, precision_of_a, of_b) || can_mean(of_b, precision_of_b, of_a))
            return true;
    }
    return false;
}

static bool has_accounted_start(struct ranked_times times)
{
    if (!known(times.row->start))
        return false;
    if (times.rank == RANK_COMPLETION)
        return times.row->flags & ROW_START_ACCOUNTED;
    /* Without an End, an inexact Start is only a lower bound. */
    return times.rank == RANK_FINISHED || (times.rank >= RANK_STATELESS && times.row->precision == TIME_EXACT);
}

bool is_midnight(int64_t time)
{
    return time % DAY == 0 || time == day_start(day_of_time(time));
}

/* Slurm moves a job's Start to the moment when its nodes have booted. sacct -T moves it to the start of a window. */
static bool has_booted_at(const struct row *booting, int64_t start)
{
    int64_t delay = start - booting->start;
    bool may_be_cut = is_midnight(start) || (start % HOUR == 0 && (row_reach(booting) > start || delay > 4 * HOUR));
    return delay > 0 && (delay <= 30 * MINUTE || (delay < DAY && !may_be_cut));
}

static bool are_parts(struct ranked_times better, struct ranked_times worse)
{
    if (!row_started(better.row) || !row_started(worse.row) || !known(worse.row->start))
        return false;
    /* A finished row without Start and End gives the length, and an earlier, unfinished row gives the Start. */
    if (!known(better.row->start))
        return better.rank == RANK_FINISHED && worse.rank < RANK_FINISHED && !known(better.row->end) &&
               has_accounted_start(worse);
    bool was_seen_whole = worse.rank < RANK_COMPLETION && !(worse.row->flags & ROW_CLIPPED);
    if (better.rank >= RANK_COMPLETION && was_seen_whole && has_booted_at(worse.row, better.row->start))
        return false;
    if (better.rank == RANK_COMPLETION)
        return has_accounted_start(worse) || (worse.rank == RANK_COMPLETION && has_accounted_start(better));
    return has_accounted_start(better) && has_accounted_start(worse);
}

/*
 * The earlier or the later of two bounds. If both can be the same instant, it is the later, because an inexact time
 * errs early.
 */
static struct bound outer(struct bound a, struct bound b, bool later)
{
    if (a.time == b.time)
        return a.precision < b.precision ? a : b;
    later |= times_agree(a.time, a.precision, b.time, b.precision);
    return (a.time > b.time) == later ? a : b;
}

/* Whether the row has the whole span, so that its own Elapsed holds. */
static bool covers(const struct row *row, struct bound start, struct bound reach, int64_t suspended)
{
    return times_agree(row->start, row->precision, start.time, start.precision) &&
           times_agree(row_reach(row), row->precision, reach.time, reach.precision) &&
           known_or(row->suspended, suspended) == suspended && known(row->elapsed);
}

bool times_unite(struct ranked_times a, struct ranked_times b, struct row *united)
{
    int64_t lead = a.rank != b.rank ? a.rank - b.rank : known(a.row->end) - known(b.row->end);
    bool in_order = lead ? lead > 0 : a.row->precision <= b.row->precision;
    struct ranked_times better = in_order ? a : b, worse = in_order ? b : a;
    if (!are_parts(better, worse))
        return false;
    const struct row *first = better.row, *second = worse.row;
    bool has_end = better.rank >= RANK_COMPLETION,
         both_reach = !has_end || (better.rank == worse.rank && known(second->end));
    struct bound start = {first->start, first->precision}, other_start = {second->start, second->precision};
    struct bound reach = {row_reach(first), first->precision};
    /* Accounting's Start is trusted more than a job-completion record's, which then gives only the End. */
    if (!has_accounted_start(better))
        start = other_start;
    else if (has_accounted_start(worse))
        start = outer(start, other_start, false);
    if (both_reach)
        reach = outer(reach, (struct bound){row_reach(second), second->precision}, true);

    *united = *first;
    united->start = start.time;
    united->precision = start.precision | reach.precision;
    /* sacct -T cuts Suspended to its window too. */
    bool are_apart = row_reach(first) <= second->start || row_reach(second) <= first->start;
    united->suspended = are_apart && first->suspended > 0 && second->suspended > 0
                            ? first->suspended + second->suspended
                            : larger(first->suspended, second->suspended);
    united->elapsed =
        (has_end && !known(first->end)) || covers(first, start, reach, united->suspended) ? first->elapsed : UNKNOWN;
    if (both_reach && covers(second, start, reach, united->suspended))
        united->elapsed = larger(united->elapsed, second->elapsed);
    if (!known(united->elapsed))
        united->elapsed = larger(0, reach.time - start.time - known_or(united->suspended, 0));
    else if (reach.precision && known(first->end))
        reach.time = larger(reach.time, start.time + united->elapsed + known_or(united->suspended, 0));
    united->end = known(first->end) ? larger(reach.time, start.time) : UNKNOWN;
    united->flags = ROW_STARTED | (better.rank == RANK_COMPLETION ? ROW_START_ACCOUNTED : 0) |
                    (has_end ? 0 : (first->flags | second->flags) & ROW_CLIPPED);
    return true;
}
