#include "cli/common.h"
#include "collect/collect.h"

static const struct option_spec options[] = {
    {"since", "TIME", "go back to a date or an age, such as 2y; else on from the last collection", 0},
    {"until", "TIME", "with --since: stop there, and not at the present", 0},
    {"cluster", "LIST", "these clusters (sacct -M), each from its own marker; else sacct's own", 0},
    {"sacct", "COMMAND", "how to run sacct, such as /opt/slurm/bin/sacct or 'ssh HOST sacct'", 0},
    {"timezone", "ZONE", "the zone of a sacct that prints local times, if it is not the site's", 0},
    {"slurm-version", "VERSION", "the release that ran the jobs, if it is not sacct's", 0},
    {"with-commands", NULL, "also keep command lines and working directories", 0},
    {"jobs-only", NULL, "run only sacct, and leave out nodes, queue, events and accounts", 0},
    {"timeout", "SECONDS", "give up on a program that is silent for so long; else 3600", 0},
    {"quiet", NULL, "print only problems", 'q'},
    {0},
};

static void check_usage(struct invocation *invocation)
{
    const char *clusters = option_list(invocation, "cluster");
    expect_arguments(invocation, 0, 0);
    if (option(invocation, "until") && !option(invocation, "since"))
        usage_error(invocation, "--until needs --since");
    struct slice rest = slice_of(clusters);
    do {
        struct slice name = slice_trim(take_until(&rest, ','));
        if (clusters && (!is_plain_word(name) || slice_is(name, "all")))
            usage_error(invocation, "--cluster takes the clusters' names with commas between, not '%.*s'",
                        QUOTED(name));
    } while (rest.length);
}

/* Complains if it fails. */
static bool collect_cluster(const struct invocation *invocation, struct collection collection)
{
    struct error error;
    if (!collect_jobs(&collection, &error)) {
        complain("%s", error.message);
        say("Nothing was lost; the next run catches up.");
        return false;
    }
    if (!option(invocation, "jobs-only"))
        collect_cluster_state(&collection);
    return true;
}

static enum exit_status run(struct invocation *invocation)
{
    check_usage(invocation);
    const char *command = option(invocation, "sacct");
    int64_t timeout = option_count(invocation, "timeout");
    bool is_quiet = option(invocation, "quiet"), collected = true;
    struct store *store = open_store(invocation, STORE_CREATE);
    struct window window = window_of(invocation, store);
    if (window.since >= clock_now())
        usage_error(invocation, "--since %s is not in the past", label_of_moment(window.since).text);
    struct importer importer;
    struct slurm slurm = {.command = command ? command : "sacct", .timeout = timeout ? timeout : HOUR};
    struct error error;
    start_importer(invocation, store, NULL, &importer);
    if (!slurm_open(&slurm, importer.options.zone_name, option(invocation, "with-commands"), &error))
        usage_error(invocation, "%s", error.message);
    importer.options.version = known_or(importer.options.version, slurm.version);
    struct slice clusters = slice_of(option_list(invocation, "cluster"));
    do {
        struct slice name = slice_trim(take_until(&clusters, ','));
        const char *cluster = name.length ? symbol_text(symbol_of(name)) : NULL;
        collected &= collect_cluster(
            invocation, (struct collection){&slurm, &importer, cluster, window, cluster != NULL, is_quiet});
    } while (clusters.length);
    enum exit_status status = importer_finish(&importer, is_quiet);
    slurm_close(&slurm);
    store_close(store);
    return collected ? status : STATUS_FAILED;
}

const struct command cmd_collect = {
    .name = "collect",
    .order = 20,
    .arguments = "",
    .summary = "run sacct for what is new since last time, and import it",
    .description =
        "Runs sacct a day at a time, from a day before where it last finished, and imports the result; the first "
        "time it goes back 30 days. It looks back over the recent weeks for late records, and fetches again the runs "
        "that are unfinished or lack steps. Where scontrol, squeue and "
        "sacctmgr lie beside sacct, it also takes the nodes, the queue, the nodes' events and the tree of accounts.\n\n"
        "If sacct fails, nothing is lost, and the next run catches up. It must see all users' jobs: under PrivateData, "
        "run it as root, SlurmUser or an operator. In /etc/cron.d:\n\n"
        "  17 2 * * * slurm slurm-analyze collect --quiet",
    .examples = "collect --since 2y\ncollect --quiet --cluster alpha,beta\ncollect --sacct 'ssh head sacct'",
    .options = {options},
    .run = run,
};
