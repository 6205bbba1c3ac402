#include "cli/common.h"

#include "job/job.h"
#include "slurm/syntax.h"

#include <errno.h>
#include <sys/stat.h>

#define ENTRY(name) extern const struct group_field field_##name;
#include "field_list.h"
#undef ENTRY

const struct group_field *const all_fields[] = {
#define ENTRY(name) &field_##name,
#include "field_list.h"
#undef ENTRY
    NULL};

#define ENTRY(name) extern const struct extension extension_##name;
#include "extension_list.h"
#undef ENTRY

static const struct extension *const extensions[] = {
#define ENTRY(name) &extension_##name,
#include "extension_list.h"
#undef ENTRY
    NULL};

const struct option_spec output_options[] = {
    {"format", "FORMAT", "table, csv, json, jsonl, markdown, xlsx or html; else from the suffix of -o", 0},
    {"output", "FILE", "write to this file, which appears whole or not at all", 'o'},
    {"csv-dialect", "NAME", "rfc4180, or excel-eu for semicolons, decimal commas and a byte-order mark", 0},
    {"wide", NULL, "show every column of a table, whatever the terminal's width", 0},
    {0},
};

const struct option_spec window_options[] = {
    {"since", "TIME", "from a date, a date and time, or an age: 12h, 30d, 4w, 6mo, 1y", 0},
    {"until", "TIME", "up to, and not including, such a time", 0},
    {"period", "PERIOD", "2026-11, 2026-Q4, 2026, FY2026, yesterday, this-month or last-month", 0},
    {0},
};

const struct option_spec filter_options[] = {
    {"cluster", "LIST", "only these clusters; each LIST has commas between", 0},
    {"account", "LIST", "only these accounts", 0},
    {"user", "LIST", "only these users", 0},
    {"group", "LIST", "only these Unix groups", 0},
    {"partition", "LIST", "only these partitions", 0},
    {"qos", "LIST", "only these QOS", 0},
    {"wckey", "LIST", "only these wckeys", 0},
    {"state", "LIST", "only runs in these states", 0},
    {"gpu-type", "LIST", "only these types of GPU", 0},
    {"cost-center", "LIST", "only these cost centres", 0},
    {"parent-account", "LIST", "only the accounts directly under these", 0},
    {"match", "FIELD=REGEX", "only where one of those fields, or name, matches a PCRE2 expression", 0},
    {0},
};

const struct option_spec ranking_options[] = {
    {"by", "LIST", "group by any of the fields above, by hour, day, week, month, quarter or year, or by none", 0},
    {"sort", "COLUMN", "order by this, largest first; COLUMN:asc for smallest first", 0},
    {"top", "N", "only the first N rows", 0},
    {0},
};

