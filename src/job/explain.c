/* The page for one run or step: each figure, the steps and columns that it came from, or why it is missing. */
#include "job/job.h"

#include "base/time/zone.h"
#include "job/gpu_lines.h"
#include "slurm/usage.h"
#include "write/render.h"

#include <math.h>

enum {
    INDENT = 20,
    STEPS_SHOWN = 25
};

struct sheet {
    struct buffer *page;
    const struct subject *subject;
    size_t width;
    const struct step *steps;
    size_t step_count;
    struct buffer text; /* of the entry that is being written */
};

static struct label label_of_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct label label = {"n/a"};
    int unit = bytes >= 1024 ? (63 - __builtin_clzll((uint64_t)bytes)) / 10 : 0;
    if (known(bytes))
        snprintf(label.text, sizeof label.text, "%.4g %s", ldexp((double)bytes, -10 * unit), units[unit]);
    return label;
}

static struct label label_of_milliseconds(int64_t milliseconds)
{
    struct label label = {"n/a"};
    if (milliseconds >= MINUTE * 1000)
        return label_of_duration((milliseconds + 500) / 1000);
    if (known(milliseconds))
        snprintf(label.text, sizeof label.text, "%g s", (double)milliseconds / 1000);
    return label;
}

static void end_entry(struct sheet *sheet, const char *heading, const char *figure)
{
    if (*figure)
        buffer_format(sheet->page, "  %-9s%7s  ", heading, figure);
    else
        buffer_format(sheet->page, "  %-*s", INDENT - 2, heading);
    render_wrapped(sheet->page, sheet->text.length ? buffer_slice(&sheet->text) : slice_of("n/a"), INDENT,
                   sheet->width);
    sheet->text.length = 0;
}

static void add_named(struct sheet *sheet, const char *what, symbol name)
{
    if (name)
        buffer_format(&sheet->text, "%s%s%s", sheet->text.length ? ", " : "", what, symbol_text(name));
}

static void add_count(struct sheet *sheet, int64_t count, const char *thing)
{
    if (count > 0)
        buffer_format(&sheet->text, "%s%" PRId64 " %s%s", sheet->text.length ? ", " : "", count, thing, PLURAL(count));
}

static void write_heading(struct sheet *sheet)
{
    const struct subject *subject = sheet->subject;
    const struct row *row = subject_row(subject);
    buffer_format(&sheet->text, "%s %s", subject->step ? "Step" : "Job", label_of_job(&subject->id).text);
    if (subject->step)
        buffer_format(&sheet->text, ".%s", label_of_step(subject->step_id).text);
    if (row->name.length)
        buffer_format(&sheet->text, " \"%.*s\"", SLICE(row->name));
    if (row->state)
        buffer_format(&sheet->text, ": %s", symbol_text(row->state));
    if (row->exit_code > 0)
        buffer_format(&sheet->text, ", exit code %s", label_of_exit_code(row->exit_code).text);
    render_wrapped(sheet->page, buffer_slice(&sheet->text), 0, sheet->width);
    sheet->text.length = 0;

    const struct record *record = &subject->run->record;
    add_named(sheet, "", record->user);
    add_named(sheet, "account ", record->account);
    add_named(sheet, "partition ", record->partition);
    add_named(sheet, "QOS ", record->qos);
    add_named(sheet, "cluster ", record->cluster);
    end_entry(sheet, "Owner", "");
}

static void write_times(struct sheet *sheet)
{
    const struct subject *subject = sheet->subject;
    const struct record *record = &subject->run->record;
    const struct row *row = subject_row(subject);
    if (known(record->submit) && !subject->step) {
        buffer_format(&sheet->text, "%s (%s)", label_of_moment(record->submit).text, zone_in_use());
        end_entry(sheet, "Submitted", "");
    }
    if (!subject->figures.held) {
        buffer_add_text(&sheet->text, "never; it held nothing");
        add_named(sheet, "waiting for ", record->reason);
    } else if (known(row->start)) {
        buffer_format(&sheet->text, "%s to %s", label_of_moment(row->start).text,
                      known(row->end) ? label_of_moment(row->end).text : "unfinished");
    }
    end_entry(sheet, "Ran", "");
    if (!known(row->elapsed))
        return;
    buffer_add_text(&sheet->text, label_of_duration(row->elapsed).text);
    if (known(subject->figures.amounts[AMOUNT_LIMIT_SECONDS]))
        buffer_format(&sheet->text, " of a limit of %s", label_of_duration(record->time_limit).text);
    if (row->suspended > 0)
        buffer_format(&sheet->text, ", and %s suspended", label_of_duration(row->suspended).text);
    if (subject->figures.statuses & STATUS_BITS_OF_TRAIT(TRAIT_RUNAWAY))
        buffer_add_text(&sheet->text, "; a runaway record, counted only up to its limit");
    end_entry(sheet, "Elapsed", "");
}

