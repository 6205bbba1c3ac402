#include "dashboard/report_cache.h"

#include "store/open.h"

#include "report/by_name.h"

#include <pthread.h>
#include <stdatomic.h>

struct work {
    struct report_cache *cache;
    const char *path;
    _Atomic(size_t) next;
};

static bool same_text(const char *a, const char *b)
{
    return slice_equal(slice_of(a), slice_of(b));
}

static bool same_question(const struct report_query *a, const struct report_query *b)
{
    return same_text(a->report, b->report) && same_text(a->by, b->by) && same_text(a->sort, b->sort) &&
           same_text(a->state, b->state) && a->reach == b->reach && a->top == b->top && a->compares == b->compares &&
           a->ignores_filters == b->ignores_filters;
}

struct cached_report *report_cache_put(struct report_cache *cache, const struct report_query *query,
                                       const struct time_unit *unit)
{
    for (size_t i = 0; i < cache->of.count; i++)
        if (cache->of.items[i]->unit == unit && same_question(&cache->of.items[i]->query, query))
            return cache->of.items[i];
    struct cached_report *cached = allocate(1, sizeof *cached);
    *cached = (struct cached_report){*query, unit, .table = EMPTY_TABLE};
    return *ARRAY_PUSH(cache->of) = cached;
}

static void take_turns(struct work *work, struct store *store)
{
    for (size_t i; (i = work->next++) < work->cache->of.count;) {
        struct cached_report *cached = work->cache->of.items[i];
        run_stored_report(store, cached->query.report, &cached->request, &cached->table);
    }
}

/* The first connection's transaction keeps writers out, so this one sees the same data. */
static void *work_beside(void *context)
{
    struct work *work = context;
    struct store *store = store_open(work->path, (struct store_options){.access = STORE_READ}, &(struct error){0});
    if (!store)
        return NULL;
    store_begin_reading(store);
    take_turns(work, store);
    store_close(store);
    return NULL;
}

/* A temporary database has no file to open twice, and a pattern keeps its last match in itself. */
static bool can_be_shared(const struct work *work)
{
    for (size_t i = work->next; i < work->cache->of.count; i++) {
        const struct selection *selection = &work->cache->of.items[i]->request.selection;
        for (size_t filter = 0; filter < selection->filters.count; filter++)
            if (selection->filters.items[filter].pattern)
                return false;
    }
    return work->path && *work->path && work->cache->of.count - work->next > 1;
}

void report_cache_fill(struct report_cache *cache, struct store *store)
{
    struct work work = {cache, sqlite3_db_filename(store->db.handle, "main"), cache->done};
    pthread_t second;
    bool is_shared = can_be_shared(&work) && pthread_create(&second, NULL, work_beside, &work) == 0;
    take_turns(&work, store);
    if (is_shared)
        pthread_join(second, NULL);
    cache->done = cache->of.count;
}

void report_cache_release(struct report_cache *cache)
{
    for (size_t i = 0; i < cache->of.count; i++) {
        free(cache->of.items[i]->request.selection.filters.items);
        table_release(&cache->of.items[i]->table);
        free(cache->of.items[i]);
    }
    free(cache->of.items);
}
