/* Prints made-up jobs the way that Slurm does. */
#include "history.h"

#include "base/time/calendar.h"

#define N "%" PRId64

const char text_head[] =
    "Cluster|JobID|JobIDRaw|User|Group|Account|Partition|QOS|State|ExitCode|Flags|Submit|Eligible|Start|End|Elapsed|"
    "Suspended|Timelimit|NNodes|NCPUS|NTasks|NodeList|ReqTRES|AllocTRES|TotalCPU|UserCPU|SystemCPU|MaxRSS|"
    "ConsumedEnergyRaw|TRESUsageInTot|TRESUsageInAve|TRESUsageInMax|TRESUsageInMaxNode|TRESUsageOutTot|JobName\n";
const char json_head[] = "{\"jobs\": [\n";
const char json_tail[] =
    "\n], \"meta\": {\"plugin\": {\"data_parser\": \"data_parser/v0.0.44\"}, \"slurm\": {\"release\": "
    "\"25.11.7\", \"cluster\": \"demo\"}}, \"errors\": [], \"warnings\": []}\n";

static const char *const usage_names[USAGE_COUNT] = {"cpu",          "energy", "fs/disk", "gres/gpumem",
                                                     "gres/gpuutil", "mem",    "pages",   "vmem"};

static struct label label_of_step(const struct step *step)
{
    struct label label;
    snprintf(label.text, sizeof label.text, step->id == BATCH ? "batch" : step->id == EXTERN ? "extern" : N, step->id);
    return label;
}

static struct label label_of_nodes(const struct job *job, int64_t first, int64_t count)
{
    struct label label;
    snprintf(label.text, sizeof label.text, count == 1 ? "%s%03d" : "%s[%03d-%03d]", job->partition->host_prefix,
             (int)first, (int)(first + count - 1));
    return label;
}

static struct label label_of_clock(int64_t time)
{
    struct label label = time ? label_of_time(time) : (struct label){"Unknown"};
    label.text[strlen("2026-11-03T14:00:00")] = '\0';
    return label;
}

static struct label label_of_cpu_time(int64_t milliseconds)
{
    struct label label = label_of_duration(milliseconds / 1000);
    if (milliseconds < HOUR * 1000 && milliseconds % 1000)
        snprintf(label.text, sizeof label.text, "%02d:%02d.%03d", (int)(milliseconds / 60000),
                 (int)(milliseconds / 1000 % 60), (int)(milliseconds % 1000));
    return label;
}

static void add_size(struct buffer *out, int64_t size, const char *units)
{
    for (; size >= 1024 && size % 1024 == 0 && units[1]; size /= 1024)
        units++;
    out->length = (size_t)(put_number(buffer_reserve(out, NUMBER_WIDTH), size) - out->data);
    if (size && *units != ' ')
        buffer_add_char(out, *units);
}

static const char *state_of_step(const struct job *job, const struct step *step)
{
    bool follows_job =
        !job->end || (step->id != EXTERN && (job->exit_status || strcmp(job->state, "OUT_OF_MEMORY") == 0));
    return follows_job                                                  ? job->state
           : step->id == EXTERN || strcmp(job->state, "COMPLETED") == 0 ? "COMPLETED"
                                                                        : "CANCELLED";
}

static bool is_listed(const struct step *step, size_t usage)
{
    return step->has_usage && (step->has_gpu_usage || (usage != GPU_MEMORY && usage != GPU_UTIL));
}

static int64_t billing_of(const struct job *job)
{
    return job->cpus + job->gpus * job->partition->billing_per_gpu;
}

