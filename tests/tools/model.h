/* A small random history, and what an export of it shows. It shares nothing with the program's readers. */
#pragma once

#include "base/hash.h"
#include "base/slice.h"

enum {
    MOST_RUNS = 200,
    MOST_STEPS = 4
};

/* 2026-10-31T12:00:00Z, eighteen hours before New York's clocks go back and sixteen before its month ends. */
#define HISTORY_BEGINS INT64_C(1793448000)
#define HISTORY_ENDS (HISTORY_BEGINS + 36 * HOUR)

/* A time of 0 is none. */
struct span {
    int64_t start, end, suspended_at, suspended;
};

struct model_step {
    const char *id;
    struct span span;
    int64_t tasks, cpu_seconds, memory_mib, gpu_percent;
};

struct model_run {
    int64_t id, array, task, user, cpus, gpus, submit;
    int64_t first_submit, first_start; /* of the job, which differ after a resize */
    const char *state;
    struct span span;
    size_t step_count;
    struct model_step steps[MOST_STEPS];
};

struct history {
    size_t count;
    struct model_run runs[MOST_RUNS];
};

static uint64_t random_state;

static inline int64_t random_below(int64_t limit)
{
    random_state += UINT64_C(0x9e3779b97f4a7c15);
    return (int64_t)(hash_mix(random_state, random_state >> 29) >> 1) % limit;
}

/* Often a multiple of a quarter of an hour, so that times coincide with each other and with the ends of windows. */
static inline int64_t random_seconds(int64_t limit)
{
    int64_t seconds = random_below(limit);
    return random_below(3) ? seconds >> random_below(6) : seconds / 900 * 900;
}

static inline void add_steps(struct model_run *run)
{
    static const char *const ids[MOST_STEPS] = {"batch", "extern", "0", "1"};
    int64_t start = run->span.start, length = run->span.end - start;
    run->step_count = 2 + (size_t)random_below(3);
    for (size_t i = 0; i < run->step_count; i++) {
        int64_t delay = i < 2 ? 0 : random_below(length / 2 + 1);
        int64_t seconds = i < 2 ? length : random_below(length - delay + 1);
        run->steps[i] = (struct model_step){ids[i],
                                            {start + delay, start + delay + seconds, 0, 0},
                                            .tasks = i < 2 ? 1 : 2,
                                            .cpu_seconds = i == 1 ? 0 : random_below(seconds + 1),
                                            .memory_mib = 2 * (1 + random_below(500)),
                                            .gpu_percent = 2 * random_below(2) * random_below(50)};
    }
}

/* Adds a run that starts then, and returns its end. */
static inline int64_t add_run(struct history *history, struct model_run run, int64_t start, const char *state)
{
    bool has_next = strcmp(state, "REQUEUED") == 0 || strcmp(state, "RESIZING") == 0;
    run.state = state;
    run.first_start = run.first_start ? run.first_start : start;
    run.span = (struct span){start, start + random_seconds(14 * HOUR) + (has_next ? 2 * MINUTE : 0), 0, 0};
    /* Within one hour of the clock: of a suspension that windows cut, only the largest piece is kept. */
    int64_t hour = (start / HOUR + 1) * HOUR;
    if (!random_below(6) && hour + HOUR < run.span.end)
        run.span = (struct span){start, run.span.end, hour + MINUTE, 1 + random_below(HOUR / 2)};
    add_steps(&run);
    history->runs[history->count++] = run;
    return run.span.end;
}

static inline void add_job(struct history *history, struct model_run run)
{
    int64_t start = run.submit + random_seconds(3 * HOUR), fate = random_below(8);
    if (fate == 0) {
        run.state = "CANCELLED";
        run.span.end = start;
        history->runs[history->count++] = run;
        return;
    }
    for (int64_t attempts = fate == 1 ? 1 + random_below(2) : 0; attempts; attempts--) {
        run.first_submit = run.submit = add_run(history, run, start, "REQUEUED");
        start = run.submit + random_seconds(HOUR);
    }
    if (fate == 2) {
        run.first_start = start;
        run.submit = start = add_run(history, run, start, "RESIZING");
        run.cpus /= 2;
    }
    add_run(history, run, start, random_below(4) ? "COMPLETED" : "FAILED");
}

static inline void make_history(struct history *history)
{
    for (int64_t id = 100; history->count < 60;) {
        struct model_run run = {.user = random_below(4),
                                .cpus = INT64_C(4) << random_below(3),
                                .gpus = random_below(2) * (1 + random_below(4)),
                                .submit = HISTORY_BEGINS + 900 * random_below(120) + random_seconds(HOUR)};
        int64_t tasks = random_below(6) ? 0 : 3;
        run.first_submit = run.submit;
        run.array = tasks ? id : 0;
        /* The last task takes over the array's own id. */
        for (run.task = tasks; run.task >= 0; run.task--) {
            run.id = id++;
            add_job(history, run);
        }
    }
}

/* What sacct is asked for. */
struct query {
    int64_t now, since, until;
    bool clips;
};

/* The span as sacct shows it, or false if it leaves the row out. `eligible` is when the row came to be. */
static inline bool observe(struct span truth, int64_t eligible, struct query query, struct span *seen, int64_t *elapsed)
{
    *seen = (struct span){truth.start <= query.now ? truth.start : 0, truth.end <= query.now ? truth.end : 0, 0, 0};
    if (eligible >= query.until || (seen->end && seen->end < query.since))
        return false;
    if (query.clips) {
        seen->end = seen->end ? smaller(seen->end, query.until) : query.until;
        seen->start = seen->start ? larger(seen->start, query.since) : seen->end;
    }
    int64_t reach = seen->end ? seen->end : query.now;
    seen->suspended =
        larger(0, smaller(truth.suspended_at + truth.suspended, reach) - larger(truth.suspended_at, seen->start));
    *elapsed = seen->start ? larger(0, reach - seen->start - seen->suspended) : 0;
    return true;
}
