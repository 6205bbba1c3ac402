/* The lines of invoices: added up exactly, rounded once, and kept for good when their month is closed. */
#pragma once

#include "billing/terms/rate_card.h"

struct line_key {
    int64_t price;           /* UNKNOWN without a rate, and for a manual credit */
    int32_t month, corrects; /* that shows it, and the closed one that it corrects or 0 */
    uint32_t credit;         /* the number of a manual credit, or 0 */
    uint16_t is_refund;
    uint16_t is_unknown; /* how much was held */
    symbol cluster, account, partition, qos, resource, gpu_type, currency;
    symbol cost_center; /* last, because lines that differ only in it are rounded together */
};

struct line_tally {
    wide_int exact;          /* the resource's measure, times WHOLE_SHARE */
    int64_t quantity, cents; /* rounded; either may be UNKNOWN */
};

struct invoice_line {
    struct line_key key;
    struct line_tally tally;
};

#define NO_LINES MAP_OF(struct invoice_line)

static inline bool line_is_unpriced(const struct line_key *key)
{
    return !key->credit && (!known(key->price) || key->is_unknown);
}

/* usage, credit, correction or unpriced. */
const char *line_kind(const struct line_key *key);

/* NULL for a manual credit. */
const char *line_unit(const struct line_key *key);

/* What some unpriced lines are about, each once. */
struct unpriced_list {
    struct map subjects; /* of symbols, such as "gpu h200 of account ml in partition gpu" */
    bool lacks_rates, lacks_quantities;
};

#define NOTHING_UNPRICED                                                                                               \
    ((struct unpriced_list){.subjects = {.key_size = sizeof(symbol), .entry_size = sizeof(symbol)}})

void unpriced_list_add(struct unpriced_list *list, const struct line_key *key);

/* Releases the list and puts it in words, with what to do if `advises`. NULL if it is empty. */
const char *unpriced_list_finish(struct unpriced_list *list, bool advises);

/* Empties the line if it has a rate and lacks only its quantity. Returns whether it did. */
bool line_waive_unknown(struct invoice_line *line);

/* Adds what is known of the rounded numbers. A sum starts as NOTHING_KNOWN. */
void tally_add(struct line_tally *sum, const struct line_tally *more);

#define NOTHING_KNOWN ((struct line_tally){0, UNKNOWN, UNKNOWN})

/* Rounds the parts of a line, so that they add up to its rounded numbers. */
void tally_share_out(const struct line_key *key, const struct line_tally *whole, struct line_tally *const *parts,
                     size_t count);

/* Works out quantities and amounts. What several cost centres share is rounded as a whole, so that no cent is lost. */
void lines_round(struct map *lines);

/* Adds or, with a sign of -1, takes away rounded lines. */
void lines_add(struct map *lines, const struct map *more, int64_t sign);

/* Drops the lines that say nothing, and puts the rest in the order of an invoice. */
void lines_tidy(struct map *lines);

void lines_store(struct store *store, const struct map *lines);

/* Adds the lines of a closed month's invoice. */
void lines_load(struct store *store, int64_t month, struct map *lines);

/* Adds all that was billed for the runs of a closed month, then and since, under the month and `corrects` of `as`. */
void lines_load_billed(struct store *store, int64_t month, struct line_key as, struct map *lines);
