#include "cli/reading_options.h"

#include "cli/database.h"
#include "cli/selection_options.h"
#include "job/job.h"
#include "slurm/syntax.h"

const struct option_spec reading_options[] = {
    {"columns", "LIST", "the file's columns, in place of any header, or xdmod for Open XDMoD's", 0},
    {"delimiter", "TEXT", "what separates the columns, if the header does not show it", 0},
    {"encoding", "NAME", "the file's encoding if it is not UTF-8, such as UTF-16 or WINDOWS-1252", 0},
    {"timezone", "ZONE", "the zone of times that have no offset, if it is not the site's", 0},
    {"date-order", "ORDER", "dmy or mdy, for dates such as 03/04/2026", 0},
    {"slurm-version", "VERSION", "the release of Slurm that ran the jobs, such as 23.11.4", 0},
    {0},
};

const struct option_spec from_options[] = {
    {"from", "FILE", "answer straight from an export, or with - from standard input, and keep nothing", 0},
    {0},
};

enum date_order date_order_of(const struct invocation *invocation)
{
    struct slice order = slice_of(option(invocation, "date-order"));
    if (order.length && !slice_is(order, "dmy") && !slice_is(order, "mdy"))
        usage_error(invocation, "--date-order takes dmy or mdy, not '%s'", order.data);
    return !order.length ? DATE_ORDER_UNKNOWN : slice_is(order, "dmy") ? DAY_FIRST : MONTH_FIRST;
}

static const char *delimiter_of(const struct invocation *invocation)
{
    const char *delimiter = option(invocation, "delimiter");
    if (delimiter && (!*delimiter || strlen(delimiter) > 32 || strchr(delimiter, '\n')))
        usage_error(invocation, "--delimiter takes from 1 to 32 characters on one line");
    return delimiter && (strcmp(delimiter, "\\t") == 0 || strcasecmp(delimiter, "tab") == 0) ? "\t" : delimiter;
}

void start_importer(struct invocation *invocation, struct store *store, const char *cluster, struct importer *importer)
{
    const char *zone = option(invocation, "timezone"), *version = option(invocation, "slurm-version");
    struct error error;
    struct read_options options = {.columns = option(invocation, "columns"),
                                   .delimiter = delimiter_of(invocation),
                                   .encoding = option(invocation, "encoding"),
                                   .cluster = cluster,
                                   .node = option(invocation, "node"),
                                   .node_label = option(invocation, "node-label"),
                                   .node_map = option(invocation, "node-map"),
                                   .date_order = date_order_of(invocation),
                                   .without_commands = !option(invocation, "with-commands"),
                                   .is_built_in_key = job_key_is_built_in,
                                   .version = UNKNOWN,
                                   .window = ALL_HISTORY,
                                   .at = option_time(invocation, "at")};
    if (version && !parse_version(slice_of(version), &options.version))
        usage_error(invocation, "--slurm-version takes a release such as 23.11.4, not '%s'", version);
    if (zone && !zone_check(zone, &error))
        usage_error(invocation, "%s", error.message);
    importer_init(importer, store, &options, zone);
}

struct store *open_store_or_export(struct invocation *invocation, enum exit_status *status)
{
    if (!option(invocation, "from")) {
        for (const struct option_spec *spec = reading_options; spec->name; spec++)
            if (option(invocation, spec->name))
                usage_error(invocation, "--%s says how to read an export, and so needs --from", spec->name);
        return open_store(invocation, STORE_READ);
    }
    struct store *store = open_store(invocation, STORE_TEMPORARY);
    const char *cluster = option_list(invocation, "cluster");
    struct importer importer;
    start_importer(invocation, store, cluster && !strchr(cluster, ',') ? cluster : NULL, &importer);
    for (size_t i = 0; i < invocation->options.count; i++)
        if (invocation->options.items[i].spec == &from_options[0])
            import_path(&importer, invocation->options.items[i].value);
    *status = importer_finish(&importer, true);
    if (*status == STATUS_FAILED)
        die(STATUS_FAILED, "there is no answer without all of --from");
    return store;
}
