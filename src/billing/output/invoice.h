/* The invoice of some months, cut as finely as its filters and groupings need. */
#pragma once

#include "billing/ledger/month_lines.h"

/* One run's share of a part. */
struct run_share {
    struct line_tally tally;
    int64_t raw, leader, task, form; /* as in a job_id */
    int64_t submit, from, until;
    symbol user, state;
};

/* The part of a line that has certain names which lines do not tell apart, such as a user's. */
struct part {
    struct part_key {
        uint32_t line;
        uint32_t is_left_out;          /* by a filter on job names */
        int64_t time;                  /* where its day or week begins, if the groupings ask */
        symbol names[DIMENSION_COUNT]; /* only those that are asked for */
        uint32_t padding;
    } key;
    struct line_tally tally;
    ARRAY(struct run_share) shares; /* in the order of their jobs; only with the detail */
    bool is_kept;                   /* by the filters */
};

struct invoice {
    struct store *store;
    const struct selection *selection;
    ARRAY(struct billing_month) months;
    struct map lines; /* struct invoice_line, in order */
    struct map parts; /* in the order of their lines, each of which has at least one */
    ARRAY(struct open_field) fields;
};

/* The selection's window is ignored. */
void invoice_load(struct invoice *invoice, struct store *store, const struct selection *selection, int64_t first_month,
                  int64_t last_month, bool with_detail);

/* The months that have runs, credits or corrections. False if there are none. */
bool invoice_extent(struct store *store, int64_t *first_month, int64_t *last_month);

static inline const struct invoice_line *invoice_line_of(const struct invoice *invoice, const struct part *part)
{
    return map_at(&invoice->lines, part->key.line);
}

static inline const struct billing_month *invoice_month_of(const struct invoice *invoice, const struct line_key *line)
{
    return &invoice->months.items[line->month - invoice->months.items[0].number];
}

/* What a part has in a column of --by. */
symbol invoice_label(const struct invoice *invoice, const struct part *part, struct grouping by);
void invoice_release(struct invoice *invoice);