static void write_allocation(struct sheet *sheet)
{
    const struct figures *figures = &sheet->subject->figures;
    const int64_t *amounts = figures->amounts;
    struct slice nodes = subject_row(sheet->subject)->node_list;
    add_count(sheet, amounts[AMOUNT_NODES], "node");
    if (nodes.length)
        buffer_format(&sheet->text, " (%.*s%s)", QUOTED(nodes), nodes.length > 60 ? "..." : "");
    add_count(sheet, amounts[AMOUNT_CPUS], "CPU");
    add_count(sheet, amounts[AMOUNT_GPUS], "GPU");
    if (figures->gpu_mix)
        buffer_format(&sheet->text, " (%s)", symbol_text(figures->gpu_mix));
    if (known(amounts[AMOUNT_MEMORY_MIB]))
        buffer_format(&sheet->text, "%s%s", sheet->text.length ? ", " : "",
                      label_of_bytes(amounts[AMOUNT_MEMORY_MIB] * MIB).text);
    if (known(amounts[AMOUNT_NODES]) && known(amounts[AMOUNT_SECONDS]))
        buffer_format(&sheet->text, "; %.4g node hours",
                      (double)(amounts[AMOUNT_NODES] * amounts[AMOUNT_SECONDS]) / (double)HOUR);
    end_entry(sheet, "Allocation", "");
}

/* Ends an entry with the figure, or with why there is none, or why it is not to be believed. */
static void end_metric(struct sheet *sheet, const char *heading, enum metric metric, double percent)
{
    const struct verdict_info *verdict = &verdicts[verdict_of(sheet->subject->figures.statuses, metric)];
    char figure[32] = "n/a";
    if (!isnan(percent))
        snprintf(figure, sizeof figure, "%.1f%%%s", percent, verdict->status == DOUBTFUL ? "?" : "");
    if (verdict->status == UNAVAILABLE)
        sheet->text.length = 0;
    if (verdict->reason)
        buffer_format(&sheet->text, "%s%s (%s): %s", sheet->text.length ? "; " : "", status_names[verdict->status],
                      verdict->reason, verdict->explanation);
    end_entry(sheet, heading, figure);
}

static void write_cpu(struct sheet *sheet)
{
    const int64_t *amounts = sheet->subject->figures.amounts;
    int64_t of_steps = 0;
    const char *source = "TotalCPU";
    for (size_t i = 0; i < sheet->step_count; i++) {
        struct finding cpu = row_cpu_ms(&sheet->steps[i].row);
        source = cpu.value > of_steps ? cpu.source : source;
        of_steps = add_capped(of_steps, known_or(cpu.value, 0));
    }
    struct finding own = row_cpu_ms(subject_row(sheet->subject));
    if (known(amounts[AMOUNT_CPU_MS])) {
        buffer_format(&sheet->text, "%s used of %" PRId64 " x %s; ", label_of_milliseconds(amounts[AMOUNT_CPU_MS]).text,
                      amounts[AMOUNT_CPUS], label_of_duration(amounts[AMOUNT_SECONDS]).text);
        if (amounts[AMOUNT_CPU_MS] != larger(own.value, of_steps))
            buffer_add_text(&sheet->text, "this segment's share of the resized job's CPU time");
        else if (own.value > of_steps)
            buffer_format(&sheet->text, "from %s of the job row", own.source);
        else
            buffer_format(&sheet->text, "from %s of %zu step%s", source, sheet->step_count, PLURAL(sheet->step_count));
    }
    end_metric(sheet, "CPU", METRIC_CPU, subject_percent(sheet->subject, AMOUNT_CPU_MS));
}

static void write_memory(struct sheet *sheet)
{
    const int64_t *amounts = sheet->subject->figures.amounts;
    const struct step *largest = NULL;
    for (size_t i = 0; i < sheet->step_count; i++)
        if (step_memory(&sheet->steps[i]).value > (largest ? step_memory(largest).value : UNKNOWN))
            largest = &sheet->steps[i];
    buffer_format(&sheet->text, "a peak of %s", label_of_bytes(amounts[AMOUNT_PEAK_MEMORY_BYTES]).text);
    if (known(amounts[AMOUNT_MEMORY_MIB]))
        buffer_format(&sheet->text, " in %s", label_of_bytes(amounts[AMOUNT_MEMORY_MIB] * MIB).text);
    if (largest)
        buffer_format(&sheet->text, "; from %s of step %s", step_memory(largest).source,
                      label_of_step(largest->id).text);
    end_metric(sheet, "Memory", METRIC_MEMORY, subject_percent(sheet->subject, AMOUNT_PEAK_MEMORY_BYTES));
}

