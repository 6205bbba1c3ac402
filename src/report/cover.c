#include "report/cover.h"

#include "store/dictionary.h"

/* The sums of one span, before facets share them out: a split of the whole is the same however the data came in. */
struct subtotal {
    int64_t started, carried_in;
    int64_t measures[]; /* only the needed ones */
};

struct cover {
    struct groups *groups;
    struct sieve *sieve;
    struct sum_needs needs;
    struct map subtotals; /* the key is the span, the quality's class, and the groups' dimensions */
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

static struct subtotal *subtotal_for(struct cover *cover, const struct sum_key *sum_key, size_t span)
{
    uint32_t key[DIMENSION_COUNT + 3] = {(uint32_t)span, class_of(cover, sum_key->quality)}, *next = key + 2;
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
    struct subtotal *subtotal = subtotal_for(cover, &sum->key, cover->span);
    int64_t *measure = subtotal->measures;
    subtotal->started += sum->values[VALUE_STARTED];
    subtotal->carried_in += cover->at_span_start ? sum->values[VALUE_CARRIED_IN] : 0;
    for (unsigned rest = cover->needs.measures; rest; rest &= rest - 1)
        add_wrapping(measure++, sum->values[VALUE_OF_MEASURE + __builtin_ctz(rest)]);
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
    int64_t first = known(figures->from) ? larger(figures->from, cover->stretch.since) : UNKNOWN;
    for (size_t span = groups_span_at(cover->groups, first); span < cover->groups->spans.count; span++) {
        int64_t since = larger(spans[span].window.since, cover->stretch.since);
        int64_t until = smaller_known(spans[span].window.until, cover->stretch.until);
        if (known(first) &&
            (!known(spans[span].window.since) || since >= until || since > figures_last_second(figures)))
            break;
        struct subtotal *subtotal = subtotal_for(cover, &run->key, span);
        subtotal->started += figures->from >= since;
        subtotal->carried_in += figures->from < since && since == spans[span].window.since;
        for (size_t i = 0; i < count; i++)
            add_wrapping(&subtotal->measures[i], share_between(totals[i], figures, since, until));
    }
}

static void scan_stretch(struct cover *cover)
{
    scan_runs(cover->sieve, &(struct scan){cover->stretch, cover->needs.dimensions, amounts_for(cover->needs.measures),
                                           cover->needs.only_gpu_runs, NULL, add_run, cover});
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
    key += 2;
    for (unsigned rest = cover->groups->dimensions; rest; rest &= rest - 1)
        names[__builtin_ctz(rest)] = *key++;
}

/* Whether runs with the shared subtotal's names were in that group in the span before; SIZE_MAX stands for any. */
static bool were_in_group(struct cover *cover, size_t group)
{
    struct earlier_groups earlier = {group, false};
    uint32_t names[DIMENSION_COUNT] = {0};
    names_of_key(cover, cover->sharing, names);
    groups_share(cover->groups, names, cover->sharing[0] - 1, look_for_group, &earlier);
    return earlier.found;
}

static void add_share(void *context, const struct group_share *share)
{
    struct cover *cover = context;
    const struct subtotal *subtotal = (const void *)((const char *)cover->sharing + cover->subtotal_offset);
    const struct span *span = &cover->groups->spans.items[cover->sharing[0]];
    int64_t carried = subtotal->carried_in;
    bool is_new = carried && (span->opens_bucket || !were_in_group(cover, share->group));
    bool is_new_to_all =
        carried && (span->opens_window || (cover->groups->splitting_count && !were_in_group(cover, SIZE_MAX)));
    struct usage *usage =
        map_put(cover->usage, (uint64_t[]){share->group, quality_of_id(cover->groups->store, cover->sharing[1]) &
                                                             cover->needs.quality});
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
        if (!subtotal->started && !subtotal->carried_in)
            continue;
        names_of_key(cover, cover->sharing, names);
        groups_share(cover->groups, names, cover->sharing[0], add_share, cover);
    }
}

void cover_window(struct groups *groups, struct sieve *sieve, struct sum_needs needs, struct map *usage)
{
    needs.dimensions = groups->dimensions | sieve->dimensions;
    size_t key_size = ((size_t)__builtin_popcount(groups->dimensions) + 3) / 2 * sizeof(int64_t);
    size_t entry_size =
        key_size + sizeof(struct subtotal) + (size_t)__builtin_popcount(needs.measures) * sizeof(int64_t);
    struct cover cover = {groups,
                          sieve,
                          needs,
                          {.key_size = key_size, .entry_size = entry_size},
                          key_size,
                          .class_ids = MAP_OF(struct class_id),
                          .stretch = ALL_HISTORY,
                          .usage = usage};
    if (sieve->filters_job_names) {
        /* The sums know no job names. */
        cover.stretch = groups->selection->window;
        scan_stretch(&cover);
    } else {
        struct window extent = history_extent(groups->store);
        for (cover.span = 0; cover.span < groups->spans.count; cover.span++)
            cover_span(&cover, groups->spans.items[cover.span].window, extent);
        if (known(cover.stretch.since))
            scan_stretch(&cover);
    }
    share_subtotals(&cover);
    map_release(&cover.subtotals);
    map_release(&cover.class_ids);
    free(cover.classes.items);
}
