/*
 * cut-history SEED: writes a random history as one export, `clean`, and again as the files `piece-N`. Some pieces are
 * windows that cover it; the others add nothing new. Local times are in the zone that TZ names.
 */
#include "model.h"

#include <time.h>

enum form {
    FULL_TEXT,
    FULL_JSON,
    LOCAL_TIMES,
    WITHOUT_STEPS,
    WITHOUT_SUBMIT,
    WITHOUT_START,
    WITHOUT_TIMES,
    WITHOUT_SECONDS,
    COMPLETIONS,
    FORM_COUNT
};

#define ALL_COLUMNS                                                                                                    \
    "Cluster|JobID|JobIDRaw|User|Account|Partition|State|Submit|Start|End|ElapsedRaw|Suspended|NTasks|AllocTRES|"      \
    "TotalCPU|TRESUsageInTot"

static const char *const headers[FORM_COUNT] = {
    [FULL_TEXT] = ALL_COLUMNS,
    [LOCAL_TIMES] = ALL_COLUMNS,
    [WITHOUT_STEPS] = ALL_COLUMNS,
    [WITHOUT_SECONDS] = ALL_COLUMNS,
    [WITHOUT_SUBMIT] = "JobID|User|State|Start|End|ElapsedRaw|AllocCPUS|TotalCPU",
    [WITHOUT_START] = "JobIDRaw|Account|State|Submit|ElapsedRaw|AllocTRES",
    [WITHOUT_TIMES] = "JobID|User|State|ElapsedRaw|AllocCPUS",
};

/* A job row, or with `step` a step row, as one export shows it. */
struct view {
    const struct model_run *run;
    const struct model_step *step;
    struct span span;
    int64_t elapsed;
    const char *state;
    bool allocated, has_usage;
};

static FILE *out;

static bool look_at(const struct model_run *run, const struct model_step *step, struct query query, struct view *view)
{
    struct span truth = step ? step->span : run->span;
    bool ended = truth.end <= query.now, started = truth.start && truth.start <= query.now;
    const char *ending = step ? "COMPLETED" : run->state;
    *view = (struct view){run, step,
                          .state = ended     ? ending
                                   : started ? "RUNNING"
                                             : "PENDING",
                          .allocated = started, .has_usage = step && ended};
    return observe(truth, step ? truth.start : run->submit, query, &view->span, &view->elapsed);
}

static void print_time(int64_t time, enum form form)
{
    time_t instant = time;
    struct tm parts;
    char text[40];
    if (form == COMPLETIONS)
        gmtime_r(&instant, &parts);
    else
        localtime_r(&instant, &parts);
    strftime(text, sizeof text, form == FULL_TEXT ? "%FT%T%z" : form == WITHOUT_SECONDS ? "%F %R" : "%FT%T", &parts);
    fputs(time ? text : "Unknown", out);
}

static void print_duration(int64_t seconds)
{
    fprintf(out, "%02d:%02d:%02d", (int)(seconds / HOUR), (int)(seconds / MINUTE % 60), (int)(seconds % 60));
}

static void print_allocation(const struct model_run *run)
{
    fprintf(out, "cpu=%d,mem=4G,node=1", (int)run->cpus);
    if (run->gpus)
        fprintf(out, ",gres/gpu:a100=%d,gres/gpu=%d", (int)run->gpus, (int)run->gpus);
}

static void print_usage(const struct view *view)
{
    fputs("cpu=", out);
    print_duration(view->step->cpu_seconds);
    fprintf(out, ",mem=%dM", (int)view->step->memory_mib);
    if (view->run->gpus)
        fprintf(out, ",gres/gpuutil=%d", (int)view->step->gpu_percent);
}

static void print_id(const struct view *view, bool raw)
{
    if (view->run->array && !raw)
        fprintf(out, "%d_%d", (int)view->run->array, (int)view->run->task);
    else
        fprintf(out, "%d", (int)view->run->id);
    if (view->step)
        fprintf(out, ".%s", view->step->id);
}

