/*
 * Stands in for sacct. It selects from $FAKE/jobs as sacct does, at the time in $FAKE/now.
 *
 * A line of that file is: cluster id user submit start end [account [delivered]], in Unix seconds. A job has two CPUs
 * and two steps, one for each half of its time, and each step used 10 CPU-seconds. A start of 0 is a job that was
 * cancelled before it was eligible. slurmdbd knows nothing of a job before its time of delivery.
 *
 * FAKE_DELIVERED  slurmctld has delivered only what happened up to then    FAKE_WIDEST     MaxQueryTimeRange, in
 * seconds FAKE_PURGED     the jobs that ended before then are gone                 FAKE_MOST_JOBS  more are too large a
 * result FAKE_FAILS_AT   a query for steps at that time fails                     FAKE_SEES       only this user's jobs
 * FAKE_KILLS_AT   such a query kills its caller                            FAKE_NAME       the name of every job
 */
#include "base/basics.h"
#include "base/memory.h"
#include "base/text/list.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

struct fake_job {
    char cluster[32], user[32], account[32];
    int64_t id, submit, start, end, delivered;
};

static struct {
    int64_t now, delivered, since, until;
    const char *cluster, *ids, *states, *columns, *delimiter;
    bool has_steps;
} query = {.cluster = "alpha", .delimiter = "|", .columns = "", .has_steps = true};

