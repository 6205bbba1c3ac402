#include "billing/terms/rate_card.h"

#include "billing/money.h"

const struct resource_info resources[] = {
    [RESOURCE_CPU] = {"cpu,cpus,core,cores", "hour", MEASURE_CPU_SECONDS, HOUR},
    [RESOURCE_MEM] = {"mem,memory", "GiB-hour", MEASURE_MEM_MIB_SECONDS, 1024 * HOUR},
    [RESOURCE_GPU] = {"gpu,gpus,gres/gpu", "hour", MEASURE_GPU_SECONDS, HOUR},
    [RESOURCE_NODE] = {"node,nodes", "hour", MEASURE_NODE_SECONDS, HOUR},
    [RESOURCE_BILLING] = {"billing", "hour", MEASURE_BILLING_SECONDS, HOUR},
    [RESOURCE_ENERGY] = {"energy", "kWh", MEASURE_ENERGY_JOULES, 1000 * HOUR},
    [RESOURCE_OTHER] = {"", "hour", MEASURE_SECONDS, HOUR},
};

const char *const selector_names[] = {"account", "QOS", "GPU type", "partition", "cluster"};

enum {
    FROM = SELECTOR_COUNT,
    UNTIL,
    RESOURCE,
    PRICE,
    CURRENCY
};

static const struct sheet_column columns[] = {
    [SELECT_ACCOUNT] = {"account", SHEET_TEXT, false},
    [SELECT_QOS] = {"qos", SHEET_TEXT, false},
    [SELECT_GPU_TYPE] = {"gpu_type", SHEET_TEXT, false},
    [SELECT_PARTITION] = {"partition", SHEET_TEXT, false},
    [SELECT_CLUSTER] = {"cluster", SHEET_TEXT, false},
    [FROM] = {"from", SHEET_DATE, true},
    [UNTIL] = {"until", SHEET_DATE, false},
    [RESOURCE] = {"resource", SHEET_TEXT, true},
    [PRICE] = {"price", SHEET_QUANTITY, true},
    [CURRENCY] = {"currency", SHEET_TEXT, true},
    {0},
};

struct first_rate {
    struct rate_key key;
    size_t index;
};

enum resource resource_named(struct slice name)
{
    for (enum resource resource = 0; resource < RESOURCE_OTHER; resource++)
        for (struct slice names = slice_of(resources[resource].names); names.length;)
            if (slice_equal(take_until(&names, ','), name))
                return resource;
    return RESOURCE_OTHER;
}

symbol resource_symbol(enum resource resource)
{
    const char *names = resources[resource].names;
    return symbol_of((struct slice){names, strcspn(names, ",")});
}

static bool read_resource(struct rate *rate, struct slice text, struct error *error)
{
    symbol name = symbol_in_lower_case(text), *gpu_type = &rate->key.names[SELECT_GPU_TYPE];
    struct slice rest = symbol_slice(name);
    enum resource resource = resource_named(rest);
    if (take_word(&rest, "gres/gpu:") || take_word(&rest, "gpu:")) {
        if (*gpu_type && *gpu_type != symbol_of(rest))
            return fail(error, "resource '%.*s' and gpu_type name different GPUs", QUOTED(text));
        *gpu_type = symbol_of(rest);
        resource = RESOURCE_GPU;
    }
    rate->key.resource = resource == RESOURCE_OTHER ? name : resource_symbol(resource);
    /* Every TRES that a site can add is TYPE/NAME. A misspelled "cpu" would leave CPUs free. */
    size_t type_length = strspn(symbol_text(name), "abcdefghijklmnopqrstuvwxyz");
    return resource != RESOURCE_OTHER || (type_length && symbol_text(name)[type_length] == '/') ||
           fail(error,
                "unknown resource '%.*s'; use cpu, gpu, mem, node, billing, energy, or a TRES such as "
                "license/abaqus",
                QUOTED(text));
}

static bool read_price(struct card *card, struct rate *rate, const struct sheet_cell *cells, struct error *error)
{
    const struct sheet_cell *price = &cells[PRICE];
    symbol currency = currency_named(cells[CURRENCY].text);
    if (!currency)
        return fail(error, "currency '%.*s' is not a code such as EUR", QUOTED(cells[CURRENCY].text));
    if (card->currency && card->currency != currency)
        return fail(error, "mixed currencies: %s here and %s above; a card has one currency", symbol_text(currency),
                    symbol_text(card->currency));
    card->currency = currency;
    if (!currency_fits(currency, price->unit))
        return fail(error, "the price is in '%.*s', and the currency is %s", QUOTED(price->unit),
                    symbol_text(currency));
    if (fixed_point_parse(price->text, PRICE_DECIMALS, &rate->price) != DECIMAL_EXACT || rate->price < 0)
        return fail(error, "price '%.*s' is not from 0 to 9000000 with at most 12 decimals", QUOTED(price->text));
    return true;
}

