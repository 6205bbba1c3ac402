/* sacctmgr -P show event */
#include "base/time/calendar.h"
#include "import/cluster/events.h"
#include "import/import.h"
#include "read/row_builder.h"
#include "read/table/delimited_table.h"
#include "slurm/hostlist.h"

enum event_column {
    SINCE,
    UNTIL,
    NODE,
    CLUSTER,
    STATE,
    REASON,
    TRES,
    CLUSTER_NODES
};

static const char *const columns[] = {"timestart,start", "timeend,end", "nodename,node", "cluster", "state",
                                      "reason",          "tres",        "clusternodes",  NULL};

/* With event=cluster there is no column for a node. */
static unsigned required_columns(struct slice head)
{
    const unsigned choices[] = {1U << SINCE | 1U << UNTIL | 1U << NODE,
                                1U << SINCE | 1U << UNTIL | 1U << CLUSTER_NODES};
    static const char *const of_jobs[] = {"jobid,jobidraw", NULL};
    struct delimited_header header;
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (delimited_find_header(head, columns, choices[i], &header))
            return delimited_find_header(head, of_jobs, 1, &header) ? 0 : choices[i];
    return 0;
}

static bool recognises(struct slice head, const struct read_options *options)
{
    return !options->columns && required_columns(head);
}

/* Returns what is wrong with it, or NULL. */
static const char *read_time(const struct read_options *options, struct slice text, int64_t earliest, int64_t *time)
{
    struct datetime parsed;
    enum datetime_outcome outcome = datetime_parse(slice_trim(text), options->date_order, &parsed);
    if (outcome == DATETIME_AMBIGUOUS)
        return "its date may begin with the day or the month; add --date-order";
    struct instants instants =
        outcome == DATETIME_READ ? datetime_instants(&parsed, options->zone) : (struct instants){0};
    *time = instants.first >= earliest ? instants.first : instants.last;
    if (*time < EARLIEST_TIME || *time > LATEST_TIME)
        return "its start or end is no time";
    return *time < earliest ? "it ends before it starts" : NULL;
}

static void count_host(void *count, struct slice host)
{
    (void)host;
    ++*(int64_t *)count;
}

static const char *read_event(const struct read_options *options, const struct slice *cells, struct node_event *event)
{
    struct slice end = slice_trim(cells[UNTIL]);
    *event = (struct node_event){name_of(slice_trim(cells[CLUSTER])),
                                 name_of(slice_trim(cells[NODE])),
                                 name_of(slice_trim(cells[STATE])),
                                 name_of(slice_trim(cells[REASON])),
                                 .until = UNKNOWN,
                                 .seen = options->at};
    const char *problem = read_time(options, cells[SINCE], 0, &event->since);
    if (!problem && end.length && !slice_is(end, "Unknown") && !slice_is(end, "None") && !slice_is(end, "0"))
        problem = read_time(options, end, event->since, &event->until);
    if (!problem && !read_machine_size(slice_trim(cells[TRES]), slice_of(""), &event->size))
        problem = "its TRES cannot be read";
    int64_t hosts = 0;
    if (!known(event->size.nodes) && hostlist_expand(slice_trim(cells[CLUSTER_NODES]), count_host, &hosts) && hosts)
        event->size.nodes = hosts;
    return problem;
}

/* A date such as 13/11/2026 shows how to read the others. */
static enum date_order order_of_dates(struct slice head, char delimiter)
{
    struct datetime date;
    while (head.length)
        for (struct slice line = take_until(&head, '\n'); line.length;) {
            struct slice cell = take_until(&line, delimiter);
            take_char(&cell, '"');
            if (datetime_parse(slice_trim(take_until(&cell, '"')), DATE_ORDER_UNKNOWN, &date) == DATETIME_READ &&
                date.order)
                return date.order;
        }
    return DATE_ORDER_UNKNOWN;
}

static bool read_events(struct import_file *file, struct error *error)
{
    struct delimited_table listing;
    struct node_event event;
    bool is_sound =
        delimited_open(&listing, file->source, columns, required_columns(file->source->window), REASON, error);
    struct read_options options = *file->options;
    options.at = import_file_time(file);
    if (!options.date_order)
        options.date_order = order_of_dates(file->source->window, listing.header.delimiter);
    while (is_sound && delimited_next(&listing)) {
        const char *problem = listing.problem ? listing.problem : read_event(&options, listing.cells, &event);
        if (problem)
            import_file_reject(file, file->source->line, NULL, problem, listing.line);
        else if (!event.cluster)
            is_sound = import_file_default_cluster(file, &event.cluster, error);
        /* One of no length says nothing, and would end the event that begins in the same second. */
        if (!problem && is_sound && event.until != event.since)
            event_save(file->store, &event, &file->counts);
    }
    return delimited_close(&listing, error) && is_sound;
}

const struct input input_events = {"node events", "events", 41, recognises, read_events};
