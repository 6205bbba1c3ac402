#include "billing/ledger/ledger_diff.h"

#include "billing/ledger/ledger_diff.sql.h"

#define LARGEST_ZONE_SHIFT (26 * HOUR)

struct ledger_entry {
    int64_t key; /* the run's digest */
    int64_t id;  /* in billed_runs; 0 once the history shows the run unchanged */
};

/* A run of the history that the ledger does not have as it is. */
struct newcomer {
    struct billable_usage run;
    size_t next[2]; /* with the same raw id and with the same task, counted from 1 */
    bool is_billed; /* the ledger's version stands */
    bool is_paired;
};

struct chain {
    struct job_key {
        int64_t number, task; /* a raw id and UNKNOWN, or a leader and its task */
    } key;
    size_t first;
};

struct comparison {
    struct ledger *ledger;
    const struct billing_month *month;
    struct map entries;
    ARRAY(struct newcomer) newcomers;
    struct map chains;
    int64_t lowest_job_id;
};

static struct job_key job_key(const struct job_id *id, size_t by_task)
{
    return by_task ? (struct job_key){id->leader, known_or(id->index, -1)} : (struct job_key){id->raw, UNKNOWN};
}

static void add_entry(void *entries, const struct billable_usage *billed)
{
    ((struct ledger_entry *)map_put(entries, &(int64_t){billable_digest(billed)}))->id = billed->stored_id;
}

/* A run is unchanged even if its cluster had no name when it was billed. */
static struct ledger_entry *entry_of(const struct comparison *comparison, const struct billable_usage *run)
{
    struct ledger_entry *entry = map_find(&comparison->entries, &(int64_t){billable_digest(run)});
    if (entry || !comparison->month->is_detached)
        return entry;
    struct billable_usage unnamed = *run;
    unnamed.names[BY_CLUSTER] = 0;
    return map_find(&comparison->entries, &(int64_t){billable_digest(&unnamed)});
}

static void meet_run(void *context, const struct billable_usage *run)
{
    struct comparison *comparison = context;
    struct ledger_entry *entry = entry_of(comparison, run);
    if (entry) {
        entry->id = 0;
        return;
    }
    struct newcomer *newcomer = ARRAY_PUSH(comparison->newcomers);
    *newcomer = (struct newcomer){.run = *run};
    newcomer->run.job_name = slice_of("");
    for (size_t by_task = 0; by_task < 2 && comparison->month->is_detached; by_task++) {
        struct job_key key = job_key(&run->id, by_task);
        struct chain *chain = known(key.number) ? map_put(&comparison->chains, &key) : NULL;
        if (chain) {
            newcomer->next[by_task] = chain->first;
            chain->first = comparison->newcomers.count;
        }
    }
}

static bool clusters_differ(const struct billable_usage *a, const struct billable_usage *b)
{
    return a->names[BY_CLUSTER] && b->names[BY_CLUSTER] && a->names[BY_CLUSTER] != b->names[BY_CLUSTER];
}

/* For runs of one job id. It never runs twice at the same time. */
static bool are_one_run(const struct billable_usage *a, const struct billable_usage *b)
{
    if (clusters_differ(a, b))
        return false;
    if (known(a->submit) && known(b->submit))
        return a->submit == b->submit || (a->from == b->from && a->until == b->until);
    return known(a->from) && known(b->from) && (a->from == b->from || (a->from < b->until && b->from < a->until));
}

/* The same run but for the name of its cluster or the zone of its times. */
static bool is_copy(const struct billable_usage *billed, const struct billable_usage *run)
{
    int64_t shift = run->from - billed->from;
    return (shift || clusters_differ(billed, run)) && shift % (15 * MINUTE) == 0 &&
           imaxabs(shift) <= LARGEST_ZONE_SHIFT && run->submit != billed->until &&
           (!shift || run->submit != billed->submit || !known(run->submit)) &&
           billed->names[BY_ACCOUNT] == run->names[BY_ACCOUNT] &&
           billed->totals[RESOURCE_OTHER] == run->totals[RESOURCE_OTHER];
}

static bool is_shorter(const struct billable_usage *run, const struct billable_usage *billed)
{
    return run->from >= billed->from && run->until <= billed->until &&
           run->until - run->from < billed->until - billed->from;
}