static const char *text_setting(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

static int64_t setting(const char *name, int64_t fallback)
{
    const char *value = text_setting(name, NULL);
    return value ? strtoll(value, NULL, 10) : fallback;
}

static _Noreturn void refuse(const char *message)
{
    fprintf(stderr, "sacct: error: %s\n", message);
    _exit(1);
}

static int64_t time_of(const char *text)
{
    struct tm parts = {.tm_isdst = -1};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (!rest)
        refuse("Invalid time specification");
    return *rest == 'Z' ? timegm(&parts) : mktime(&parts);
}

static void print_time(int64_t time)
{
    char text[64] = "Unknown";
    if (time)
        strftime(text, sizeof text, text_setting("SLURM_TIME_FORMAT", "%FT%T"), localtime(&(time_t){time}));
    fputs(text, stdout);
}

/* `step` is -1 for the job's own row. */
static void print_cell(struct slice name, const struct fake_job *job, int step, int64_t start, int64_t end)
{
    bool has_started = start && start <= query.delivered, has_ended = end <= query.delivered;
    int64_t seconds = has_started ? (has_ended ? end : query.now) - start : 0;
    const struct {
        const char *name, *text;
    } of_job[] = {{"User", job->user},
                  {"Account", job->account},
                  {"AllocTRES", has_started ? "cpu=2,node=1" : ""},
                  {"JobName", text_setting("FAKE_NAME", "a|b")},
                  {"WorkDir", "/home/ana/secret"},
                  {"SubmitLine", "sbatch secret.sh"}};
    for (size_t i = 0; i < COUNT_OF(of_job) && step < 0; i++)
        if (slice_is(name, of_job[i].name))
            fputs(of_job[i].text, stdout);
    if (slice_is(name, "Cluster"))
        fputs(job->cluster, stdout);
    else if (slice_begins(name, "JobID"))
        printf(step < 0 ? "%" PRId64 : "%" PRId64 ".%d", job->id, step);
    else if (slice_is(name, "Submit") || slice_is(name, "Eligible"))
        print_time(step >= 0 ? start : start || slice_is(name, "Submit") ? job->submit : 0);
    else if (slice_is(name, "Start") || slice_is(name, "End"))
        print_time(slice_is(name, "End") ? end * has_ended : start * has_started);
    else if (slice_is(name, "State"))
        fputs(has_ended ? (start ? "COMPLETED" : "CANCELLED") : has_started ? "RUNNING" : "PENDING", stdout);
    else if (slice_begins(name, "Elapsed"))
        printf(slice_is(name, "Elapsed") ? "%" PRId64 ":00:00" : "%" PRId64,
               slice_is(name, "Elapsed") ? seconds / HOUR : seconds);
    else if (slice_is(name, "TotalCPU") && step >= 0)
        fputs(has_ended ? "00:00:10" : "00:00:00", stdout);
}

/* Without a job, it prints the header. */
static void print_row(const struct fake_job *job, int step, int64_t start, int64_t end)
{
    for (struct slice rest = slice_of(query.columns); rest.length;) {
        struct slice name = take_until(&rest, ',');
        if (job)
            print_cell(name, job, step, start, end);
        else
            printf("%.*s", SLICE(name));
        fputs(rest.length ? query.delimiter : "\n", stdout);
    }
}

static bool is_selected(const struct fake_job *job)
{
    char id[32];
    bool has_ended = job->end <= query.delivered;
    snprintf(id, sizeof id, "%" PRId64, job->id);
    if (strcmp(job->cluster, query.cluster) != 0 || strcmp(job->user, text_setting("FAKE_SEES", job->user)) != 0 ||
        larger(job->submit, job->delivered) > query.delivered || job->end < setting("FAKE_PURGED", 0))
        return false;
    if (query.states)
        return has_ended && list_has(query.states, slice_of(job->start ? "COMPLETED" : "CANCELLED")) &&
               job->end >= query.since && job->end <= query.until;
    return (query.ids ? list_has(query.ids, slice_of(id)) : job->start != 0) && job->submit < query.until &&
           (!has_ended || job->end >= query.since);
}

static void print_job(const struct fake_job *job)
{
    print_row(job, -1, job->start, job->end);
    for (int step = 0; step < 2 && query.has_steps && job->start; step++) {
        int64_t half = job->start + (job->end - job->start) / 2, start = step ? half : job->start,
                end = step ? job->end : half;
        if (start <= smaller(query.until, query.delivered) && (end >= query.since || end > query.delivered))
            print_row(job, step, start, end);
    }
}

static void read_options(char **words)
{
    for (const char *word; (word = *++words);) {
        const char **value = !strcmp(word, "-M")   ? &query.cluster
                             : !strcmp(word, "-j") ? &query.ids
                             : !strcmp(word, "-s") ? &query.states
                             : !strcmp(word, "-o") ? &query.columns
                                                   : NULL;
        if (value)
            *value = *++words;
        else if (!strcmp(word, "-S") || !strcmp(word, "-E"))
            *(word[1] == 'S' ? &query.since : &query.until) = time_of(*++words);
        else if (!strncmp(word, "--delimiter=", strlen("--delimiter=")))
            query.delimiter = word + strlen("--delimiter=");
        else if (!strcmp(word, "-X"))
            query.has_steps = false;
        else if (!list_has("-a -D -P --noconvert --local", slice_of(word)))
            refuse("unrecognized option");
    }
}

static FILE *open_file(const char *name)
{
    char *path = format_text("%s/%s", text_setting("FAKE", "."), name);
    FILE *file = fopen(path, "r");
    if (!file)
        refuse(path);
    free(path);
    return file;
}

static bool asks_for_steps_at(const char *name)
{
    return query.has_steps && !query.ids && query.since <= setting(name, 0) && setting(name, 0) < query.until;
}

static struct fake_job job_in(struct slice line)
{
    struct fake_job job = {0};
    line.length--;
    struct slice cluster = take_until(&line, ' ');
    slice_to_number(take_until(&line, ' '), &job.id);
    struct slice user = take_until(&line, ' ');
    slice_to_number(take_until(&line, ' '), &job.submit);
    slice_to_number(take_until(&line, ' '), &job.start);
    slice_to_number(take_until(&line, ' '), &job.end);
    struct slice account = take_until(&line, ' ');
    slice_to_number(line, &job.delivered);
    snprintf(job.cluster, sizeof job.cluster, "%.*s", SLICE(cluster));
    snprintf(job.user, sizeof job.user, "%.*s", SLICE(user));
    snprintf(job.account, sizeof job.account, "%.*s", SLICE(account));
    return job;
}

int main(int count, char **words)
{
    char line[256];
    ARRAY(struct fake_job) jobs = {0};
    if (count > 1 && strcmp(words[1], "--version") == 0)
        return printf("slurm %s\n", text_setting("FAKE_VERSION", "24.05.4")) < 0;
    if (count > 1 && strcmp(words[1], "--helpformat") == 0)
        return puts(text_setting("FAKE_COLUMNS",
                                 "Cluster JobID JobIDRaw User Account State Submit Eligible Start End ElapsedRaw "
                                 "AllocTRES TotalCPU MaxRSS TRESUsageInMin AdminComment JobName WorkDir SubmitLine")) <
               0;
    FILE *file = open_file("now");
    query.now = time_of(fgets(line, sizeof line, file) ? line : "");
    fclose(file);
    query.until = query.now + 1;
    query.delivered = setting("FAKE_DELIVERED", query.now);
    read_options(words);
    if (asks_for_steps_at("FAKE_KILLS_AT"))
        kill(getppid(), SIGKILL);
    if (asks_for_steps_at("FAKE_FAILS_AT"))
        refuse("Problem talking to the database: Connection refused");
    if (!query.ids && query.until - query.since > setting("FAKE_WIDEST", INT64_MAX))
        refuse("slurmdbd: Too wide of a date range in query");
    for (file = open_file("jobs"); fgets(line, sizeof line, file);) {
        struct fake_job job = job_in(slice_of(line));
        if (is_selected(&job))
            *ARRAY_PUSH(jobs) = job;
    }
    fclose(file);
    if ((int64_t)jobs.count > setting("FAKE_MOST_JOBS", INT64_MAX))
        refuse("slurmdbd: Query result exceeds size limit");
    print_row(NULL, 0, 0, 0);
    for (size_t i = 0; i < jobs.count; i++)
        print_job(&jobs.items[i]);
    free(jobs.items);
    return 0;
}
