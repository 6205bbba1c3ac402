/* Months, and the terms on which each is billed: the rates, the cost centres and the policy. */
#pragma once

#include "billing/terms/cost_centers.h"
#include "billing/terms/rate_card.h"

struct billing_month {
    int64_t number;
    struct window window; /* an open month begins and ends where closed neighbours do, in whatever zone they were */
    bool is_closed;

    /* The rest is only for closed months. */
    symbol timezone;
    int64_t fingerprint;
    bool is_detached;    /* runs of it were deleted, or their cluster was named, so the history is no full record */
    bool waives_unknown; /* unknown amounts go unbilled */
    int64_t closing, last_count, last_posting; /* ids of postings; a restatement after the last count is pending */
};

struct billing_month month_load(struct store *store, int64_t number);

/* The month that shows a closed month's corrections. */
int64_t first_open_month_after(struct store *store, int64_t number);

struct dated_card {
    struct card card;
    int64_t edition;
    int64_t posted_at; /* UNKNOWN for the month's own card */
};

struct terms {
    ARRAY(struct dated_card) cards; /* the month's own, then those that gave it the prices it lacked */
    struct center_map map;
    int64_t map_edition;
    symbol charge, refund_states;
};

void terms_of_today(struct terms *terms, struct store *store);

/* A closed month's terms just after one of its postings. */
void terms_of_posting(struct terms *terms, struct store *store, const struct billing_month *month, int64_t posting);

/* A closed month's terms for what is posted next: its latest, and then today's card. */
void terms_of_recount(struct terms *terms, struct store *store, const struct billing_month *month);

/* Adds the times at which a price or a cost centre can change. */
void terms_add_changes(const struct terms *terms, struct times *changes);
void terms_release(struct terms *terms);
