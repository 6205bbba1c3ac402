#include "slurm/merge.h"

#include "slurm/spans.h"
#include "slurm/states.h"
#include "slurm/usage.h"

/* The controller stamps the next attempt a moment after the last one's End. */
#define REQUEUE_DELAY 5

/* Zones reach from UTC-12 to UTC+14, and a file of any zone may have been read in any other. */
#define LARGEST_ZONE_SHIFT (26 * HOUR)

/* How many seconds the true time may lie after a time of that precision. */
static int64_t slack_of(int64_t precision)
{
    return (precision & TIME_REPEATED_HOUR ? HOUR : 0) + (precision & TIME_ROUGH ? MINUTE : 0);
}

static bool names_differ(symbol a, symbol b)
{
    return a && b && a != b;
}

static bool numbers_differ(int64_t a, int64_t b)
{
    return known(a) && known(b) && a != b;
}

static bool follows(const struct record *first, const struct record *next)
{
    return known(first->row.end) && known(next->submit) && next->submit >= first->row.end &&
           next->submit <= first->row.end + REQUEUE_DELAY;
}

bool record_continues(const struct record *first, const struct record *next)
{
    if (!state_is(first->row.state, "RESIZING") || !row_started(&next->row) || !known(first->row.end))
        return false;
    if (known(next->submit) && known(first->submit))
        return follows(first, next) && next->submit > first->submit;
    if (known(next->submit) || known(first->submit))
        return false;
    return next->row.start >= first->row.start && next->row.start <= first->row.end &&
           row_reach(&next->row) > first->row.end;
}

bool record_is_moved_copy(const struct record *a, const struct record *b)
{
    const int64_t of_a[] = {a->submit, a->row.start, a->row.end}, of_b[] = {b->submit, b->row.start, b->row.end};
    int64_t shift = UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(of_a); i++) {
        if (!known(of_a[i]) || !known(of_b[i]))
            continue;
        /* Across a clock change the shift itself changes by an hour. */
        int64_t this_shift = of_a[i] - of_b[i];
        if (known(shift) && this_shift != shift && imaxabs(this_shift - shift) != HOUR)
            return false;
        shift = known_or(shift, this_shift);
    }
    /* A run that one export saw unfinished has grown since, so Submit and Start must both show the shift. */
    bool may_have_grown = (!row_finished(&a->row) || !row_finished(&b->row)) && known(a->submit) && known(b->submit) &&
                          known(a->row.start) && known(b->row.start);
    /* A shift of a whole day is a daily scrontab job, which keeps its id, far more often than a pair of zones. */
    return known(shift) && shift % DAY != 0 && shift % (15 * MINUTE) == 0 && imaxabs(shift) <= LARGEST_ZONE_SHIFT &&
           (a->row.elapsed == b->row.elapsed || may_have_grown) && !names_differ(a->user, b->user);
}

static bool outcomes_differ(const struct row *a, const struct row *b)
{
    return a->rank >= RANK_COMPLETION && b->rank >= RANK_COMPLETION && names_differ(a->state, b->state);
}

static bool users_differ(const struct record *a, const struct record *b)
{
    return names_differ(a->user, b->user) && !is_bare_id(a->user) && !is_bare_id(b->user);
}

/* Billing is left out, since sacctmgr can modify it. A list of nodes may be cut. */
bool allocations_differ(const struct row *a, const struct row *b)
{
    static const enum tres counts[] = {TRES_CPU, TRES_NODE, TRES_GPU};
    bool is_cut =
        !a->node_list.length || !b->node_list.length || slice_has(a->node_list, '+') || slice_has(b->node_list, '+');
    bool differ = !is_cut && !slice_equal(a->node_list, b->node_list);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        differ |= numbers_differ(row_allocated(a, counts[i]), row_allocated(b, counts[i]));
    return differ && row_started(a) && row_started(b);
}

bool record_spans_conflict(const struct record *a, const struct record *b)
{
    const struct row *first = &a->row, *second = &b->row;
    if (first->rank != RANK_FINISHED || second->rank != RANK_FINISHED || !row_started(first) || !row_started(second) ||
        !known(first->start) || !known(second->start) || !known(first->end) || !known(second->end))
        return false;
    int64_t inner_start = larger(first->start, second->start), inner_end = smaller(first->end, second->end);
    bool start_fits =
        times_agree(first->start, first->precision, second->start, second->precision) || is_midnight(inner_start);
    bool end_fits = times_agree(first->end, first->precision, second->end, second->precision) || is_midnight(inner_end);
    return inner_start != inner_end && !(start_fits && end_fits);
}

