#include "billing/money.h"
#include "billing/pricing/billable_usage.h"
#include "billing/terms/rate_card.h"
#include "billing/terms/rate_card_table.sql.h"
#include "usage/aggregate.h"

/* What the history says about the rows of a card. */
struct survey {
    const struct card *card;
    int64_t time;
    bool *applies;   /* for each rate */
    struct map seen; /* each selector's names, in lower case */
};

struct seen_name {
    struct {
        uint32_t selector;
        symbol name;
    } key;
};

static void survey_sum(void *context, const struct billable_usage *sum)
{
    struct survey *survey = context;
    const struct card *card = survey->card;
    struct gpu_share gpus[MAX_PORTIONS];
    for (size_t type = gpu_mix_shares(sum->names[BY_GPU_MIX], gpus); type--;) {
        struct rate_key key = {0,
                               {sum->names[BY_ACCOUNT], sum->names[BY_QOS], gpus[type].type, sum->names[BY_PARTITION],
                                sum->names[BY_CLUSTER]}};
        for (uint32_t i = 0; i < SELECTOR_COUNT; i++)
            map_put(&survey->seen, (uint32_t[]){i, symbol_in_lower_case(symbol_slice(key.names[i]))});
        for (size_t i = 0; i < card->priced.count; i++) {
            key.resource = card->priced.items[i];
            const struct rate *rate = card_find(card, key, survey->time);
            if (rate && sum->totals[resource_named(symbol_slice(key.resource))])
                survey->applies[rate - card->rates.items] = true;
        }
    }
}

static void survey_history(struct store *store, struct survey *survey, struct window extent)
{
    struct times changes = {0};
    card_add_changes(survey->card, &changes);
    for (int64_t until, since = extent.since; since < extent.until; since = until) {
        until = next_change(&changes, since, extent.until);
        survey->time = since;
        billable_sum(store, (struct window){since, until}, 0, survey_sum, survey);
    }
    free(changes.of.items);
}

/* Empty if the row has applied, or may yet. */
static void explain_idle_row(struct store *store, const struct survey *survey, const struct rate *rate,
                             struct window extent, struct buffer *why)
{
    const char *resource = symbol_text(rate->key.resource);
    for (uint32_t i = 0; i < SELECTOR_COUNT && !why->length; i++)
        if (rate->key.names[i] && !map_find(&survey->seen, (uint32_t[]){i, rate->key.names[i]}))
            buffer_format(why, "no run has the %s '%s'", selector_names[i], symbol_text(rate->key.names[i]));
    if (!why->length && strchr(resource, '/') && !db_run(&store->db, sql_is_allocated, "t", resource))
        buffer_format(why, "no run has the TRES '%s'", resource);
    if (why->length || survey->applies[rate - survey->card->rates.items] || rate->validity.since >= extent.until)
        return;
    buffer_add_text(why, rate->validity.until <= extent.since
                             ? "it ends before the first run"
                             : "no run matches it that a more specific or later row does not take");
}

static int by_line(const void *first, const void *second)
{
    return compare_numbers((*(const struct rate *const *)first)->line, (*(const struct rate *const *)second)->line);
}

static void add_rate(struct table *table, const struct card *card, const struct rate *rate)
{
    const symbol *names = rate->key.names;
    struct label price = label_of_decimal(rate->price, PRICE_DECIMALS, CENT_DECIMALS);
    table_add_row(table, (struct value[]){date_value(rate->validity.since), date_value(rate->validity.until),
                                          symbol_value(names[SELECT_CLUSTER]), symbol_value(names[SELECT_PARTITION]),
                                          symbol_value(names[SELECT_QOS]), symbol_value(names[SELECT_ACCOUNT]),
                                          symbol_value(names[SELECT_GPU_TYPE]), symbol_value(rate->key.resource),
                                          decimal_value(&price), symbol_value(card->currency)});
}

void card_show(struct store *store, const struct sheet *sheet, struct table *table)
{
    static const struct table_column columns[] = {
        {"from", "From", UNIT_DATE, .is_key = true},
        {"until", "Until", UNIT_DATE, .is_key = true, .hide_if_empty = true},
        {"cluster", "Cluster", .is_key = true, .hide_if_empty = true},
        {"partition", "Partition", .is_key = true, .hide_if_empty = true},
        {"qos", "QOS", .is_key = true, .hide_if_empty = true},
        {"account", "Account", .is_key = true, .hide_if_empty = true},
        {"gpu_type", "GPU type", .is_key = true, .hide_if_empty = true},
        {"resource", "Resource", .is_key = true},
        {"price", "Price", .is_key = true},
        {"currency", "Currency", .is_key = true},
    };
    struct card card;
    struct error error;
    struct buffer why = {0};
    card_from_sheet(&card, sheet, NULL, &error);
    add_columns(table, columns, COUNT_OF(columns));
    struct survey survey = {&card, .applies = allocate(card.rates.count, sizeof(bool)),
                            .seen = MAP_OF(struct seen_name)};
    struct window extent = history_extent(store);
    if (card.rates.count)
        survey_history(store, &survey, extent);
    const struct rate **rates = allocate(card.rates.count, sizeof(const struct rate *));
    for (size_t i = 0; i < card.rates.count; i++)
        rates[i] = &card.rates.items[i];
    qsort(rates, card.rates.count, sizeof(const struct rate *), by_line);
    for (size_t i = 0; i < card.rates.count; i++) {
        add_rate(table, &card, rates[i]);
        why.length = 0;
        if (known(extent.since))
            explain_idle_row(store, &survey, rates[i], extent, &why);
        if (why.length)
            table_add_note(table, "The %s rate in line %" PRId64 " never applies: %s.",
                           symbol_text(rates[i]->key.resource), rates[i]->line, buffer_text(&why));
    }
    free(rates);
    free(survey.applies);
    map_release(&survey.seen);
    buffer_release(&why);
    card_release(&card);
}