static void add_text_allocation(struct buffer *out, const struct job *job, int64_t nodes, bool with_billing,
                                bool with_type)
{
    int64_t gpus = job->gpus / job->nodes * nodes;
    if (with_billing)
        buffer_format(out, "billing=" N ",", billing_of(job));
    buffer_format(out, "cpu=" N ",", job->cpus / job->nodes * nodes);
    if (gpus && with_type)
        buffer_format(out, "gres/gpu:%s=" N ",", job->partition->gpu_type, gpus);
    buffer_format(out, gpus ? "gres/gpu=" N ",mem=" : "mem=", gpus);
    add_size(out, job->memory_mib / job->nodes * nodes, "MGT");
    buffer_format(out, ",node=" N, nodes);
}

static void add_text_cpu_times(struct buffer *out, int64_t total)
{
    buffer_format(out, "|%s|%s|%s|", label_of_cpu_time(total).text, label_of_cpu_time(total - total / 20).text,
                  label_of_cpu_time(total / 20).text);
}

static void add_text_usage(struct buffer *out, const struct job *job, const struct step *step, enum statistic statistic)
{
    buffer_add_char(out, '|');
    for (size_t i = 0; i < USAGE_COUNT; i++) {
        if (!is_listed(step, i))
            continue;
        buffer_add_text(out, i ? "," : "");
        buffer_add_text(out, usage_names[i]);
        buffer_add_char(out, '=');
        if (statistic == STATISTIC_COUNT)
            buffer_add_text(out, label_of_nodes(job, step->largest_on[i], 1).text);
        else if (i == CPU_MS)
            buffer_add_text(out, label_of_duration(step->usage[statistic][i] / 1000).text);
        else
            add_size(out, step->usage[statistic][i], i == GPU_UTIL ? " " : " KMGT");
    }
}

static void add_text_step(struct buffer *out, const struct job *job, const char *job_label, const struct step *step)
{
    struct label id = label_of_step(step), start = label_of_clock(step->start);
    buffer_format(out, "demo|%s.%s|" N ".%s|||%s|||%s|" N ":0||%s|%s|%s|%s|%s|00:00:00||" N "|" N "|" N "|%s||",
                  job_label, id.text, job->id, id.text, job->account, state_of_step(job, step),
                  step->id == EXTERN ? 0 : job->exit_status, start.text, start.text, start.text,
                  label_of_clock(job->end ? step->start + step->elapsed : 0).text,
                  label_of_duration(step->elapsed).text, step->nodes, job->cpus / job->nodes * step->nodes, step->tasks,
                  label_of_nodes(job, job->first_node, step->nodes).text);
    add_text_allocation(out, job, step->nodes, step->id == EXTERN, true);
    add_text_cpu_times(out, step->has_usage ? step->usage[TOTAL][CPU_MS] : 0);
    if (step->has_usage)
        add_size(out, step->usage[LARGEST][MEMORY], " KMGT");
    buffer_format(out, "|" N, step->has_usage ? step->usage[TOTAL][ENERGY] : 0);
    for (enum statistic statistic = TOTAL; statistic <= STATISTIC_COUNT; statistic++)
        add_text_usage(out, job, step, statistic);
    buffer_format(out, step->has_usage ? "|energy=0,fs/disk=" N : "|", step->written);
    buffer_format(out, "|%s\n", step->id < 0 ? id.text : job->gpus ? "python" : "solver");
}