/* For records of which at least one lacks Submit. */
static enum run_match match_by_span(const struct record *a, const struct record *b)
{
    const struct row *first = &a->row, *second = &b->row;
    bool starts_agree = times_agree(first->start, first->precision, second->start, second->precision);
    bool ends_agree = times_agree(first->end, first->precision, second->end, second->precision);
    if (starts_agree && ends_agree)
        return MATCH_CERTAIN;
    if (outcomes_differ(first, second))
        return MATCH_NONE;
    if (known(first->start) && known(second->start)) {
        /* One id never runs twice at the same time. */
        bool overlap = first->start + slack_of(first->precision) < row_reach(second) &&
                       second->start + slack_of(second->precision) < row_reach(first);
        return starts_agree || (overlap && !record_is_moved_copy(a, b)) ? MATCH_LIKELY : MATCH_NONE;
    }
    if (known(first->end) && known(second->end))
        return ends_agree ? MATCH_LIKELY : MATCH_NONE;
    /* One has only its Submit, and the other only its Start or End. */
    const struct record *submitted = known(a->submit) ? a : b, *other = known(a->submit) ? b : a;
    /* A job that was last seen waiting may have had several attempts since. */
    if (row_started(&submitted->row) != row_started(&other->row))
        return MATCH_NONE;
    bool same_length =
        !row_finished(first) || !row_finished(second) || !numbers_differ(first->elapsed, second->elapsed);
    return submitted->submit <= record_anchor(other) && !known(submitted->row.start) && same_length ? MATCH_LIKELY
                                                                                                    : MATCH_NONE;
}

static bool outlasts_attempt(const struct row *row, const struct row *attempt)
{
    return state_has_successor(symbol_slice(attempt->state)) && known(attempt->elapsed) &&
           row->elapsed > attempt->elapsed;
}

static enum run_match match_without_times(const struct row *a, const struct row *b)
{
    if (!row_finished(a) || !row_finished(b))
        return outlasts_attempt(a, b) || outlasts_attempt(b, a) ? MATCH_NONE : MATCH_LIKELY;
    if (outcomes_differ(a, b) || (a->state && b->state && numbers_differ(a->elapsed, b->elapsed)))
        return MATCH_NONE;
    return numbers_differ(a->elapsed, b->elapsed) ? MATCH_LIKELY : MATCH_CERTAIN;
}

static enum run_match match_by_submit(const struct record *a, const struct record *b)
{
    if (!times_agree(a->submit, a->submit_precision, b->submit, b->submit_precision))
        return MATCH_NONE;
    if (a->submit_precision == TIME_EXACT && b->submit_precision == TIME_EXACT)
        return MATCH_CERTAIN;
    /* Two attempts can be submitted within one minute, or an hour apart. */
    if (outcomes_differ(&a->row, &b->row))
        return MATCH_NONE;
    return a->row.elapsed == b->row.elapsed ? MATCH_CERTAIN : MATCH_LIKELY;
}

enum run_match record_match(const struct record *a, const struct record *b)
{
    enum run_match match = MATCH_NONE;
    bool contradicted = users_differ(a, b) || names_differ(a->account, b->account);
    if (users_differ(a, b) && allocations_differ(&a->row, &b->row))
        return MATCH_NONE;
    if (known(a->submit) && known(b->submit))
        match = match_by_submit(a, b);
    else if (record_anchor(a) && record_anchor(b) &&
             (!contradicted || times_agree(a->row.start, a->row.precision, b->row.start, b->row.precision)))
        match = match_by_span(a, b);
    else if (!contradicted && !record_anchor(a) && !record_anchor(b))
        match = match_without_times(&a->row, &b->row);
    if (match)
        return match;
    return follows(a, b) || follows(b, a) ? MATCH_NEXT : record_is_moved_copy(a, b) ? MATCH_MOVED : MATCH_NONE;
}

bool step_began_during(const struct step *step, const struct record *job)
{
    int64_t start = step->row.start;
    int64_t slack = slack_of(step->row.precision | job->row.precision);
    if (!known(start))
        return true;
    if (start + slack < known_or(job->row.start, job->submit))
        return false;
    /* The second in which one attempt ends is the first of the next. */
    bool hands_over =
        start == job->row.end + slack && start > job->row.start && state_has_successor(symbol_slice(job->row.state));
    return !known(job->row.end) || (start - slack <= job->row.end && !hands_over);
}
