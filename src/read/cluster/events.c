#include "read/cluster/sacctmgr.h"
#include "read/dates.h"
#include "read/row_builder.h"
#include "read/table/delimited_table.h"
#include "slurm/nodes/hostlist.h"

enum event_column {
    SINCE,
    UNTIL,
    NODE,
    CLUSTER,
    STATE,
    REASON,
    TRES,
    CLUSTER_NODES,
    JOB
};

static const struct sheet_column columns[] = {{.names = "TimeStart,Start"},
                                              {.names = "TimeEnd,End"},
                                              {.names = "NodeName,Node"},
                                              {.names = "Cluster"},
                                              {.names = "State"},
                                              {.names = "Reason"},
                                              {.names = "TRES"},
                                              {.names = "ClusterNodes"},
                                              {.names = "JobID,JobIDRaw"},
                                              {0}};

/* With event=cluster there is no column for a node. A table with a job id is sacct's. */
static bool is_header(unsigned found)
{
    return found & COLUMN_BIT(SINCE) && found & COLUMN_BIT(UNTIL) &&
           found & (COLUMN_BIT(NODE) | COLUMN_BIT(CLUSTER_NODES)) && !(found & COLUMN_BIT(JOB));
}

const struct delimited_format event_table = {columns, WRITTEN_BY_SACCTMGR, is_header, COLUMN_BIT(REASON)};

struct event_reader {
    struct delimited_table table;
    struct date_reader dates;
    const struct zone *zone;
};

/* Returns what is wrong with the time, or NULL. */
static const char *read_time(struct event_reader *reader, struct slice text, int64_t earliest, int64_t *time)
{
    struct datetime parsed;
    enum datetime_outcome outcome = date_read(&reader->dates, reader->table.delimiter[0], text, &parsed);
    if (outcome == DATETIME_AMBIGUOUS)
        delimited_fail(&reader->table, "the time '%.*s' %s", QUOTED(text), reader->dates.problem);
    struct instants instants =
        outcome == DATETIME_READ ? datetime_instants(&parsed, reader->zone) : (struct instants){0};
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

/* Returns what is wrong with the current row, or NULL. */
static const char *read_event(struct event_reader *reader, struct node_event *event)
{
    const struct slice *cells = reader->table.cells, end = cells[UNTIL];
    *event = (struct node_event){name_of(cells[CLUSTER]), name_of(cells[NODE]), name_of(cells[STATE]),
                                 name_of(cells[REASON]), .until = UNKNOWN};
    const char *problem = read_time(reader, cells[SINCE], 0, &event->since);
    if (!problem && end.length && !slice_is(end, "Unknown") && !slice_is(end, "None") && !slice_is(end, "0"))
        problem = read_time(reader, end, event->since, &event->until);
    if (!problem && !read_machine_size(cells[TRES], slice_of(""), &event->size))
        problem = "its TRES cannot be read";
    int64_t hosts = 0;
    if (!known(event->size.nodes) && hostlist_expand(cells[CLUSTER_NODES], count_host, &hosts) && hosts)
        event->size.nodes = hosts;
    return problem;
}

bool read_events(const struct parse_context *in, bool (*take)(void *consumer, struct node_event event))
{
    struct event_reader reader = {.dates = {in->source, .order = in->options->date_order}, .zone = in->options->zone};
    struct delimited_table *table = &reader.table;
    bool read = true;
    for (delimited_open(table, in->source, &event_table, NULL, in->error); read && delimited_next(table);) {
        struct node_event event;
        const char *problem = table->problem ? table->problem : read_event(&reader, &event);
        read = problem ? reject_line(in, table->line, problem, table->text) : take(in->consumer, event);
    }
    return delimited_close(table) && read;
}
