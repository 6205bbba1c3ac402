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

struct cover {
    struct groups *groups;
    struct sieve *sieve;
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
    quality key;
    uint32_t id;
};

struct window history_extent(struct store *store)
{
    int64_t first = UNKNOWN, last = UNKNOWN;
    return sums_extent(store, &first, &last) ? (struct window){day_start(first), day_start(last + 1)} : ALL_HISTORY;
}

static uint32_t class_of(struct cover *cover, uint32_t id)
{
    if (id < cover->classes.count && cover->classes.items[id])
        return cover->classes.items[id];
    quality bits = quality_of_id(cover->groups->store, id) & cover->needs.quality;
    struct class_id *class = map_put(&cover->class_ids, &bits);
    while (id >= cover->classes.count)
        *ARRAY_PUSH(cover->classes) = 0;
    return cover->classes.items[id] = class->id = class->id ? class->id : id;
}

static struct subtotal *subtotal_for(struct cover *cover, const struct sum_key *sum_key, size_t span, uint32_t facts)
{
    uint32_t class = sum_key->quality ? class_of(cover, sum_key->quality) : 0;
    uint32_t key[KEY_NAMES + DIMENSION_COUNT + 1] = {(uint32_t)span, class, facts}, *next = key + KEY_NAMES;
    for (unsigned rest = cover->groups->dimensions; rest; rest &= rest - 1)
        *next++ = sum_key->names[__builtin_ctz(rest)];
    return (struct subtotal *)((char *)map_put(&cover->subtotals, key) + cover->subtotal_offset);
}

/* Stored sums are differences, whose running total may pass through anything. */
static void add_wrapping(int64_t *total, int64_t more)
{
    *total = (int64_t)((uint64_t)*total + (uint64_t)more);
}

static void add_sum(void *context, const struct sum *sum)
{
    struct cover *cover = context;
    if (cover->sieve->dimensions && !sieve_keeps(cover->sieve, sum->key.names))
        return;
    struct subtotal *subtotal =
        subtotal_for(cover, &sum->key, cover->span, facts_number(cover->wanted->facts, sum->key.names, NULL));
    int64_t *measure = subtotal->measures;
    subtotal->started += sum->values[VALUE_STARTED];
    subtotal->carried_in += cover->at_span_start ? sum->values[VALUE_CARRIED_IN] : 0;
    for (unsigned rest = cover->needs.measures; rest; rest &= rest - 1)
        add_wrapping(measure++, sum->values[VALUE_OF_MEASURE + __builtin_ctz(rest)]);
}

static int64_t length_and_id(const struct scanned_run *run, int column)
{
    int64_t id = db_integer(run->row, column), seconds = run->figures.amounts[AMOUNT_SECONDS];
    return known(id) && known(seconds) ? seconds << 32 | (~id & UINT32_MAX) : 0;
}