static int by_key_and_latest(const void *first, const void *second)
{
    const struct rate *a = first, *b = second;
    int order = memcmp(&a->key, &b->key, sizeof a->key);
    order = order ? order : compare_numbers(b->validity.since, a->validity.since);
    return order ? order : compare_numbers(a->line, b->line);
}

/* The larger the number, the more specific the row. */
static unsigned selector_bit(size_t selector)
{
    return 1U << (SELECTOR_COUNT - 1 - selector);
}

static bool index_rates(struct card *card, const struct sheet *sheet, struct error *error)
{
    if (card->rates.count)
        qsort(card->rates.items, card->rates.count, sizeof *card->rates.items, by_key_and_latest);
    for (size_t i = 0; i < card->rates.count; i++) {
        const struct rate *rate = &card->rates.items[i];
        unsigned shape = 0;
        if (!map_find(&card->firsts, &rate->key))
            ((struct first_rate *)map_put(&card->firsts, &rate->key))->index = i;
        else if (rate[-1].validity.since == rate->validity.since)
            return sheet_fail(sheet, rate->line, error,
                              "this row ties with line %" PRId64 ": both price %s for the same runs from the same "
                              "date; remove one",
                              rate[-1].line, symbol_text(rate->key.resource));
        if (!i || rate[-1].key.resource != rate->key.resource)
            *ARRAY_PUSH(card->priced) = rate->key.resource;
        for (size_t selector = 0; selector < SELECTOR_COUNT; selector++)
            shape |= rate->key.names[selector] ? selector_bit(selector) : 0;
        card->shapes |= 1U << shape;
    }
    return true;
}

bool card_from_sheet(struct card *card, const struct sheet *sheet, const struct zone *zone, struct error *error)
{
    *card = (struct card){.firsts = MAP_OF(struct first_rate)};
    for (size_t i = 0; i < sheet->rows.count; i++) {
        const struct sheet_cell *cells = sheet->rows.items[i].cells;
        struct rate rate = {.validity = row_validity(&cells[FROM], &cells[UNTIL], zone),
                            .line = sheet->rows.items[i].line};
        for (size_t selector = 0; selector < SELECTOR_COUNT; selector++)
            if (!slice_is(cells[selector].text, "*"))
                rate.key.names[selector] = symbol_in_lower_case(cells[selector].text);
        if (!read_resource(&rate, cells[RESOURCE].text, error) || !read_price(card, &rate, cells, error))
            return sheet_fail(sheet, rate.line, error, "%s", error->message);
        if (!check_validity(sheet, rate.line, rate.validity, error))
            return false;
        *ARRAY_PUSH(card->rates) = rate;
    }
    return index_rates(card, sheet, error);
}

void card_load(struct card *card, struct store *store, int64_t edition, const struct zone *zone)
{
    struct sheet sheet;
    struct error error;
    edition_load(store, &card_kind, edition, &sheet);
    if (!card_from_sheet(card, &sheet, zone, &error))
        die(STATUS_FAILED, "the rate card no longer holds: %s", error.message);
    sheet_release(&sheet);
}

const struct rate *card_find(const struct card *card, struct rate_key run, int64_t time)
{
    for (size_t i = 0; i < SELECTOR_COUNT; i++)
        run.names[i] = symbol_in_lower_case(symbol_slice(run.names[i]));
    for (uint32_t shapes = card->shapes; shapes;) {
        unsigned shape = 31 - (unsigned)__builtin_clz(shapes);
        struct rate_key key = {.resource = run.resource};
        bool has_all = true;
        shapes &= ~(1U << shape);
        for (size_t i = 0; i < SELECTOR_COUNT; i++)
            if (shape & selector_bit(i)) {
                key.names[i] = run.names[i];
                has_all &= run.names[i] != 0;
            }
        const struct first_rate *first = has_all ? map_find(&card->firsts, &key) : NULL;
        for (size_t i = first ? first->index : card->rates.count;
             i < card->rates.count && memcmp(&card->rates.items[i].key, &key, sizeof key) == 0; i++)
            if (window_holds(card->rates.items[i].validity, time))
                return &card->rates.items[i];
    }
    return NULL;
}

void card_add_changes(const struct card *card, struct times *changes)
{
    for (size_t i = 0; i < card->rates.count; i++)
        add_changes(changes, card->rates.items[i].validity);
}

void card_release(struct card *card)
{
    free(card->rates.items);
    free(card->priced.items);
    map_release(&card->firsts);
}

static bool check_card(const struct sheet *sheet, struct error *error)
{
    struct card card;
    bool holds = card_from_sheet(&card, sheet, NULL, error);
    card_release(&card);
    return holds && (sheet->rows.count || fail(error, "%s: it has no rates below its header", sheet->name));
}

const struct sheet_kind card_kind = {"rates", "Rate card", columns, check_card, card_show};