static void print_cell(const struct view *view, struct slice column, enum form form)
{
    const struct model_run *run = view->run;
    if (slice_is(column, "JobID") || slice_is(column, "JobIDRaw"))
        print_id(view, slice_is(column, "JobIDRaw"));
    else if (slice_is(column, "Cluster"))
        fputs("hpc", out);
    else if (slice_is(column, "User") && !view->step)
        fprintf(out, "user%d", (int)run->user);
    else if (slice_is(column, "Account"))
        fprintf(out, "lab%d", (int)run->user / 2);
    else if (slice_is(column, "Partition") && !view->step)
        fputs(view->allocated ? "one" : "one,two", out);
    else if (slice_is(column, "State"))
        fputs(view->state, out);
    else if (slice_is(column, "Submit"))
        print_time(view->step ? view->span.start : run->submit, form);
    else if (slice_is(column, "Start") || slice_is(column, "End"))
        print_time(slice_is(column, "End") ? view->span.end : view->span.start, form);
    else if (slice_is(column, "ElapsedRaw"))
        fprintf(out, "%d", (int)view->elapsed);
    else if (slice_is(column, "Suspended"))
        print_duration(view->span.suspended);
    else if (slice_is(column, "NTasks") && view->step)
        fprintf(out, "%d", (int)view->step->tasks);
    else if (slice_is(column, "AllocCPUS"))
        fprintf(out, "%d", view->allocated ? (int)run->cpus : 0);
    else if (slice_is(column, "AllocTRES") && view->allocated)
        print_allocation(run);
    else if (slice_is(column, "TotalCPU"))
        print_duration(view->has_usage ? view->step->cpu_seconds : 0);
    else if (slice_is(column, "TRESUsageInTot") && view->has_usage)
        print_usage(view);
}

static void print_text_row(const struct view *view, enum form form)
{
    for (struct slice columns = slice_of(headers[form]); columns.length;) {
        print_cell(view, take_until(&columns, '|'), form);
        fputc(columns.length ? '|' : '\n', out);
    }
}

static void print_tres(const char *separator, const char *type, const char *name, int64_t count)
{
    fprintf(out, "%s{\"type\":\"%s\",\"name\":\"%s\",\"count\":%" PRId64 "}", separator, type, name, count);
}

static void print_json_times_and_tres(const struct view *view)
{
    const struct model_run *run = view->run;
    fprintf(out,
            "\"time\":{\"submission\":%" PRId64 ",\"start\":%" PRId64 ",\"end\":%" PRId64 ",\"elapsed\":%d,"
            "\"suspended\":%d,\"total\":{\"seconds\":%d}},\"tres\":{\"allocated\":[",
            run->submit, view->span.start, view->span.end, (int)view->elapsed, (int)view->span.suspended,
            view->has_usage ? (int)view->step->cpu_seconds : 0);
    if (view->allocated) {
        print_tres("", "cpu", "", run->cpus);
        print_tres(",", "mem", "", 4096);
        print_tres(",", "node", "", 1);
    }
    if (view->allocated && run->gpus) {
        print_tres(",", "gres", "gpu", run->gpus);
        print_tres(",", "gres", "gpu:a100", run->gpus);
    }
    if (view->has_usage) {
        print_tres("],\"requested\":{\"total\":[", "cpu", "", view->step->cpu_seconds * 1000);
        print_tres(",", "mem", "", view->step->memory_mib * MIB);
        if (run->gpus)
            print_tres(",", "gres", "gpuutil", view->step->gpu_percent);
    }
    fputs(view->has_usage ? "]}}" : "]}", out);
}

