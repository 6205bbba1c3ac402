#include "usage/aggregate.h"

#include "store/dictionary.h"

/* In a map, a subtotal's key has only the names of the groups' dimensions, and the subtotal follows it. */
struct subtotal_key {
    status_bits statuses;
    uint32_t span, attributes;
    uint32_t names[DIMENSION_COUNT + 1];
};

/* The sums of one span. Fields split these rather than single runs, so rounding does not depend on what was read. */
struct subtotal {
    int64_t started, carried_in, unstarted, longest;
    int64_t measures[]; /* only the needed ones */
};

struct aggregate {
    struct groups *groups;
    struct run_filter *run_filter;
    struct usage_needs needs;
    struct map subtotals, *usage;
    int own_column; /* of a scan: the first after the attributes */

    size_t span;           /* whose stored sums are being read */
    bool at_span_start;    /* if so, runs that are carried in count */
    struct window stretch; /* whose runs are to be scanned; it may take in several spans */

    /* The subtotal that is being shared out, and the measures of earlier ones that went to the same rows. */
    const struct subtotal_key *key;
    uint32_t names[DIMENSION_COUNT];
    const int64_t *shared_before;
};

struct window history_extent(struct store *store)
{
    int64_t first = UNKNOWN, last = UNKNOWN;
    return sums_extent(store, &first, &last) ? (struct window){day_start(first), day_start(last + 1)} : ALL_HISTORY;
}

static struct subtotal *subtotal_after(const struct aggregate *aggregate, const void *key)
{
    return (struct subtotal *)((char *)key + aggregate->subtotals.key_size);
}

static struct subtotal *subtotal_for(struct aggregate *aggregate, const uint32_t *names, status_bits statuses,
                                     size_t span, uint32_t attributes)
{
    struct subtotal_key key = {statuses & aggregate->needs.sums.statuses, (uint32_t)span, attributes, {0}};
    uint32_t *next = key.names;
    for (unsigned rest = aggregate->groups->dimensions; rest; rest &= rest - 1)
        *next++ = names[__builtin_ctz(rest)];
    return subtotal_after(aggregate, map_put(&aggregate->subtotals, &key));
}

/* Stored sums are differences, so `more` may be negative. */
static void add_checked(struct groups *groups, int64_t *total, int64_t more)
{
    if (__builtin_add_overflow(*total, more, total))
        groups->has_overflow = true;
}

static void add_sum(void *context, const struct sum *sum)
{
    struct aggregate *aggregate = context;
    struct run_attributes *attributes = aggregate->needs.attributes;
    if (aggregate->run_filter->dimensions && !run_filter_keeps(aggregate->run_filter, sum->key.names))
        return;
    struct subtotal *subtotal =
        subtotal_for(aggregate, sum->key.names, statuses_of_id(aggregate->groups->store, sum->key.statuses),
                     aggregate->span, attributes->used ? run_attributes_number(attributes, sum->key.names, NULL) : 0);
    int64_t *measure = subtotal->measures;
    subtotal->started += sum->values[VALUE_STARTED];
    subtotal->carried_in += aggregate->at_span_start ? sum->values[VALUE_CARRIED_IN] : 0;
    for (unsigned rest = aggregate->needs.sums.measures; rest; rest &= rest - 1)
        add_checked(aggregate->groups, measure++, sum->values[VALUE_OF_MEASURE + __builtin_ctz(rest)]);
}

static int64_t length_and_id(const struct scanned_run *run, int column)
{
    int64_t id = db_integer(run->row, column), seconds = run->figures.amounts[AMOUNT_SECONDS];
    return known(id) && known(seconds) ? seconds << 32 | (~id & UINT32_MAX) : 0;
}

