#include "billing/ledger/month_lines.h"
#include "billing/money.h"
#include "billing/terms/budgets.h"

#define RATE_SPAN (30 * DAY)
#define MILLIONTHS_PER_CENT 10000

/* A month, or a part of one. */
struct stretch {
    struct stretch_key {
        struct window window;
        int64_t in_hours;
    } key;
    struct map lines;
};

void spending_init(struct spending *spending, struct store *store)
{
    *spending = (struct spending){store, MAP_OF(struct stretch)};
}

/* Hours are counted by charging them at no price, whatever the card and the policy say. */
static void count_hours(struct store *store, const struct billing_month *month, struct window window, struct map *lines)
{
    struct terms terms;
    terms_of_today(&terms, store);
    card_release(&terms.cards.items[0].card);
    terms.cards.items[0].card = (struct card){0};
    terms.charge = terms.refund_states = 0;
    *ARRAY_PUSH(terms.cards.items[0].card.priced) = resource_symbol(RESOURCE_CPU);
    *ARRAY_PUSH(terms.cards.items[0].card.priced) = resource_symbol(RESOURCE_GPU);
    usage_lines(store, &terms, month, window, lines);
    terms_release(&terms);
}

/* A correction counts in the month that it corrects, and a manual credit at the beginning of its month. */
static void count_money(struct store *store, const struct billing_month *month, struct window window, struct map *lines)
{
    struct terms terms;
    bool has_start = window.since == month->window.since;
    if (month->is_closed)
        terms_of_recount(&terms, store, month);
    else
        terms_of_today(&terms, store);
    if (has_start)
        credit_lines(store, &terms, month, lines);
    if (month->is_closed && has_start && window.until == month->window.until) {
        lines_load_billed(store, month->number, (struct line_key){.corrects = (int32_t)month->number}, lines);
        if (needs_recount(store, month))
            correction_lines(store, month, 0, lines);
    } else {
        usage_lines(store, &terms, month, window, lines);
    }
    terms_release(&terms);
}

static const struct map *lines_of(struct spending *spending, const struct billing_month *month, struct window window,
                                  bool in_hours)
{
    struct stretch *stretch = map_put(&spending->stretches, &(struct stretch_key){window, in_hours});
    if (!stretch->lines.entry_size) {
        stretch->lines = NO_LINES;
        (in_hours ? count_hours : count_money)(spending->store, month, window, &stretch->lines);
    }
    return &stretch->lines;
}

static bool names_match(symbol wanted, symbol name)
{
    return !wanted || slice_is(symbol_slice(name), symbol_text(wanted));
}

struct use {
    int64_t total, credited; /* the second is a part of the first */
    bool has_known, has_unknown;
};

static void add_use(struct use *use, const struct budget *budget, const struct map *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        const struct invoice_line *line = map_at(lines, i);
        if (!names_match(budget->account, line->key.account) ||
            !names_match(budget->cost_center, line->key.cost_center) ||
            (budget->resource && budget->resource != line->key.resource))
            continue;
        int64_t amount = budget->resource ? line->tally.quantity
                         : known(line->tally.cents) && line->key.currency == budget->unit
                             ? scale(line->tally.cents, MILLIONTHS_PER_CENT, 1)
                             : UNKNOWN;
        *(known(amount) ? &use->has_known : &use->has_unknown) = true;
        use->total = add_capped(use->total, known_or(amount, 0));
        use->credited += line->key.credit ? known_or(amount, 0) : 0;
    }
}

static struct use use_between(struct spending *spending, const struct budget *budget, int64_t since, int64_t until)
{
    struct use use = {0};
    for (int64_t number = month_of_time(since) - 1; number <= month_of_time(until) + 1; number++) {
        struct billing_month month = month_load(spending->store, number);
        struct window window = {larger(since, month.window.since), smaller(until, month.window.until)};
        if (window.since < window.until)
            add_use(&use, budget, lines_of(spending, &month, window, budget->resource));
    }
    return use;
}

/* The first day by whose end all of the budget was used. */
static int64_t day_of_exhaustion(struct spending *spending, const struct budget *budget, int64_t until)
{
    int64_t low = day_of_time(budget->validity.since), high = day_of_time(until - 1);
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (use_between(spending, budget, budget->validity.since, day_start(middle + 1)).total >= budget->size)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct outlook spending_outlook(struct spending *spending, const struct budget *budget, int64_t now)
{
    int64_t since = budget->validity.since, until = smaller(now, budget->validity.until);
    struct use use = use_between(spending, budget, since, until);
    struct outlook outlook = {UNKNOWN, UNKNOWN, UNKNOWN, use.has_unknown};
    if (!budget->resource && !known(edition_in_force(spending->store, &card_kind)))
        outlook.is_partial = true;
    if (outlook.is_partial && !use.has_known)
        return outlook;
    outlook.used = use.total;
    if (use.total > 0 && use.total >= budget->size)
        outlook.runs_out = day_of_exhaustion(spending, budget, until);
    if (now <= since || now >= budget->validity.until)
        return outlook;
    int64_t span = smaller(now - since, RATE_SPAN);
    struct use recent = use_between(spending, budget, now - span, now);
    int64_t rate = recent.total - recent.credited;
    outlook.daily = divide_rounding((wide_int)rate * DAY, span);
    int64_t seconds_left =
        rate > 0 && use.total < budget->size ? scale(budget->size - use.total, span, rate) : INT64_MAX;
    if (seconds_left < LATEST_TIME - now)
        outlook.runs_out = day_of_time(now + seconds_left);
    return outlook;
}

void spending_release(struct spending *spending)
{
    for (size_t i = 0; i < spending->stretches.count; i++)
        map_release(&((struct stretch *)map_at(&spending->stretches, i))->lines);
    map_release(&spending->stretches);
}
