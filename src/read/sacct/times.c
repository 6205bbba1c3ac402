#include "read/sacct/times.h"

/* SLURM_TIME_FORMAT=relative prints 14:00:00, Ystday 14:00, Fri 14:00 or 3 Nov 14:00. */
static bool is_relative(struct slice text)
{
    int64_t number;
    struct slice rest = text;
    if (take_number(&rest, &number) && take_char(&rest, ':'))
        return text.length == strlen("14:00:00") && rest.data[2] == ':';
    return text.length > 6 && text.length <= strlen("Ystday 14:00") && text.data[text.length - 3] == ':' &&
           text.data[text.length - 6] == ' ' && is_letter(text.data[text.length - 7]);
}

static bool refuse_file(struct row_parser *parser, struct slice text, const char *cause)
{
    parser->fatal = true;
    return fail(&parser->problem, "the time '%.*s' %s", QUOTED(text), cause);
}

bool time_read(struct row_parser *parser, enum cell cell, struct slice text, struct written_time *time)
{
    struct remembered_time *last = &parser->times[cell - CELL_SUBMIT];
    if (slice_equal(text, (struct slice){last->text, last->length})) {
        *time = last->time;
        return true;
    }
    struct datetime datetime;
    enum datetime_outcome outcome = date_read(&parser->dates, parser->header->delimiter[0], text, &datetime);
    if (outcome == DATETIME_AMBIGUOUS)
        return refuse_file(parser, text, parser->dates.problem);
    if (outcome == DATETIME_UNREADABLE && is_relative(text))
        return refuse_file(parser, text,
                           "has no date, as with SLURM_TIME_FORMAT=relative; export with SLURM_TIME_FORMAT=%s");
    if (outcome != DATETIME_READ)
        return false;
    /* Slurm prints a time of 0 as the first day of 1970, and its sentinels as 2106. */
    if (imaxabs(datetime.seconds) <= DAY || imaxabs(datetime.seconds - UINT32_MAX) <= DAY)
        return true;
    if (datetime.seconds < EARLIEST_TIME || datetime.seconds >= LATEST_TIME)
        return false;
    *time = (struct written_time){datetime_instants(&datetime, parser->options->zone), !datetime.has_seconds};
    if (text.length <= sizeof last->text) {
        memcpy(last->text, text.data, text.length);
        last->length = text.length;
        last->time = *time;
    }
    return true;
}

static bool is_repeated(struct written_time time)
{
    return time.instants.first != time.instants.last;
}

static int64_t reading_of(struct written_time time, bool last)
{
    return last ? time.instants.last : time.instants.first;
}

static bool in_order(int64_t earlier, int64_t later)
{
    return !known(earlier) || !known(later) || earlier <= later;
}

/* Scores one choice of readings: agreeing with Elapsed counts most, and then each pair of times being in order. */
static int fit_of(const struct row *row, int64_t submit, int64_t start, int64_t end, int64_t latest_start)
{
    bool spanned = known(start) && known(end) && known(row->elapsed);
    int64_t slack = spanned ? end - start - row->elapsed - known_or(row->suspended, 0) : 0;
    /* sacct -T gives a run that began after its window an End before its Start. */
    bool is_empty_piece = spanned && row->elapsed == 0 && end < start;
    return 8 * (imaxabs(slack) < MINUTE || is_empty_piece) +
           4 * ((slack > -MINUTE && in_order(start, end)) || is_empty_piece) +
           2 * in_order(submit, known_or(start, end)) + in_order(start, latest_start);
}

static int64_t precision_of(bool rough, bool ambiguous)
{
    return (rough ? TIME_ROUGH : 0) | (ambiguous ? TIME_REPEATED_HOUR : 0);
}

/* Sets the row's start and end, and returns Submit; its two instants differ if it is still ambiguous. */
static struct instants settle(const struct written_times *times, int64_t latest_start, struct row *row)
{
    struct instants submit = times->submit.instants;
    bool ambiguous = false;
    row->start = times->start.instants.first;
    row->end = times->end.instants.first;
    if (is_repeated(times->submit) || is_repeated(times->start) || is_repeated(times->end)) {
        int best = -1;
        for (unsigned choice = 0; choice < 8; choice++) {
            int64_t submitted = reading_of(times->submit, choice & 4), start = reading_of(times->start, choice & 2);
            int64_t end = reading_of(times->end, choice & 1);
            int fit = fit_of(row, submitted, start, end, latest_start);
            if (fit > best) {
                best = fit;
                submit = (struct instants){submitted, submitted};
                row->start = start;
                row->end = end;
                ambiguous = false;
            } else if (fit == best) {
                submit.last = submitted;
                ambiguous |= start != row->start || end != row->end;
            }
        }
    }
    row->precision = precision_of(times->start.rough || times->end.rough, ambiguous);
    return submit;
}

void times_settle_job(const struct written_times *times, struct record *record)
{
    struct instants submit = settle(times, UNKNOWN, &record->row);
    record->submit = submit.first;
    record->submit_precision = precision_of(times->submit.rough, submit.first != submit.last);
    record->eligible = reading_of(times->eligible, times->eligible.instants.first < record->submit);
}

void times_settle_step(const struct written_times *times, const struct record *job, struct row *row)
{
    int64_t earliest = job ? job->row.start : UNKNOWN;
    struct written_times bounded = *times;
    bounded.submit = (struct written_time){{earliest, earliest}, false};
    settle(&bounded, job ? row_reach(&job->row) : UNKNOWN, row);
    if (job && (job->row.precision & TIME_REPEATED_HOUR) && is_repeated(times->start))
        row->precision |= TIME_REPEATED_HOUR;
}
