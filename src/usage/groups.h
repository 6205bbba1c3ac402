/* Cuts a selection's window into spans, and shares what falls in a span out among the selection's groups. */
#pragma once

#include "usage/selection.h"
#include "write/table.h"

/* A stretch of time in which no bucket ends and no facet changes. For the runs without times it is ALL_HISTORY. */
struct span {
    struct window window;
    int64_t next_change;             /* of a facet */
    bool opens_bucket, opens_window; /* so runs that are under way as it begins count among the jobs */
};

struct open_field {
    const struct group_field *field;
    void *state;
};

struct groups {
    struct store *store;
    const struct selection *selection;
    ARRAY(struct span) spans; /* in order; the undated one, if there is one, is last */
    struct open_field splitting[MAX_GROUPINGS];
    size_t splitting_count;
    unsigned dimensions; /* a bit for each that groups_share looks at */
    int64_t shown_since; /* UNKNOWN, or buckets are labelled as if the window began then */
    struct map labels;   /* of each group, whose number is its position */
};

/* `extent` is the part of history that has data. Spans end at each of the `changes` too, which this releases. */
void groups_init_at(struct groups *groups, struct store *store, const struct selection *selection, struct window extent,
                    struct times changes);

static inline void groups_init(struct groups *groups, struct store *store, const struct selection *selection,
                               struct window extent)
{
    groups_init_at(groups, store, selection, extent, (struct times){0});
}

/* All that the dated spans cover, or ALL_HISTORY if there are none. */
struct window groups_window(const struct groups *groups);

/* The length of a group's part of the window, as far as it lies before `until`; UNKNOWN if it has no dates. */
int64_t groups_seconds(const struct groups *groups, size_t group, int64_t until);

/* The span that holds the time, or the first after it. */
size_t groups_span_at(const struct groups *groups, int64_t time);

/* A group's part of some totals: of each, scale(total, upto, whole) - scale(total, before, whole). */
struct group_share {
    size_t group;
    int64_t before, upto, whole;
    bool is_first; /* of the shares that the filters keep */
};

typedef void share_visitor(void *context, const struct group_share *share);

/* Visits the groups that runs with those names belong to in a span. Filters on facets that split apply here. */
void groups_share(struct groups *groups, const uint32_t names[DIMENSION_COUNT], size_t span, share_visitor *visit,
                  void *context);

static inline int64_t share_of(const struct group_share *share, int64_t total)
{
    return share_by_weight(total, share->before, share->upto, share->whole);
}

/* The group that has this one's names, and that span's buckets of time. */
size_t groups_in_span(struct groups *groups, size_t group, size_t span);

typedef void piece_visitor(void *context, const struct group_share *share, struct window piece);

/* Cuts a stretch of time at the spans, and visits each piece's groups. One of no length belongs to its moment. */
void groups_walk(struct groups *groups, const uint32_t names[DIMENSION_COUNT], struct window stretch,
                 piece_visitor *visit, void *context);

/* Fills a value for each of the selection's groupings. */
void groups_labels(const struct groups *groups, size_t group, struct value *values);

/* Does selection_check, and the `check` of each field in use. */
bool groups_check(const struct groups *groups, struct error *error);
void groups_release(struct groups *groups);