static void print_json_job(const struct view *view, struct query query)
{
    const struct model_run *run = view->run;
    struct view step;
    fprintf(out,
            "{\"cluster\":\"hpc\",\"job_id\":%d,\"array\":{\"job_id\":%d,\"task_id\":%d},\"user\":\"user%d\","
            "\"account\":\"lab%d\",\"partition\":\"%s\",\"state\":{\"current\":[\"%s\"]},",
            (int)run->id, (int)run->array, (int)run->task, (int)run->user, (int)run->user / 2,
            view->allocated ? "one" : "one,two", view->state);
    print_json_times_and_tres(view);
    fputs(",\"steps\":[", out);
    for (size_t i = 0, printed = 0; i < run->step_count; i++)
        if (look_at(run, &run->steps[i], query, &step)) {
            fprintf(out, "%s{\"step\":{\"id\":\"%d.%s\"},\"state\":[\"%s\"],\"tasks\":{\"count\":%d},",
                    printed++ ? "," : "", (int)run->id, step.step->id, step.state, (int)step.step->tasks);
            print_json_times_and_tres(&step);
            fputc('}', out);
        }
    fputs("]}\n", out);
}

/* After a resize the document keeps the job's first Submit, and counts from its first Start. */
static void print_completion(const struct model_run *run)
{
    const int64_t times[] = {run->first_submit, run->span.start, run->span.end};
    const char *const keys[] = {"submit", "start", "end"};
    fprintf(out, "{\"cluster\":\"hpc\",\"jobid\":%d,\"username\":\"user%d\",\"state\":\"%s\",\"elapsed\":%d,",
            (int)run->id, (int)run->user, run->state, (int)(run->span.end - run->first_start));
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        fprintf(out, "\"@%s\":\"", keys[i]);
        print_time(times[i], COMPLETIONS);
        fputs("\",", out);
    }
    fputs("\"tres_alloc\":\"", out);
    print_allocation(run);
    fputs("\"}\n", out);
}

static void export(const char *name, const struct history *history, enum form form, struct query query)
{
    out = fopen(name, "w");
    if (!out)
        exit(1);
    fprintf(out, "%s\n", headers[form] ? headers[form] : "{\"jobs\":[]}");
    for (const struct model_run *run = history->runs; run < history->runs + history->count; run++) {
        struct view view;
        if (!look_at(run, NULL, query, &view))
            continue;
        if (form == COMPLETIONS && run->span.start && run->span.end <= query.now)
            print_completion(run);
        else if (form == FULL_JSON)
            print_json_job(&view, query);
        if (!headers[form])
            continue;
        print_text_row(&view, form);
        for (size_t i = 0; i < run->step_count && form != WITHOUT_STEPS; i++)
            if (look_at(run, &run->steps[i], query, &view))
                print_text_row(&view, form);
    }
    if (fclose(out) != 0)
        exit(1);
}

/* It was made as its window ended, or some hours later. */
static void export_piece(const struct history *history, enum form form, int64_t since, int64_t until, bool clips)
{
    static int count;
    char name[32];
    until = smaller(until, HISTORY_ENDS);
    int64_t now = smaller(until + random_below(2) * random_below(12 * HOUR), HISTORY_ENDS);
    snprintf(name, sizeof name, "piece-%02d", count++);
    export(name, history, form, (struct query){now, since, until, clips});
}

int main(int argc, char **argv)
{
    static struct history history;
    if (argc != 2)
        return 2;
    random_state = strtoull(argv[1], NULL, 10);
    make_history(&history);
    export("clean", &history, FULL_TEXT, (struct query){HISTORY_ENDS, HISTORY_BEGINS, HISTORY_ENDS, false});
    bool clips = random_below(2);
    for (int64_t since = HISTORY_BEGINS, until; since < HISTORY_ENDS; since = until) {
        until = since + HOUR * (2 + random_below(12));
        export_piece(&history, random_below(2) ? FULL_TEXT : FULL_JSON, since - HOUR * random_below(2), until, clips);
    }
    /* These two have no time in common by which to tell a job's attempts apart. */
    enum form thin = random_below(2) ? WITHOUT_SUBMIT : WITHOUT_START;
    for (int extras = 0; extras < 5; extras++) {
        enum form form = (enum form)random_below(FORM_COUNT);
        form = form == WITHOUT_SUBMIT || form == WITHOUT_START ? thin : form;
        int64_t since = HISTORY_BEGINS + HOUR * random_below(30);
        export_piece(&history, form, since, since + HOUR * (1 + random_below(20)),
                     form <= WITHOUT_STEPS && form != LOCAL_TIMES && !random_below(3));
    }
    return 0;
}
