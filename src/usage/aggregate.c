#include "usage/aggregate.h"

#include "store/dictionary.h"

/* The sums of one span, before facets share them out: a split of the whole is the same however the data came in. */
struct subtotal {
    int64_t started, carried_in, unstarted, longest;
    int64_t measures[]; /* only the needed ones */
};

/* The parts of a subtotal's key. The groups' dimensions follow. */
enum {
    KEY_SPAN,
    KEY_CLASS, /* of its quality; 0 for runs that never started */
    KEY_FACTS,
    KEY_NAMES
};

struct aggregate {
    struct groups *groups;
    struct run_filter *run_filter;
    struct sum_needs needs;
    const struct usage_needs *wanted;
    struct map subtotals;
    size_t subtotal_offset;

    /* Qualities that look the same to the report are one class, numbered by its first member's id. */
    ARRAY(uint32_t) classes;
    struct map class_ids;

    size_t span;           /* that is being read */
    bool at_span_start;    /* so runs that are carried in count */
    struct window stretch; /* that is being scanned, which may take in several spans */

    struct map *usage;
    const uint32_t *sharing; /* the key of the subtotal that is being shared out */
};

struct class_id {
    status_bits key;
    uint32_t id;
};

struct window history_extent(struct store *store)
{
    int64_t first = UNKNOWN, last = UNKNOWN;
    return sums_extent(store, &first, &last) ? (struct window){day_start(first), day_start(last + 1)} : ALL_HISTORY;
}

static uint32_t class_of(struct aggregate *aggregate, uint32_t id)
{
    if (id < aggregate->classes.count && aggregate->classes.items[id])
        return aggregate->classes.items[id];
    status_bits bits = statuses_of_id(aggregate->groups->store, id) & aggregate->needs.statuses;
    struct class_id *class = map_put(&aggregate->class_ids, &bits);
    while (id >= aggregate->classes.count)
        *ARRAY_PUSH(aggregate->classes) = 0;
    return aggregate->classes.items[id] = class->id = class->id ? class->id : id;
}

static struct subtotal *subtotal_for(struct aggregate *aggregate, const struct sum_key *sum_key, size_t span,
                                     uint32_t attributes)
{
    uint32_t class = sum_key->statuses ? class_of(aggregate, sum_key->statuses) : 0;
    uint32_t key[KEY_NAMES + DIMENSION_COUNT + 1] = {(uint32_t)span, class, attributes}, *next = key + KEY_NAMES;
    for (unsigned rest = aggregate->groups->dimensions; rest; rest &= rest - 1)
        *next++ = sum_key->names[__builtin_ctz(rest)];
    return (struct subtotal *)((char *)map_put(&aggregate->subtotals, key) + aggregate->subtotal_offset);
}

/* Stored sums are differences, whose running total may pass through anything. */
static void add_wrapping(int64_t *total, int64_t more)
{
    *total = (int64_t)((uint64_t)*total + (uint64_t)more);
}

static void add_sum(void *context, const struct sum *sum)
{
    struct aggregate *aggregate = context;
    if (aggregate->run_filter->dimensions && !run_filter_keeps(aggregate->run_filter, sum->key.names))
        return;
    struct subtotal *subtotal =
        subtotal_for(aggregate, &sum->key, aggregate->span,
                     run_attributes_number(aggregate->wanted->attributes, sum->key.names, NULL));
    int64_t *measure = subtotal->measures;
    subtotal->started += sum->values[VALUE_STARTED];
    subtotal->carried_in += aggregate->at_span_start ? sum->values[VALUE_CARRIED_IN] : 0;
    for (unsigned rest = aggregate->needs.measures; rest; rest &= rest - 1)
        add_wrapping(measure++, sum->values[VALUE_OF_MEASURE + __builtin_ctz(rest)]);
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
    for (unsigned rest = aggregate->needs.measures; rest; rest &= rest - 1)
        totals[count++] = measure_total((enum measure)__builtin_ctz(rest), figures);
    uint32_t attributes = run_attributes_number(aggregate->wanted->attributes, run->key.names, run->row);
    int64_t longest = aggregate->wanted->longest ? length_and_id(run, (int)aggregate->wanted->attributes->of_runs) : 0;
    int64_t first = known(figures->from) ? larger(figures->from, aggregate->stretch.since) : UNKNOWN;
    for (size_t span = groups_span_at(aggregate->groups, first); span < aggregate->groups->spans.count; span++) {
        int64_t since = larger(spans[span].window.since, aggregate->stretch.since);
        int64_t until = smaller_known(spans[span].window.until, aggregate->stretch.until);
        if (known(first) &&
            (!known(spans[span].window.since) || since >= until || since > figures_last_second(figures)))
            break;
        struct subtotal *subtotal = subtotal_for(aggregate, &run->key, span, attributes);
        subtotal->longest = larger(subtotal->longest, longest);
        subtotal->started += figures->from >= since;
        subtotal->carried_in += figures->from < since && since == spans[span].window.since;
        for (size_t i = 0; i < count; i++)
            add_wrapping(&subtotal->measures[i], share_between(totals[i], figures, since, until));
    }
}