/* Merging only adds to what is known, so such a run was forgotten and then imported from a poorer export. */
static bool knows_less(const struct billable_usage *run, const struct billable_usage *billed)
{
    bool lost = run->is_finished == billed->is_finished ? is_shorter(run, billed) : billed->is_finished;
    for (size_t i = 0; i <= RESOURCE_OTHER; i++)
        lost |= !known(run->totals[i]) && known_or(billed->totals[i], 0);
    for (size_t i = 0; i < DIMENSION_COUNT; i++)
        lost |= !run->names[i] && billed->names[i] && i != BY_USER && i != BY_GROUP && i != BY_WCKEY;
    return lost;
}

static struct newcomer *find_newcomer(struct comparison *comparison, const struct billable_usage *billed,
                                      bool (*matches)(const struct billable_usage *, const struct billable_usage *))
{
    for (size_t by_task = 0; by_task < 2; by_task++) {
        struct job_key key = job_key(&billed->id, by_task);
        const struct chain *chain = map_find(&comparison->chains, &key);
        for (size_t next = chain ? chain->first : 0; next;) {
            struct newcomer *newcomer = &comparison->newcomers.items[next - 1];
            if (!newcomer->is_paired && matches(billed, &newcomer->run))
                return newcomer;
            next = newcomer->next[by_task];
        }
    }
    return NULL;
}

/* Whether the history still has the run: it turned out to lie outside the month, or to be one with another. */
static bool lives_on(struct comparison *comparison, const struct billable_usage *billed)
{
    struct db *db = &comparison->ledger->store->db;
    bool found = false;
    if (known(billed->id.raw) && billed->id.raw < comparison->lowest_job_id && !known(billed->id.leader))
        return false;
    sqlite3_stmt *row =
        db_query(db, sql_finished_runs_of_job, "iii", billed->id.raw, billed->id.leader, billed->id.index);
    while (db_next(db, row)) {
        struct billable_usage run = {
            .names[BY_CLUSTER] = symbol_of(db_bytes(row, 0)), .submit = db_integer(row, 1), .from = db_integer(row, 2)};
        run.until = known(run.from) ? run.from + db_integer(row, 3) : UNKNOWN;
        found |= are_one_run(billed, &run) && !(billed->is_finished && is_shorter(&run, billed));
    }
    return found;
}

/* For a billed run that the history does not have as it is. */
static bool is_outdated(struct comparison *comparison, const struct billable_usage *billed)
{
    if (!comparison->month->is_detached)
        return true;
    struct newcomer *same = find_newcomer(comparison, billed, are_one_run);
    struct newcomer *newcomer = same ? same : find_newcomer(comparison, billed, is_copy);
    if (!newcomer)
        return lives_on(comparison, billed);
    newcomer->is_paired = true;
    newcomer->is_billed = !same || knows_less(&same->run, billed);
    return !newcomer->is_billed;
}

void ledger_diff(struct ledger *ledger, const struct billing_month *month, change_visitor *visit, void *context)
{
    struct store *store = ledger->store;
    struct comparison comparison = {ledger, month, MAP_OF(struct ledger_entry), .chains = MAP_OF(struct chain),
                                    .lowest_job_id = known_or(db_run(&store->db, sql_lowest_job_id, ""), INT64_MAX)};
    ledger_visit(ledger, month->number, month->last_count, add_entry, &comparison.entries);
    billable_scan(store, whole_runs_in(month->window), meet_run, &comparison);
    for (size_t i = 0; i < comparison.entries.count; i++) {
        const struct ledger_entry *entry = map_at(&comparison.entries, i);
        struct billable_usage billed;
        if (!entry->id)
            continue;
        ledger_read(ledger, entry->id, &billed);
        if (is_outdated(&comparison, &billed))
            visit(context, &billed, -1);
    }
    for (size_t i = 0; i < comparison.newcomers.count; i++)
        if (!comparison.newcomers.items[i].is_billed)
            visit(context, &comparison.newcomers.items[i].run, 1);
    free(comparison.newcomers.items);
    map_release(&comparison.entries);
    map_release(&comparison.chains);
}