static void add_run(void *context, const struct scanned_run *run)
{
    struct cover *cover = context;
    const struct figures *figures = &run->figures;
    const struct span *spans = cover->groups->spans.items;
    int64_t totals[MEASURE_COUNT];
    size_t count = 0;
    for (unsigned rest = cover->needs.measures; rest; rest &= rest - 1)
        totals[count++] = measure_total((enum measure)__builtin_ctz(rest), figures);
    uint32_t facts = facts_number(cover->wanted->facts, run->key.names, run->row);
    int64_t longest = cover->wanted->longest ? length_and_id(run, (int)cover->wanted->facts->of_runs) : 0;
    int64_t first = known(figures->from) ? larger(figures->from, cover->stretch.since) : UNKNOWN;
    for (size_t span = groups_span_at(cover->groups, first); span < cover->groups->spans.count; span++) {
        int64_t since = larger(spans[span].window.since, cover->stretch.since);
        int64_t until = smaller_known(spans[span].window.until, cover->stretch.until);
        if (known(first) &&
            (!known(spans[span].window.since) || since >= until || since > figures_last_second(figures)))
            break;
        struct subtotal *subtotal = subtotal_for(cover, &run->key, span, facts);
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
    struct cover *cover = context;
    int64_t time = db_integer(run->row, (int)cover->wanted->facts->of_runs);
    size_t span = groups_span_at(cover->groups, time);
    if (span == cover->groups->spans.count || time < cover->groups->spans.items[span].window.since)
        return;
    uint32_t facts = facts_number(cover->wanted->facts, run->key.names, run->row);
    subtotal_for(cover, &run->key, span, facts)->unstarted++;
}

static void scan_with_facts(struct cover *cover, struct scan scan)
{
    struct buffer extra = {0};
    facts_add_columns(cover->wanted->facts, &extra);
    if (scan.extra)
        buffer_add_item(&extra, ", ", scan.extra);
    scan.extra = extra.length ? buffer_text(&extra) : NULL;
    scan.dimensions = cover->needs.dimensions;
    scan.context = cover;
    scan_runs(cover->sieve, &scan);
    buffer_release(&extra);
}

static void scan_stretch(struct cover *cover)
{
    bool longest = cover->wanted->longest;
    scan_with_facts(cover,
                    (struct scan){cover->stretch,
                                  .amounts = amounts_for(cover->needs.measures) | (longest ? 1U << AMOUNT_SECONDS : 0),
                                  .only_gpu_runs = cover->needs.only_gpu_runs, .extra = longest ? "r.job_id" : NULL,
                                  .visit = add_run});
    cover->stretch = ALL_HISTORY;
}

/* Parts of days that follow each other, as under --by hour, are scanned together. */
static void add_to_stretch(struct cover *cover, int64_t since, int64_t until)
{
    if (known(cover->stretch.since) && cover->stretch.until != since)
        scan_stretch(cover);
    cover->stretch = (struct window){known_or(cover->stretch.since, since), until};
}

static void cover_span(struct cover *cover, struct window span, struct window extent)
{
    struct store *store = cover->groups->store;
    cover->at_span_start = true;
    if (!known(span.since))
        sums_visit(store, true, UNDATED, &cover->needs, add_sum, cover);
    /* Beyond the data there is nothing to leave out, so a month that reaches there serves whole. */
    int64_t reach = span.until == extent.until ? INT64_MAX : span.until;
    for (int64_t time = span.since, next; time < span.until; time = next) {
        int64_t day = day_of_time(time), month = month_of_day(day);
        cover->at_span_start = time == span.since;
        if ((time == month_start(month) || time == extent.since) && (next = month_start(month + 1)) <= reach)
            sums_visit(store, true, month, &cover->needs, add_sum, cover);
        else if ((next = day_start(day + 1)) <= span.until && time == day_start(day))
            sums_visit(store, false, day, &cover->needs, add_sum, cover);
        else
            add_to_stretch(cover, time, smaller(next, span.until));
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

static void names_of_key(const struct cover *cover, const uint32_t *key, uint32_t names[DIMENSION_COUNT])
{
    key += KEY_NAMES;
    for (unsigned rest = cover->groups->dimensions; rest; rest &= rest - 1)
        names[__builtin_ctz(rest)] = *key++;
}

/* Whether runs with the shared subtotal's names were in that group in the span before; SIZE_MAX stands for any. */
static bool were_in_group(struct cover *cover, size_t group)
{
    struct earlier_groups earlier = {group, false};
    uint32_t names[DIMENSION_COUNT] = {0};
    names_of_key(cover, cover->sharing, names);
    groups_share(cover->groups, names, cover->sharing[KEY_SPAN] - 1, look_for_group, &earlier);
    return earlier.found;
}

static void add_share(void *context, const struct group_share *share)
{
    struct cover *cover = context;
    const struct subtotal *subtotal = (const void *)((const char *)cover->sharing + cover->subtotal_offset);
    const struct span *span = &cover->groups->spans.items[cover->sharing[KEY_SPAN]];
    int64_t carried = subtotal->carried_in;
    bool is_new = carried && (span->opens_bucket || !were_in_group(cover, share->group));
    bool is_new_to_all =
        carried && (span->opens_window || (cover->groups->splitting_count && !were_in_group(cover, SIZE_MAX)));
    uint32_t class = cover->sharing[KEY_CLASS];
    quality bits = class ? quality_of_id(cover->groups->store, class) : UINT64_MAX << QUALITY_FIRST_AMOUNT;
    struct usage *usage =
        map_put(cover->usage, &(struct usage_key){share->group, bits & cover->needs.quality, cover->sharing[KEY_FACTS],
                                                  cover->wanted->spans_apart ? cover->sharing[KEY_SPAN] : 0});
    usage->longest = larger(usage->longest, subtotal->longest);
    usage->unstarted += subtotal->unstarted;
    usage->unstarted_once += share->is_first ? subtotal->unstarted : 0;
    usage->started += subtotal->started;
    usage->jobs += subtotal->started + (is_new ? carried : 0);
    usage->started_once += share->is_first ? subtotal->started : 0;
    usage->jobs_once += share->is_first ? subtotal->started + (is_new_to_all ? carried : 0) : 0;
    const int64_t *measure = subtotal->measures;
    for (unsigned rest = cover->needs.measures; rest; rest &= rest - 1)
        add_wrapping(&usage->measures[__builtin_ctz(rest)], share_of(share, *measure++));
}

static void share_subtotals(struct cover *cover)
{
    for (size_t i = 0; i < cover->subtotals.count; i++) {
        uint32_t names[DIMENSION_COUNT] = {0};
        cover->sharing = map_at(&cover->subtotals, i);
        const struct subtotal *subtotal = (const void *)((const char *)cover->sharing + cover->subtotal_offset);
        /* What is left of runs that were taken out again. */
        if (!subtotal->started && !subtotal->carried_in && !subtotal->unstarted)
            continue;
        names_of_key(cover, cover->sharing, names);
        groups_share(cover->groups, names, cover->sharing[KEY_SPAN], add_share, cover);
    }
}

void cover_usage(struct groups *groups, struct sieve *sieve, const struct usage_needs *wanted, struct map *usage)
{
    struct sum_needs needs = wanted->sums;
    needs.dimensions = groups->dimensions | sieve->dimensions | wanted->facts->dimensions;
    size_t key_size = (KEY_NAMES + (size_t)__builtin_popcount(groups->dimensions) + 1) / 2 * sizeof(int64_t);
    size_t entry_size =
        key_size + sizeof(struct subtotal) + (size_t)__builtin_popcount(needs.measures) * sizeof(int64_t);
    struct cover cover = {groups,
                          sieve,
                          needs,
                          wanted,
                          {.key_size = key_size, .entry_size = entry_size},
                          key_size,
                          .class_ids = MAP_OF(struct class_id),
                          .stretch = ALL_HISTORY,
                          .usage = usage};
    if (sieve->filters_job_names || sieve->only_array_tasks || wanted->facts->of_runs || wanted->longest) {
        /* The sums know nothing of single runs. */
        cover.stretch = groups->selection->window;
        scan_stretch(&cover);
    } else {
        struct window extent = history_extent(groups->store);
        for (cover.span = 0; cover.span < groups->spans.count; cover.span++)
            cover_span(&cover, groups->spans.items[cover.span].window, extent);
        if (known(cover.stretch.since))
            scan_stretch(&cover);
    }
    if (wanted->unstarted)
        scan_with_facts(&cover, (struct scan){groups->selection->window, .extra = "coalesce(r.end_time, r.submit_time)",
                                              .visit = add_unstarted, .runs = RUNS_UNSTARTED});
    share_subtotals(&cover);
    map_release(&cover.subtotals);
    map_release(&cover.class_ids);
    free(cover.classes.items);
}