void add_text_job(struct buffer *out, const struct job *job)
{
    struct label label, submit = label_of_clock(job->submit);
    int64_t cpu_ms = 0, energy = 0;
    snprintf(label.text, sizeof label.text, job->array_id ? N "_" N : N, job->array_id ? job->array_id : job->id,
             job->task);
    for (const struct step *step = job->steps.items; step < job->steps.items + job->steps.count && step->has_usage;
         step++) {
        cpu_ms += step->usage[TOTAL][CPU_MS];
        energy += step->usage[TOTAL][ENERGY];
    }
    buffer_format(out, "demo|%s|" N "|user%03d|%s|%s|%s|%s|%s|" N ":0|%s|%s|%s|%s|%s|%s|00:00:00|%s|" N "|" N "||%s|",
                  label.text, job->id, (int)job->user + 1, job->account, job->account, job->partition->name, job->qos,
                  job->state, job->exit_status,
                  !job->start       ? ""
                  : job->backfilled ? "SchedBackfill,StartReceived"
                                    : "SchedMain,StartReceived",
                  submit.text, submit.text, label_of_clock(job->start).text, label_of_clock(job->end).text,
                  label_of_duration(job->elapsed).text, label_of_duration(job->limit).text, job->nodes,
                  job->start ? job->cpus : 0,
                  job->start ? label_of_nodes(job, job->first_node, job->nodes).text : "None assigned");
    add_text_allocation(out, job, job->nodes, true, false);
    buffer_add_char(out, '|');
    if (job->start)
        add_text_allocation(out, job, job->nodes, true, true);
    add_text_cpu_times(out, cpu_ms);
    buffer_format(out, "|" N "||||||%s\n", energy, job->name);
    for (size_t i = 0; i < job->steps.count; i++)
        add_text_step(out, job, label.text, &job->steps.items[i]);
}

#define WRAPPED "{\"set\": true, \"infinite\": false, \"number\": " N "}"
#define UNSET "{\"set\": false, \"infinite\": false, \"number\": 0}"
#define EXIT_CODE                                                                                                      \
    "\"exit_code\": {\"status\": [\"%s\"], \"return_code\": " WRAPPED ", \"signal\": {\"id\": " UNSET                  \
    ", \"name\": \"\"}}"
#define SECONDS "{\"seconds\": " N ", \"microseconds\": " N "}"

/* Leaves the entry open. The indentation is slurmrestd's. */
static void add_json_entry(struct buffer *out, const char *type_and_name, int64_t count)
{
    struct slice name = slice_of(type_and_name), type = take_until(&name, '/');
    buffer_format(out,
                  "%s\n%16s{\n%18s\"type\": \"%.*s\",\n%18s\"name\": \"%.*s\",\n%18s\"id\": %d,\n%18s\"count\": " N,
                  out->data[out->length - 1] == '[' ? "" : "},", "", "", SLICE(type), "", SLICE(name), "",
                  (int)(hash_bytes(type_and_name, strlen(type_and_name), 0) % 1000), "", count);
}

static void end_json_list(struct buffer *out)
{
    buffer_add_text(out, out->data[out->length - 1] == '[' ? "]" : "}]");
}

static void add_json_allocation(struct buffer *out, const struct job *job, int64_t nodes, bool with_billing,
                                bool with_type)
{
    char typed[32];
    buffer_add_char(out, '[');
    if (nodes) {
        add_json_entry(out, "cpu", job->cpus / job->nodes * nodes);
        add_json_entry(out, "mem", job->memory_mib / job->nodes * nodes);
        add_json_entry(out, "node", nodes);
    }
    if (nodes && with_billing)
        add_json_entry(out, "billing", billing_of(job));
    if (nodes && job->gpus)
        add_json_entry(out, "gres/gpu", job->gpus / job->nodes * nodes);
    if (nodes && job->gpus && with_type && snprintf(typed, sizeof typed, "gres/gpu:%s", job->partition->gpu_type))
        add_json_entry(out, typed, job->gpus / job->nodes * nodes);
    end_json_list(out);
}

