/* hourly_price(resource, cluster, partition, qos, account, gpu_type, time) and currency(), for estimates in reports. */
#include "billing/terms/terms.h"
#include "report/extension.h"

#include <math.h>

enum {
    PRICE_ARGUMENTS = 7
};

struct prices {
    struct term_cache terms;
    const struct card *card; /* NULL until it is needed */
    struct map found;
};

/* The price that was last found for a key. */
struct found_price {
    struct term_key key;
    struct window validity; /* between two dates of the card */
    double price;           /* NAN without a rate */
};

static const struct card *card_of(struct prices *prices)
{
    if (!prices->card)
        prices->card = card_in_force(&prices->terms);
    return prices->card;
}

static void find_price(struct found_price *found, const struct card *card, int64_t time)
{
    struct gpu_share shares[MAX_PORTIONS];
    struct term_key key = found->key;
    size_t count = gpu_mix_shares(key.names[SELECT_GPU_TYPE], shares);
    double weighted = 0, weights = 0;
    for (size_t i = 0; i < count; i++) {
        key.names[SELECT_GPU_TYPE] = shares[i].type;
        const struct term *rate = card_find(card, key, time);
        weighted += (rate ? (double)rate->amount / 1e12 : NAN) * (double)shares[i].weight;
        weights += (double)shares[i].weight;
    }
    found->price = weighted / weights;
    found->validity = (struct window){UNKNOWN, INT64_MAX};
    for (size_t i = 0; i < 2 * card->edition.rows.count; i++) {
        struct window validity = card->edition.rows.items[i / 2].validity;
        int64_t change = i % 2 ? validity.until : validity.since;
        if (change <= time)
            found->validity.since = larger(found->validity.since, change);
        else
            found->validity.until = smaller(found->validity.until, change);
    }
}

static symbol name_argument(sqlite3_value *argument)
{
    return symbol_of(slice_of((const char *)sqlite3_value_text(argument)));
}

static void hourly_price(sqlite3_context *result, int count, sqlite3_value **arguments)
{
    static const enum selector order[] = {SELECT_CLUSTER, SELECT_PARTITION, SELECT_QOS, SELECT_ACCOUNT,
                                          SELECT_GPU_TYPE};
    struct prices *prices = sqlite3_user_data(result);
    const struct card *card = card_of(prices);
    if (!card->currency)
        return;
    sqlite3_value *when = arguments[count - 1];
    int64_t time = sqlite3_value_type(when) == SQLITE_NULL ? clock_now() : sqlite3_value_int64(when);
    struct term_key key = {.names[RATE_RESOURCE] = name_argument(arguments[0])};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        key.names[order[i]] = name_argument(arguments[i + 1]);
    struct found_price *found = map_put(&prices->found, &key);
    if (!window_holds(found->validity, time))
        find_price(found, card, time);
    if (!isnan(found->price))
        sqlite3_result_double(result, found->price);
}

static void currency(sqlite3_context *result, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    symbol code = card_of(sqlite3_user_data(result))->currency;
    if (code)
        sqlite3_result_text(result, symbol_text(code), -1, SQLITE_STATIC);
}

static void *attach(struct store *store, const struct selection *selection)
{
    (void)selection;
    struct prices *prices = allocate(1, sizeof *prices);
    *prices = (struct prices){{.store = store}, .found = MAP_OF(struct found_price)};
    sqlite3_create_function(store->db.handle, "hourly_price", PRICE_ARGUMENTS, SQLITE_UTF8, prices, hourly_price, NULL,
                            NULL);
    sqlite3_create_function(store->db.handle, "currency", 0, SQLITE_UTF8 | SQLITE_DETERMINISTIC, prices, currency, NULL,
                            NULL);
    return prices;
}

static void detach(struct store *store, void *state)
{
    struct prices *prices = state;
    sqlite3_create_function(store->db.handle, "hourly_price", PRICE_ARGUMENTS, SQLITE_UTF8, NULL, NULL, NULL, NULL);
    sqlite3_create_function(store->db.handle, "currency", 0, SQLITE_UTF8, NULL, NULL, NULL, NULL);
    term_cache_release(&prices->terms);
    map_release(&prices->found);
    free(prices);
}

static void add_price_changes(void *prices, struct times *changes)
{
    edition_add_changes(&card_of(prices)->edition, changes);
}

const struct extension extension_prices = {.attach = attach, .detach = detach, .add_changes = add_price_changes};