/* A run that never started belongs to the moment when it left the queue, or while it waits to its Submit. */
static void add_unstarted(void *context, const struct scanned_run *run)
{
    struct aggregate *aggregate = context;
    int64_t time = db_integer(run->row, (int)aggregate->wanted->attributes->of_runs);
    size_t span = groups_span_at(aggregate->groups, time);
    if (span == aggregate->groups->spans.count || time < aggregate->groups->spans.items[span].window.since)
        return;
    uint32_t attributes = run_attributes_number(aggregate->wanted->attributes, run->key.names, run->row);
    subtotal_for(aggregate, &run->key, span, attributes)->unstarted++;
}

static void scan_with_attributes(struct aggregate *aggregate, struct scan scan)
{
    struct buffer extra = {0};
    run_attributes_add_columns(aggregate->wanted->attributes, &extra);
    if (scan.extra)
        buffer_add_item(&extra, ", ", scan.extra);
    scan.extra = extra.length ? buffer_text(&extra) : NULL;
    scan.dimensions = aggregate->needs.dimensions;
    scan.context = aggregate;
    scan_runs(aggregate->run_filter, &scan);
    buffer_release(&extra);
}

static void scan_stretch(struct aggregate *aggregate)
{
    bool longest = aggregate->wanted->longest;
    scan_with_attributes(aggregate, (struct scan){aggregate->stretch,
                                                  .amounts = amounts_for(aggregate->needs.measures) |
                                                             (longest ? 1U << AMOUNT_SECONDS : 0),
                                                  .only_gpu_runs = aggregate->needs.only_gpu_runs,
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
        sums_visit(store, true, UNDATED, &aggregate->needs, add_sum, aggregate);
    /* Beyond the data there is nothing to leave out, so a month that reaches there serves whole. */
    int64_t reach = span.until == extent.until ? INT64_MAX : span.until;
    for (int64_t time = span.since, next; time < span.until; time = next) {
        int64_t day = day_of_time(time), month = month_of_day(day);
        aggregate->at_span_start = time == span.since;
        if ((time == month_start(month) || time == extent.since) && (next = month_start(month + 1)) <= reach)
            sums_visit(store, true, month, &aggregate->needs, add_sum, aggregate);
        else if ((next = day_start(day + 1)) <= span.until && time == day_start(day))
            sums_visit(store, false, day, &aggregate->needs, add_sum, aggregate);
        else
            add_to_stretch(aggregate, time, smaller(next, span.until));
    }
}

/* A run that goes on from one span into the next is a new job to a group only if it was not in that group before. */
struct earlier_groups {
    size_t group;
    bool found;
};

static void look_for_group(void *context, const struct group_share *share)
{
    struct earlier_groups *earlier = context;
    earlier->found |= share->group == earlier->group || earlier->group == SIZE_MAX;
}

static void names_of_key(const struct aggregate *aggregate, const uint32_t *key, uint32_t names[DIMENSION_COUNT])
{
    key += KEY_NAMES;
    for (unsigned rest = aggregate->groups->dimensions; rest; rest &= rest - 1)
        names[__builtin_ctz(rest)] = *key++;
}

/* Whether runs with the shared subtotal's names were in that group in the span before; SIZE_MAX stands for any. */
static bool were_in_group(struct aggregate *aggregate, size_t group)
{
    struct earlier_groups earlier = {group, false};
    uint32_t names[DIMENSION_COUNT] = {0};
    names_of_key(aggregate, aggregate->sharing, names);
    groups_share(aggregate->groups, names, aggregate->sharing[KEY_SPAN] - 1, look_for_group, &earlier);
    return earlier.found;
}

static void add_share(void *context, const struct group_share *share)
{
    struct aggregate *aggregate = context;
    const struct subtotal *subtotal = (const void *)((const char *)aggregate->sharing + aggregate->subtotal_offset);
    const struct span *span = &aggregate->groups->spans.items[aggregate->sharing[KEY_SPAN]];
    int64_t carried = subtotal->carried_in;
    bool is_new = carried && (span->opens_bucket || !were_in_group(aggregate, share->group));
    bool is_new_to_all =
        carried && (span->opens_window || (aggregate->groups->splitting_count && !were_in_group(aggregate, SIZE_MAX)));
    uint32_t class = aggregate->sharing[KEY_CLASS];
    status_bits bits = class ? statuses_of_id(aggregate->groups->store, class) : UINT64_MAX << STATUS_BITS_FIRST_AMOUNT;
    struct usage *usage =
        map_put(aggregate->usage,
                &(struct usage_key){share->group, bits & aggregate->needs.statuses, aggregate->sharing[KEY_FACTS],
                                    aggregate->wanted->spans_apart ? aggregate->sharing[KEY_SPAN] : 0});
    usage->longest = larger(usage->longest, subtotal->longest);
    usage->unstarted += subtotal->unstarted;
    usage->unstarted_once += share->is_first ? subtotal->unstarted : 0;
    usage->started += subtotal->started;
    usage->jobs += subtotal->started + (is_new ? carried : 0);
    usage->started_once += share->is_first ? subtotal->started : 0;
    usage->jobs_once += share->is_first ? subtotal->started + (is_new_to_all ? carried : 0) : 0;
    const int64_t *measure = subtotal->measures;
    for (unsigned rest = aggregate->needs.measures; rest; rest &= rest - 1)
        add_wrapping(&usage->measures[__builtin_ctz(rest)], share_of(share, *measure++));
}

static void share_subtotals(struct aggregate *aggregate)
{
    for (size_t i = 0; i < aggregate->subtotals.count; i++) {
        uint32_t names[DIMENSION_COUNT] = {0};
        aggregate->sharing = map_at(&aggregate->subtotals, i);
        const struct subtotal *subtotal = (const void *)((const char *)aggregate->sharing + aggregate->subtotal_offset);
        /* What is left of runs that were taken out again. */
        if (!subtotal->started && !subtotal->carried_in && !subtotal->unstarted)
            continue;
        names_of_key(aggregate, aggregate->sharing, names);
        groups_share(aggregate->groups, names, aggregate->sharing[KEY_SPAN], add_share, aggregate);
    }
}

void aggregate_usage(struct groups *groups, struct run_filter *run_filter, const struct usage_needs *wanted,
                     struct map *usage)
{
    struct sum_needs needs = wanted->sums;
    needs.dimensions = groups->dimensions | run_filter->dimensions | wanted->attributes->dimensions;
    size_t key_size = (KEY_NAMES + (size_t)__builtin_popcount(groups->dimensions) + 1) / 2 * sizeof(int64_t);
    size_t entry_size =
        key_size + sizeof(struct subtotal) + (size_t)__builtin_popcount(needs.measures) * sizeof(int64_t);
    struct aggregate aggregate = {groups,
                                  run_filter,
                                  needs,
                                  wanted,
                                  {.key_size = key_size, .entry_size = entry_size},
                                  key_size,
                                  .class_ids = MAP_OF(struct class_id),
                                  .stretch = ALL_HISTORY,
                                  .usage = usage};
    if (run_filter->filters_job_names || run_filter->only_array_tasks || wanted->attributes->of_runs ||
        wanted->longest) {
        /* The sums know nothing of single runs. */
        aggregate.stretch = groups->selection->window;
        scan_stretch(&aggregate);
    } else {
        struct window extent = history_extent(groups->store);
        for (aggregate.span = 0; aggregate.span < groups->spans.count; aggregate.span++)
            aggregate_span(&aggregate, groups->spans.items[aggregate.span].window, extent);
        if (known(aggregate.stretch.since))
            scan_stretch(&aggregate);
    }
    if (wanted->unstarted)
        scan_with_attributes(&aggregate,
                             (struct scan){groups->selection->window, .extra = "coalesce(r.end_time, r.submit_time)",
                                           .visit = add_unstarted, .runs = RUNS_UNSTARTED});
    share_subtotals(&aggregate);
    map_release(&aggregate.subtotals);
    map_release(&aggregate.class_ids);
    free(aggregate.classes.items);
}