static void add_run(void *context, const struct scanned_run *run)
{
    struct aggregate *aggregate = context;
    const struct figures *figures = &run->figures;
    const struct span *spans = aggregate->groups->spans.items;
    int64_t totals[MEASURE_COUNT];
    size_t count = 0;
    for (unsigned rest = aggregate->needs.sums.measures; rest; rest &= rest - 1) {
        totals[count] = measure_total((enum measure)__builtin_ctz(rest), figures);
        aggregate->groups->has_overflow |= totals[count++] == INT64_MAX;
    }
    uint32_t attributes = run_attributes_number(aggregate->needs.attributes, run->key.names, run->row);
    int64_t longest = aggregate->needs.longest ? length_and_id(run, aggregate->own_column) : 0;
    int64_t first = known(figures->from) ? larger(figures->from, aggregate->stretch.since) : UNKNOWN;
    for (size_t span = groups_span_at(aggregate->groups, first); span < aggregate->groups->spans.count; span++) {
        int64_t since = larger(spans[span].window.since, aggregate->stretch.since);
        int64_t until = smaller_known(spans[span].window.until, aggregate->stretch.until);
        if (known(first) &&
            (!known(spans[span].window.since) || since >= until || since > figures_last_second(figures)))
            break;
        struct subtotal *subtotal = subtotal_for(aggregate, run->key.names, figures->statuses, span, attributes);
        subtotal->longest = larger(subtotal->longest, longest);
        subtotal->started += figures->from >= since;
        subtotal->carried_in += figures->from < since && since == spans[span].window.since;
        for (size_t i = 0; i < count; i++)
            add_checked(aggregate->groups, &subtotal->measures[i], share_between(totals[i], figures, since, until));
    }
}

/* A run that never started belongs to the moment when it left the queue or, while it waits, to its Submit. */
static void add_unstarted(void *context, const struct scanned_run *run)
{
    struct aggregate *aggregate = context;
    int64_t time = db_integer(run->row, aggregate->own_column);
    size_t span = groups_span_at(aggregate->groups, time);
    if (span == aggregate->groups->spans.count || time < aggregate->groups->spans.items[span].window.since)
        return;
    uint32_t attributes = run_attributes_number(aggregate->needs.attributes, run->key.names, run->row);
    status_bits no_amounts = STATUS_BITS_UNKNOWN(AMOUNT_COUNT) - STATUS_BITS_UNKNOWN(0);
    subtotal_for(aggregate, run->key.names, no_amounts, span, attributes)->unstarted++;
}

static void scan_with_attributes(struct aggregate *aggregate, struct scan scan)
{
    struct buffer extra = {0};
    for (uint32_t rest = aggregate->needs.attributes->used & ~ALL_DIMENSIONS; rest; rest &= rest - 1)
        buffer_add_item(&extra, ", ", all_run_attributes[__builtin_ctz(rest)].sql);
    if (scan.extra)
        buffer_add_item(&extra, ", ", scan.extra);
    scan.extra = extra.length ? buffer_text(&extra) : NULL;
    scan.dimensions = aggregate->needs.sums.dimensions;
    scan.context = aggregate;
    scan_runs(aggregate->run_filter, &scan);
    buffer_release(&extra);
}

static void scan_stretch(struct aggregate *aggregate)
{
    bool longest = aggregate->needs.longest;
    unsigned amounts = amounts_for(aggregate->needs.sums.measures) | (longest ? 1U << AMOUNT_SECONDS : 0);
    scan_with_attributes(aggregate, (struct scan){aggregate->stretch, .amounts = amounts,
                                                  .only_gpu_runs = aggregate->needs.sums.only_gpu_runs,
                                                  .extra = longest ? "r.job_id" : NULL, .visit = add_run});
    aggregate->stretch = ALL_HISTORY;
}

/* Parts of days that follow each other, as under --by hour, are scanned together. */
static void add_to_stretch(struct aggregate *aggregate, int64_t since, int64_t until)
{
    if (known(aggregate->stretch.since) && aggregate->stretch.until != since)
        scan_stretch(aggregate);
    aggregate->stretch = (struct window){known_or(aggregate->stretch.since, since), until};
}