const struct option_spec reading_options[] = {
    {"columns", "LIST", "the columns of a file without a header (sacct -n), or xdmod for Open XDMoD's", 0},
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

bool has_database(const struct invocation *invocation)
{
    struct stat status;
    char *path = store_path(option(invocation, "db"));
    bool is_missing = stat(path, &status) != 0 && errno == ENOENT;
    free(path);
    return !is_missing;
}

struct store *open_store(struct invocation *invocation, enum store_access access)
{
    char *path = store_path(option(invocation, "db"));
    const char *kept = arena_text(&invocation->arena, slice_of(path));
    free(path);
    return store_open(kept, access);
}

int64_t option_time(const struct invocation *invocation, const char *name)
{
    const char *text = option(invocation, name);
    char flag[32];
    struct error error;
    int64_t time = UNKNOWN;
    snprintf(flag, sizeof flag, "--%s", name);
    if (text && !parse_instant(flag, text, clock_now(), &time, &error))
        usage_error(invocation, "%s", error.message);
    return time;
}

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
                                   .date_order = date_order_of(invocation),
                                   .version = UNKNOWN,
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
    struct store *store = store_open("", STORE_TEMPORARY);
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

bool can_be_ordinary_file(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && strcmp(path, "/dev/stdout") != 0 &&
           (stat(path, &status) != 0 || S_ISREG(status.st_mode));
}

bool is_same_file(const char *a, const char *b)
{
    struct stat of_a, of_b;
    return a && b && stat(a, &of_a) == 0 && stat(b, &of_b) == 0 && of_a.st_dev == of_b.st_dev &&
           of_a.st_ino == of_b.st_ino && S_ISREG(of_a.st_mode);
}

struct output output_of(const struct invocation *invocation)
{
    const char *dialect = option(invocation, "csv-dialect"), *format = option(invocation, "format"),
               *path = option(invocation, "output");
    struct output output = {.european = dialect && strcasecmp(dialect, "excel-eu") == 0,
                            .wide = option(invocation, "wide")};
    struct error error;
    if (dialect && !output.european && strcasecmp(dialect, "rfc4180") != 0)
        usage_error(invocation, "unknown CSV dialect '%s'; the dialects are rfc4180, excel-eu", dialect);
    if (!output_choose(&output, format ? format : dialect ? "csv" : NULL, path, &error))
        usage_error(invocation, "%s", error.message);
    char *database = store_path(option(invocation, "db"));
    if (is_same_file(path, database) || is_same_file(path, option(invocation, "from")))
        usage_error(invocation, "-o %s would overwrite the data that is being read", path);
    free(database);
    return output;
}

struct window window_of(const struct invocation *invocation, struct store *store)
{
    struct window window = {option_time(invocation, "since"), option_time(invocation, "until")};
    const char *period = option(invocation, "period");
    struct error error;
    int64_t fiscal_month = 1;
    slice_to_number(slice_of(store_setting(store, "fiscal-year-start", "1")), &fiscal_month);
    if (period && (known(window.since) || known(window.until)))
        usage_error(invocation, "--period stands for --since and --until together; give one or the others");
    if (period && !parse_period(period, clock_now(), fiscal_month, &window, &error))
        usage_error(invocation, "%s", error.message);
    if (known(window.since) && known(window.until) && window.until <= window.since)
        usage_error(
            invocation,
            "--until (%s) is not after --since (%s); a date stands for its midnight, so for one day use --period",
            label_of_moment(window.until).text, label_of_moment(window.since).text);
    return window;
}

struct selection selection_of(struct invocation *invocation, struct store *store)
{
    struct selection selection = {window_of(invocation, store), .fields = all_fields};
    struct error error;
    for (const struct option_spec *spec = filter_options; spec->name; spec++) {
        const struct group_field *field = selection_field(&selection, slice_of(spec->name));
        if (field && option(invocation, spec->name))
            *ARRAY_PUSH(selection.filters) = (struct filter){field, option_list(invocation, spec->name), NULL};
    }
    for (size_t i = 0; i < invocation->options.count; i++) {
        const struct given_option *given = &invocation->options.items[i];
        if (strcmp(given->spec->name, "match") == 0 && !selection_match(&selection, given->value, &error))
            usage_error(invocation, "%s", error.message);
    }
    return selection;
}

struct request request_of(struct invocation *invocation, struct store *store, const struct output *output)
{
    return (struct request){.selection = selection_of(invocation, store),
                            .by = option_list(invocation, "by"),
                            .sort = option_list(invocation, "sort"),
                            .top = option_count(invocation, "top"),
                            .wants_total = output->format->for_people,
                            .extensions = extensions,
                            .is_built_in_key = job_key_is_built_in};
}

void expect_arguments(const struct invocation *invocation, size_t fewest, size_t most)
{
    if (invocation->count < fewest)
        usage_error(invocation, "%s needs %s", invocation->command->name, invocation->command->arguments);
    if (invocation->count > most)
        usage_error(invocation, "unexpected argument '%s'", invocation->arguments[most]);
}
