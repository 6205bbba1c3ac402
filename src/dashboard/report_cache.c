#include "dashboard/report_cache.h"

#include "report/by_name.h"

#include <pthread.h>
#include <stdatomic.h>

struct work {
    struct answers *answers;
    const char *path;
    _Atomic(size_t) next;
};

static bool same_text(const char *a, const char *b)
{
    return slice_equal(slice_of(a), slice_of(b));
}

static bool same_question(const struct question *a, const struct question *b)
{
    return same_text(a->report, b->report) && same_text(a->by, b->by) && same_text(a->sort, b->sort) &&
           same_text(a->state, b->state) && a->reach == b->reach && a->top == b->top && a->compares == b->compares &&
           a->ignores_filters == b->ignores_filters;
}

struct answer *answers_put(struct answers *answers, const struct question *question, const struct time_unit *unit)
{
    for (size_t i = 0; i < answers->of.count; i++)
        if (answers->of.items[i]->unit == unit && same_question(&answers->of.items[i]->question, question))
            return answers->of.items[i];
    struct answer *answer = allocate(1, sizeof *answer);
    *answer = (struct answer){*question, unit, .table = EMPTY_TABLE};
    return *ARRAY_PUSH(answers->of) = answer;
}

static void take_turns(struct work *work, struct store *store)
{
    for (size_t i; (i = work->next++) < work->answers->of.count;) {
        struct answer *answer = work->answers->of.items[i];
        run_stored_report(store, answer->question.report, &answer->request, &answer->table);
    }
}

/* The first connection's transaction keeps writers out, so this one sees the same data. */
static void *work_beside(void *context)
{
    struct work *work = context;
    struct store *store = store_open(work->path, STORE_READ);
    store_begin_reading(store);
    take_turns(work, store);
    store_close(store);
    return NULL;
}

/* A temporary database has no file to open twice, and a pattern keeps its last match in itself. */
static bool can_be_shared(const struct work *work)
{
    for (size_t i = work->next; i < work->answers->of.count; i++) {
        const struct selection *selection = &work->answers->of.items[i]->request.selection;
        for (size_t filter = 0; filter < selection->filters.count; filter++)
            if (selection->filters.items[filter].pattern)
                return false;
    }
    return work->path && *work->path && work->answers->of.count - work->next > 1;
}

void answers_work_out(struct answers *answers, struct store *store)
{
    struct work work = {answers, sqlite3_db_filename(store->db.handle, "main"), answers->done};
    pthread_t second;
    bool is_shared = can_be_shared(&work) && pthread_create(&second, NULL, work_beside, &work) == 0;
    take_turns(&work, store);
    if (is_shared)
        pthread_join(second, NULL);
    answers->done = answers->of.count;
}

void answers_release(struct answers *answers)
{
    for (size_t i = 0; i < answers->of.count; i++) {
        free(answers->of.items[i]->request.selection.filters.items);
        table_release(&answers->of.items[i]->table);
        free(answers->of.items[i]);
    }
    free(answers->of.items);
}