static void add_json_step(struct buffer *out, const struct job *job, const struct step *step)
{
    static const char *const statistics[] = {"total", "average", "max"};
    int64_t cpu = step->has_usage ? step->usage[TOTAL][CPU_MS] : 0, status = step->id == EXTERN ? 0 : job->exit_status;
    buffer_format(out,
                  "%s\n    {\"time\": {\"elapsed\": " N ", \"start\": " WRAPPED ", \"end\": " WRAPPED
                  ", \"suspended\": 0, \"total\": " SECONDS "}, " EXIT_CODE ",\n     \"nodes\": {\"count\": " N
                  ", \"range\": \"%s\"}, \"tasks\": {\"count\": " N "}, \"state\": [\"%s\"], "
                  "\"step\": {\"id\": \"" N ".%s\", \"name\": \"%s\"},\n     \"tres\": {\"requested\": {",
                  step == job->steps.items ? "" : ",", step->elapsed, step->start,
                  job->end ? step->start + step->elapsed : 0, cpu / 1000, cpu % 1000 * 1000,
                  status ? "ERROR" : "SUCCESS", status, step->nodes,
                  label_of_nodes(job, job->first_node, step->nodes).text, step->tasks, state_of_step(job, step),
                  job->id, label_of_step(step).text,
                  step->id < 0 ? label_of_step(step).text
                  : job->gpus  ? "python"
                               : "solver");
    for (enum statistic statistic = TOTAL; statistic < STATISTIC_COUNT; statistic++) {
        buffer_format(out, "%s\"%s\": [", statistic ? ", " : "", statistics[statistic]);
        for (size_t i = 0; i < USAGE_COUNT; i++) {
            if (is_listed(step, i))
                add_json_entry(out, usage_names[i], step->usage[statistic][i]);
            if (is_listed(step, i) && statistic == LARGEST)
                buffer_format(out, ",\n%18s\"task\": 0,\n%18s\"node\": \"%s\"", "", "",
                              label_of_nodes(job, step->largest_on[i], 1).text);
        }
        end_json_list(out);
    }
    buffer_add_text(out, "}, \"consumed\": {\"total\": [");
    if (step->has_usage) {
        add_json_entry(out, "energy", 0);
        add_json_entry(out, "fs/disk", step->written);
    }
    end_json_list(out);
    buffer_add_text(out, "}, \"allocated\": ");
    add_json_allocation(out, job, step->nodes, step->id == EXTERN, true);
    buffer_add_text(out, "}}");
}

void add_json_job(struct buffer *out, const struct job *job)
{
    buffer_format(out,
                  "  {\"account\": \"%s\", \"allocation_nodes\": " N ", \"array\": {\"job_id\": " N
                  ", \"task_id\": " WRAPPED "}, "
                  "\"cluster\": \"demo\",\n   \"time\": {\"elapsed\": " N ", \"eligible\": " N ", \"end\": " N
                  ", \"start\": " N ", \"submission\": " N ", \"suspended\": 0, \"limit\": " WRAPPED "},\n   " EXIT_CODE
                  ", \"flags\": [\"%s\"], \"group\": \"%s\", \"job_id\": " N
                  ", \"name\": \"%s\", \"nodes\": \"%s\",\n   \"partition\": \"%s\", \"qos\": \"%s\", \"state\": "
                  "{\"current\": [\"%s\"], "
                  "\"reason\": \"None\"}, \"user\": \"user%03d\", \"steps\": [",
                  job->account, job->start ? job->nodes : 0, job->array_id, job->task, job->elapsed, job->submit,
                  job->end, job->start, job->submit, job->limit / MINUTE, job->exit_status ? "ERROR" : "SUCCESS",
                  job->exit_status,
                  !job->start       ? "NOT_SET"
                  : job->backfilled ? "STARTED_ON_BACKFILL"
                                    : "STARTED_ON_SCHEDULE",
                  job->account, job->id, job->name,
                  job->start ? label_of_nodes(job, job->first_node, job->nodes).text : "None assigned",
                  job->partition->name, job->qos, job->state, (int)job->user + 1);
    for (size_t i = 0; i < job->steps.count; i++)
        add_json_step(out, job, &job->steps.items[i]);
    buffer_add_text(out, "],\n   \"tres\": {\"allocated\": ");
    add_json_allocation(out, job, job->start ? job->nodes : 0, true, true);
    buffer_add_text(out, ", \"requested\": ");
    add_json_allocation(out, job, job->nodes, true, false);
    buffer_add_text(out, "}}");
}