static void write_gpu_peak(struct sheet *sheet)
{
    const int64_t *amounts = sheet->subject->figures.amounts;
    const char *source = "TRESUsageInTot";
    for (size_t i = 0; i < sheet->step_count; i++)
        if (known(step_gpu_total(&sheet->steps[i], amounts[AMOUNT_GPUS]).value))
            source = step_gpu_total(&sheet->steps[i], amounts[AMOUNT_GPUS]).source;
    if (known(amounts[AMOUNT_GPU_PEAK_BUSY_MS]))
        buffer_format(&sheet->text,
                      "%s busy of %" PRId64 " x %s, if each step stayed at its highest sample; from gres/gpuutil in %s",
                      label_of_milliseconds(amounts[AMOUNT_GPU_PEAK_BUSY_MS]).text, amounts[AMOUNT_GPUS],
                      label_of_duration(amounts[AMOUNT_SECONDS]).text, source);
    end_metric(sheet, "GPU peak", METRIC_GPU_PEAK, subject_percent(sheet->subject, AMOUNT_GPU_PEAK_BUSY_MS));
}

static void write_gpu_mean(struct sheet *sheet, const struct run_gpus *gpus)
{
    const struct subject *subject = sheet->subject;
    double percent = subject_percent(subject, AMOUNT_GPU_MEAN_BUSY_MS);
    char figure[32] = "n/a";
    if (!gpus->has_telemetry && !gpus->from_jobstats)
        return;
    if (!isnan(percent))
        snprintf(figure, sizeof figure, "%.1f%%", percent);
    if (!isnan(percent) && !row_finished(subject_row(subject)))
        buffer_add_text(&sheet->text, "so far; ");
    explain_gpu_mean(&sheet->text, gpus, subject->figures.amounts[AMOUNT_GPUS], subject->step);
    end_entry(sheet, "GPU mean", figure);
}

static void write_step(struct sheet *sheet, const struct step *step, int64_t gpus)
{
    struct label tasks = {"n/a"}, peak = {"n/a"};
    int64_t total = step_gpu_total(step, gpus).value;
    if (known(step->tasks))
        snprintf(tasks.text, sizeof tasks.text, "%" PRId64, step->tasks);
    if (known(total))
        snprintf(peak.text, sizeof peak.text, "%" PRId64 "%%", total);
    buffer_format(sheet->page, "  %-11s %-13s %11s %5s %11s %10s", label_of_step(step->id).text,
                  symbol_text(step->row.state),
                  known(step->row.elapsed) ? label_of_duration(step->row.elapsed).text : "n/a", tasks.text,
                  label_of_milliseconds(step_cpu_ms(step).value).text, label_of_bytes(step_memory(step).value).text);
    buffer_format(sheet->page, gpus > 0 ? " %9s\n" : "\n", peak.text);
}

static void write_steps(struct sheet *sheet)
{
    const struct record *record = &sheet->subject->run->record;
    int64_t gpus = sheet->subject->figures.amounts[AMOUNT_GPUS];
    buffer_format(sheet->page, "\n  %-11s %-13s %11s %5s %11s %10s%s\n", "Step", "State", "Elapsed", "Tasks",
                  "CPU time", "Memory", gpus > 0 ? " GPU peaks" : "");
    for (size_t i = 0; i < record->step_count && i < STEPS_SHOWN; i++)
        write_step(sheet, &record->steps[i], gpus);
    if (record->step_count > STEPS_SHOWN)
        buffer_format(sheet->page, "  and %zu more; 'job %s.STEP' shows one\n", record->step_count - STEPS_SHOWN,
                      label_of_job(&record->id).text);
}

void job_explain(struct buffer *page, const struct subject *subject, size_t width)
{
    struct step own;
    struct sheet sheet = {.page = page, .subject = subject, .width = width};
    const int64_t *amounts = subject->figures.amounts;
    sheet.steps = subject_steps(subject, &own, &sheet.step_count);
    write_heading(&sheet);
    write_times(&sheet);
    if (subject->figures.held) {
        write_allocation(&sheet);
        buffer_add_char(page, '\n');
        write_cpu(&sheet);
        write_memory(&sheet);
    }
    struct run_gpus gpus = {0};
    if (amounts[AMOUNT_GPUS] > 0) {
        gpus = run_gpus_load(subject->store, subject->run, subject->step);
        write_gpu_peak(&sheet);
        write_gpu_mean(&sheet, &gpus);
    }
    if (known(amounts[AMOUNT_ENERGY_JOULES])) {
        buffer_format(&sheet.text, "%.4g kWh, as metered on its whole nodes",
                      (double)amounts[AMOUNT_ENERGY_JOULES] / 3.6e6);
        end_entry(&sheet, "Energy", "");
    }
    if (gpus.of.count)
        write_gpu_lines(page, &gpus, width);
    if (!subject->step && subject->run->record.step_count)
        write_steps(&sheet);
    free(gpus.of.items);
    buffer_release(&sheet.text);
}
