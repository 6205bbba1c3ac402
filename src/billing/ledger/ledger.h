/* The runs behind closed months, each as it was billed. They outlast whatever happens to the history. */
#pragma once

#include "billing/pricing/billable_usage.h"
#include "store/bulk.h"

struct ledger {
    struct store *store;
    ARRAY(symbol) names; /* by id */
    struct map name_ids;
};

void ledger_open(struct ledger *ledger, struct store *store);
void ledger_close(struct ledger *ledger);

/* Visits the runs that a month had been billed for just after one of its postings. */
void ledger_visit(struct ledger *ledger, int64_t month, int64_t posting, billable_visitor *visit, void *context);

/* A run comes into the ledger with a sign of 1, and is taken back with -1. */
typedef void change_visitor(void *context, const struct billable_usage *run, int64_t sign);

/* Visits what a posting changed. */
void ledger_visit_posting(struct ledger *ledger, int64_t month, int64_t posting, change_visitor *visit, void *context);

/* `id` is a run's stored_id. */
void ledger_read(struct ledger *ledger, int64_t id, struct billable_usage *run);

struct ledger_writer {
    struct ledger *ledger;
    int64_t posting, count; /* of the changes so far */
    struct bulk rows;
};

void ledger_writer_init(struct ledger_writer *writer, struct ledger *ledger, int64_t posting);

/* It is a change_visitor. */
void ledger_write(void *writer, const struct billable_usage *run, int64_t sign);
void ledger_writer_finish(struct ledger_writer *writer);