static void aggregate_span(struct aggregate *aggregate, struct window span, struct window extent)
{
    struct store *store = aggregate->groups->store;
    aggregate->at_span_start = true;
    if (!known(span.since))
        sums_visit(store, true, UNDATED, &aggregate->needs.sums, add_sum, aggregate);
    /* If the span ends with the data, its last month has nothing after it, so that month's sums serve whole. */
    int64_t last_month_end = span.until == extent.until ? INT64_MAX : span.until;
    for (int64_t time = span.since, next; time < span.until; time = next) {
        int64_t day = day_of_time(time), month = month_of_day(day);
        aggregate->at_span_start = time == span.since;
        if ((time == month_start(month) || time == extent.since) && (next = month_start(month + 1)) <= last_month_end)
            sums_visit(store, true, month, &aggregate->needs.sums, add_sum, aggregate);
        else if ((next = day_start(day + 1)) <= span.until && time == day_start(day))
            sums_visit(store, false, day, &aggregate->needs.sums, add_sum, aggregate);
        else
            add_to_stretch(aggregate, time, smaller(next, span.until));
    }
}

struct group_search {
    size_t group; /* SIZE_MAX for any */
    bool found;
};

static void look_for_group(void *context, const struct group_share *share)
{
    struct group_search *search = context;
    search->found |= share->group == search->group || search->group == SIZE_MAX;
}

/* A run that goes on from the span before is a new job to a group only if it was not in that group then. */
static bool were_in_group(struct aggregate *aggregate, size_t group)
{
    struct group_search search = {group, false};
    groups_share(aggregate->groups, aggregate->names, aggregate->key->span - 1, look_for_group, &search);
    return search.found;
}

void usage_add(struct groups *groups, struct map *usage, const struct usage *more, unsigned measures)
{
    struct usage *total = map_put(usage, &more->key);
    total->jobs += more->jobs;
    total->started += more->started;
    total->unstarted += more->unstarted;
    total->longest = larger(total->longest, more->longest);
    total->has_held |= more->has_held;
    for (; measures; measures &= measures - 1)
        add_checked(groups, &total->measures[__builtin_ctz(measures)], more->measures[__builtin_ctz(measures)]);
}

static void add_share(void *context, const struct group_share *share)
{
    struct aggregate *aggregate = context;
    const struct usage_needs *needs = &aggregate->needs;
    const struct subtotal_key *key = aggregate->key;
    const struct subtotal *subtotal = subtotal_after(aggregate, key);
    const struct span *span = &aggregate->groups->spans.items[key->span];
    int64_t carried = subtotal->carried_in;
    bool is_new = carried && (span->opens_bucket || !were_in_group(aggregate, share->group));
    struct usage part = {
        {share->group, key->statuses & ~needs->only_in_totals, key->attributes, needs->spans_apart ? key->span : 0},
        subtotal->started + (is_new ? carried : 0),
        subtotal->started,
        subtotal->unstarted,
        subtotal->longest,
        .has_held = subtotal->started || carried};
    size_t i = 0;
    for (unsigned rest = needs->sums.measures; rest; rest &= rest - 1, i++) {
        int64_t before = aggregate->shared_before[i], upto = add_capped(before, subtotal->measures[i]);
        aggregate->groups->has_overflow |= upto < before || upto == INT64_MAX;
        if (!aggregate->groups->has_overflow)
            part.measures[__builtin_ctz(rest)] = share_of(share, upto) - share_of(share, before);
    }
    usage_add(aggregate->groups, aggregate->usage, &part, needs->sums.measures);
    if (!needs->totals)
        return;
    is_new = carried && (span->opens_window || ((aggregate->groups->splitting_count || aggregate->groups->has_gaps) &&
                                                !were_in_group(aggregate, SIZE_MAX)));
    part.key = (struct usage_key){0, key->statuses, needs->totals_have_attributes ? key->attributes : 0, part.key.span};
    part.jobs = part.started + (is_new ? carried : 0);
    if (!share->is_first)
        part.jobs = part.started = part.unstarted = 0;
    usage_add(aggregate->groups, needs->totals, &part, needs->sums.measures);
}

/*
 * Subtotals that differ only in `only_in_totals` are split as a running sum. Their shares then add up to exactly the
 * share of one subtotal, so asking for those statuses does not change the rounding.
 */
