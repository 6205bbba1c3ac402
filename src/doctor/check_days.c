/* Time that no export covers: between others, from the last one up to now, and before the first. */
#include "base/time/datetime.h"
#include "doctor/check.h"
#include "usage/recorded.h"

enum {
    GAPS_NAMED = 10
};

/* The other kinds of input, whose gaps leave only some figures unavailable. */
static const struct other_input {
    enum time_set kind;
    const char *check, *what, *fix;
} other_inputs[] = {
    {TIME_OF_EVENTS, "missing-events", "export of node events",
     "Run 'slurm-analyze collect' where sacctmgr is beside sacct, or import 'sacctmgr -P show event Start=DATE' with "
     "--since DATE."},
    {TIME_OF_TELEMETRY, "missing-telemetry", "GPU telemetry",
     "Import the samples of that time, while Prometheus still has them."},
    {TIME_OF_NODES, "missing-nodes", "listing of the nodes",
     "Run 'slurm-analyze collect' where scontrol is beside sacct, or import 'scontrol show nodes'."},
};

static struct day_range days_of(struct window gap)
{
    int64_t first = day_of_time(gap.since), last = day_of_time(gap.until - 1);
    return (struct day_range){last - first + 1, first, last};
}

static const char *fetch_advice(const struct check_context *context, struct day_range gap)
{
    return arena_format(context->arena, "Run 'slurm-analyze collect --since %s --until %s', or: %s",
                        label_of_day(gap.first_day).text, label_of_day(gap.last_day + 1).text,
                        export_command(context, gap));
}

static void report_gaps(const struct check_context *context, const struct windows *gaps)
{
    size_t earlier = gaps->of.count > GAPS_NAMED ? gaps->of.count - GAPS_NAMED + 1 : 0;
    struct day_range rest = EMPTY_DAY_RANGE;
    for (size_t i = 0; i < earlier; i++) {
        day_range_add(&rest, days_of(gaps->of.items[i]).first_day, 0);
        day_range_add(&rest, days_of(gaps->of.items[i]).last_day, days_of(gaps->of.items[i]).count);
    }
    if (earlier)
        add_finding(context, "missing-days", false, rest, fetch_advice(context, rest),
                    "There is no export%s for %s, in several gaps %s, so runs may be missing", context->on,
                    counted(context, rest.count, "day"), day_range_days(context, rest));
    for (const struct window *gap = gaps->of.items + earlier; gap < gaps->of.items + gaps->of.count; gap++) {
        struct day_range days = days_of(*gap);
        bool is_whole = gap->since == day_start(days.first_day) && gap->until == day_start(days.last_day + 1);
        add_finding(context, "missing-days", false, days, fetch_advice(context, days),
                    "There is no export%s for %s%s, a gap %s%s, so runs may be missing", context->on,
                    is_whole ? "" : "some of ", counted(context, days.count, "day"), is_whole ? "" : "from ",
                    is_whole ? day_range_days(context, days) : describe_gap(context->arena, *gap));
    }
}

static void check_freshness(const struct check_context *context, const struct cluster_time *time, int64_t reached)
{
    int64_t now = clock_now(), until = context->window.until;
    bool is_over = known(until) && until <= now;
    if (is_over ? reached >= until : day_of_time(reached - 1) >= day_of_time(now - USUAL_LAG))
        return;
    struct day_range gap = days_of((struct window){reached, is_over ? until : now + 1});
    add_finding(context, "stale", time->in_service.until < INT64_MAX, gap,
                "Run 'slurm-analyze collect', which catches up, and see why cron did not; or import the later exports.",
                "The data%s is stale: it ends on %s, %s before %s", context->on,
                reached == day_start(gap.first_day) ? label_of_day(gap.first_day - 1).text
                                                    : label_of_moment(reached).text,
                counted(context, larger(1, gap.last_day - day_of_time(reached - 1)), "day"),
                is_over ? "the period does" : "today");
}

static void check_beginning(const struct check_context *context, int64_t beginning)
{
    struct window before = {context->window.since, smaller(beginning, context->window.until)};
    if (known(before.since) && !window_is_empty(before))
        add_finding(context, "late-beginning", true, days_of(before),
                    arena_format(context->arena, "If the cluster is older: %s", fetch_advice(context, days_of(before))),
                    "The history%s begins only on %s", context->on, label_of_moment(beginning).text);
}

/* From an input's first export on, it should cover what the jobs' exports do. Nodes change seldom, so their listing may
 * lag by a month. */
static void check_other_input(const struct check_context *context, const struct other_input *input,
                              const struct windows *jobs)
{
    struct recorded recorded = recorded_load(context->store, input->kind, NULL);
    const struct cluster_time *time = recorded_find(&recorded, symbol_of(slice_of(context->name)));
    struct window extent = time ? windows_extent(&time->recorded) : ALL_HISTORY;
    struct windows gaps = {0};
    struct day_range days = EMPTY_DAY_RANGE;
    if (time && known(extent.since)) {
        windows_add_all(&gaps, jobs,
                        window_overlap(window_closed(context->window), (struct window){extent.since, INT64_MAX}));
        windows_remove_all(&gaps, &time->recorded);
        windows_remove(
            &gaps, (struct window){extent.until, extent.until + (input->kind == TIME_OF_NODES ? 31 * DAY : USUAL_LAG)});
    }
    for (const struct window *gap = gaps.of.items; gap < gaps.of.items + gaps.of.count; gap++)
        for (int64_t day = day_of_time(gap->since - 1) + 1; day_start(day + 1) <= gap->until; day++)
            day_range_add(&days, day, 1);
    if (days.count)
        add_finding(context, input->check, true, days, input->fix, "There is no %s for %s", input->what,
                    counted_in_range(context, days, "day"));
    windows_release(&gaps);
    recorded_release(&recorded);
}

static void run(const struct check_context *context)
{
    struct recorded recorded = recorded_load(context->store, TIME_OF_JOBS, NULL);
    const struct cluster_time *time = recorded_find(&recorded, symbol_of(slice_of(context->name)));
    /* Runs without a cluster's name are those of the only cluster, which has had its turn. */
    if (time && (context->is_first || !recorded.has_one_cluster)) {
        struct window extent = windows_extent(&time->recorded);
        bool has_any = known(extent.since);
        struct windows gaps =
            windows_gaps(&time->recorded, window_overlap(window_closed(context->window),
                                                         has_any ? extent : windows_extent(&time->counted)));
        if (has_any)
            check_beginning(context, extent.since);
        report_gaps(context, &gaps);
        if (has_any)
            check_freshness(context, time, extent.until);
        for (size_t i = 0; i < COUNT_OF(other_inputs) && context->scope > DOCTOR_COMPLETENESS; i++)
            check_other_input(context, &other_inputs[i], &time->recorded);
        windows_release(&gaps);
    }
    recorded_release(&recorded);
}

const struct check check_days = {10, DOCTOR_COMPLETENESS, run};