static void share_subtotals(struct aggregate *aggregate)
{
    struct map running = {.key_size = aggregate->subtotals.key_size, .entry_size = aggregate->subtotals.entry_size};
    int64_t nothing[MEASURE_COUNT] = {0};
    for (size_t i = 0; i < aggregate->subtotals.count; i++) {
        const struct subtotal *subtotal = subtotal_after(aggregate, aggregate->key = map_at(&aggregate->subtotals, i));
        /* The stored sums keep entries that cancel out for runs that were corrected or forgotten. */
        if (!subtotal->started && !subtotal->carried_in && !subtotal->unstarted)
            continue;
        struct subtotal_key key;
        const uint32_t *name = ((struct subtotal_key *)memcpy(&key, aggregate->key, running.key_size))->names;
        for (unsigned rest = aggregate->groups->dimensions; rest; rest &= rest - 1)
            aggregate->names[__builtin_ctz(rest)] = *name++;
        key.statuses &= ~aggregate->needs.only_in_totals;
        bool is_split = aggregate->groups->splitting_count && aggregate->needs.only_in_totals;
        int64_t *shared = is_split ? subtotal_after(aggregate, map_put(&running, &key))->measures : nothing;
        aggregate->shared_before = shared;
        groups_share(aggregate->groups, aggregate->names, key.span, add_share, aggregate);
        for (int at = 0; is_split && at < __builtin_popcount(aggregate->needs.sums.measures); at++)
            shared[at] = add_capped(shared[at], subtotal->measures[at]);
    }
    map_release(&running);
}

void aggregate_usage(struct groups *groups, struct run_filter *run_filter, const struct usage_needs *needs,
                     struct map *usage)
{
    size_t key_size = offsetof(struct subtotal_key, names) +
                      ((size_t)__builtin_popcount(groups->dimensions) + 1) / 2 * sizeof(int64_t);
    size_t entry_size =
        key_size + sizeof(struct subtotal) + (size_t)__builtin_popcount(needs->sums.measures) * sizeof(int64_t);
    struct aggregate aggregate = {groups,
                                  run_filter,
                                  *needs,
                                  {.key_size = key_size, .entry_size = entry_size},
                                  usage,
                                  __builtin_popcount(needs->attributes->used & ~ALL_DIMENSIONS),
                                  .stretch = ALL_HISTORY};
    aggregate.needs.sums.dimensions =
        groups->dimensions | run_filter->dimensions | (needs->attributes->used & ALL_DIMENSIONS);
    if (run_filter->filters_job_names || run_filter->only_array_tasks || aggregate.own_column || needs->longest) {
        /* The stored sums know nothing of single runs. */
        aggregate.stretch = groups->selection->window;
        scan_stretch(&aggregate);
    } else {
        struct window extent = history_extent(groups->store);
        for (; aggregate.span < groups->spans.count; aggregate.span++)
            aggregate_span(&aggregate, groups->spans.items[aggregate.span].window, extent);
        if (known(aggregate.stretch.since))
            scan_stretch(&aggregate);
    }
    if (needs->unstarted)
        scan_with_attributes(&aggregate,
                             (struct scan){groups->selection->window, .extra = "coalesce(r.end_time, r.submit_time)",
                                           .visit = add_unstarted, .runs = RUNS_UNSTARTED});
    share_subtotals(&aggregate);
    map_release(&aggregate.subtotals);
}

struct map aggregate_sums(struct groups *groups, struct store *store, const struct selection *selection,
                          struct sum_needs needs)
{
    struct map usage = MAP_OF(struct usage);
    groups_init(groups, store, selection, history_extent(store), (struct times){0}, NULL);
    aggregate_usage(groups, ALL_RUNS(store), &(struct usage_needs){needs, .attributes = &(struct run_attributes){0}},
                    &usage);
    return usage;
}

struct undated_count {
    struct run_filter *run_filter;
    int64_t runs;
};

static void count_undated(void *context, const struct sum *sum)
{
    struct undated_count *count = context;
    count->runs += run_filter_keeps(count->run_filter, sum->key.names) ? sum->values[VALUE_STARTED] : 0;
}

int64_t count_undated_runs(struct run_filter *run_filter, bool only_gpu_runs)
{
    struct undated_count count = {run_filter, 0};
    sums_visit(run_filter->store, true, UNDATED,
               &(struct sum_needs){run_filter->dimensions, .only_gpu_runs = only_gpu_runs}, count_undated, &count);
    return count.runs;
}
