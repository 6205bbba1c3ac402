/* Logs of nvidia-smi --query-gpu=timestamp,index,... --format=csv, with or without units and header. */
#include "base/decimal.h"
#include "base/map.h"
#include "base/symbol.h"
#include "base/time/calendar.h"
#include "read/dates.h"
#include "read/gpu/samples.h"
#include "read/table/delimited_table.h"
#include "read/table/locale_number.h"

enum {
    TIME,
    FIRST_LABEL,
    DEVICE_COLUMNS = 15 << FIRST_LABEL, /* the four that tell one GPU from another */
    HOST = 7,
    FIRST_METRIC,
    COLUMN_COUNT = FIRST_METRIC + 6
};

enum {
    SHORTEST_PERIOD_MS = 50, /* rows that are closer are of one query */
    SLOWEST_QUERY_MS = 5000  /* from one GPU's row to the next GPU's */
};

/* Each column's first name is the label or metric that dcgm-exporter has for it. */
static const struct sheet_column columns[COLUMN_COUNT + 1] = {
    [TIME] = {.names = "timestamp"},
    [FIRST_LABEL] = {.names = "gpu,index"},
    {.names = "uuid,gpu_uuid"},
    {.names = "serial_number,serial,gpu_serial"},
    {.names = "pci_bus_id,gpu_bus_id"},
    {.names = "minor_number"},
    {.names = "modelName,name,gpu_name"},
    [HOST] = {.names = "hostname,host,node"},
    [FIRST_METRIC] = {.names = "DCGM_FI_DEV_GPU_UTIL,utilization.gpu"},
    {.names = "DCGM_FI_DEV_FB_USED,memory.used"},
    {.names = "DCGM_FI_DEV_FB_TOTAL,memory.total"},
    {.names = "DCGM_FI_DEV_FB_FREE,memory.free"},
    {.names = "DCGM_FI_DEV_FB_RESERVED,memory.reserved"},
    {.names = "DCGM_FI_DEV_POWER_USAGE,power.draw,power.draw.average,power.draw.instant"},
};

static bool names_a_metric(unsigned found)
{
    return found >> FIRST_METRIC;
}

static const struct delimited_format format = {columns, WRITTEN_AS_LOG, .is_header = names_a_metric};

struct logged_gpu {
    struct {
        symbol labels[FIRST_METRIC];
        unsigned columns; /* of the header, since a later header may add metrics */
    } key;
    struct sample_series *series[COLUMN_COUNT];
    int64_t last_time, last_gap;
};

struct smi_reader {
    const struct parse_context *in;
    const struct sample_sink *sink;
    struct delimited_table table;
    struct date_reader dates;
    struct map gpus, hosts;

    /* Of the rows that name no GPU. */
    int64_t unnamed_rows, pauses;
};

/* No other input begins a line with a time such as 2026/03/02 10:00:00.123. */
static bool begins_with_smi_time(struct slice line)
{
    int64_t year;
    struct slice time = take_until(&line, ',');
    return time.length == strlen("2026/03/02 10:00:00.123") && take_number(&time, &year) && take_char(&time, '/') &&
           take_char(&line, ' ');
}

bool is_nvidia_smi_log(struct slice head, const struct read_options *options)
{
    return begins_with_smi_time(head) || delimited_recognise(slice_of(options->columns), &format) ||
           delimited_recognise(head, &format);
}

/* nvidia-smi prints [N/A], [Not Supported] and the like. */
static bool is_no_value(struct slice cell)
{
    return !cell.length || cell.data[0] == '[' || slice_is(cell, "N/A") || slice_is(cell, "ERR!");
}

/* The GPU of the current row, or NULL if the row does not say which it is. */
static struct logged_gpu *find_gpu(struct smi_reader *reader)
{
    const struct slice *cells = reader->table.cells;
    struct logged_gpu wanted = {.key.columns = reader->table.columns}, *gpu;
    struct labels labels = {0};
    for (int i = FIRST_LABEL; i < FIRST_METRIC; i++)
        wanted.key.labels[i] = is_no_value(cells[i]) ? 0 : symbol_of(cells[i]);
    /* A log that names no GPU is of its host's only one, until check_one_gpu finds otherwise. */
    if (!(wanted.key.columns & DEVICE_COLUMNS))
        wanted.key.labels[FIRST_LABEL] = symbol_of(slice_of("0"));
    if ((gpu = map_find(&reader->gpus, &wanted.key)))
        return gpu;
    for (int i = FIRST_LABEL; i < FIRST_METRIC; i++)
        labels_add(&labels, sheet_column_name(&columns[i]), symbol_slice(wanted.key.labels[i]));
    for (int i = FIRST_METRIC; i < COLUMN_COUNT; i++) {
        labels.values[LABEL_METRIC] = sheet_column_name(&columns[i]);
        if (wanted.key.columns & COLUMN_BIT(i) &&
            reader->sink->find_series(reader->sink->consumer, &labels, &wanted.series[i]))
            return NULL;
    }
    *(gpu = map_put(&reader->gpus, &wanted.key)) = wanted;
    return gpu;
}

static int64_t milliseconds_of(struct slice time)
{
    const char *colon = memrchr(time.data, ':', time.length);
    double fraction;
    return colon && slice_end(time) - colon > 4 && colon[3] == '.' &&
                   decimal_parse(slice_between(colon + 3, slice_end(time)), &fraction) && fraction < 1
               ? (int64_t)(fraction * 1000 + 0.25)
               : 0;
}

/* Sets the GPU's last_time. Returns what is wrong with the row's time, or NULL. */
static const char *read_time(struct smi_reader *reader, struct logged_gpu *gpu)
{
    struct slice text = reader->table.cells[TIME];
    struct datetime datetime;
    enum datetime_outcome outcome = date_read(&reader->dates, reader->table.delimiter[0], text, &datetime);
    if (outcome == DATETIME_AMBIGUOUS)
        delimited_fail(&reader->table, "the time '%.*s' %s", QUOTED(text), reader->dates.problem);
    if (outcome != DATETIME_READ || !datetime.has_time)
        return "its timestamp is no date and time";
    struct instants instants = datetime_instants(&datetime, reader->in->options->zone);
    if (instants.first < EARLIEST_TIME || instants.last >= LATEST_TIME)
        return "its timestamp is not between 1980 and 2100";
    /* In the hour that the clocks repeat, the log still runs forward. */
    int64_t first = instants.first * 1000 + milliseconds_of(text);
    gpu->last_time = first + (first < gpu->last_time ? (instants.last - instants.first) * 1000 : 0);
    return NULL;
}

static bool read_value(struct slice cell, double *value, struct arena *arena)
{
    struct locale_number number;
    struct slice unit = cell, digits = take_until(&unit, ' ');
    /* nvidia-smi prints at most two decimals, so three are a spreadsheet's thousands. */
    bool has_thousands =
        (digits.length > 4 && digits.data[digits.length - 4] == '.') || (unit.length && is_digit(unit.data[0]));
    if (!has_thousands && decimal_parse(digits, value))
        return true;
    if (!locale_number_parse(cell, &number, arena))
        return false;
    if (number.open_mark)
        locale_number_close_mark(&number, arena);
    return decimal_parse(number.text, value);
}

static void fail_for_several_gpus(struct smi_reader *reader)
{
    delimited_fail(&reader->table, "the nvidia-smi log has rows of several GPUs, and does not say of which each is; "
                                   "add index,uuid to --query-gpu");
}

/* nvidia-smi asks one GPU right after the other, and then pauses. The rows of a single GPU come evenly. */
static void check_one_gpu(struct smi_reader *reader, const struct logged_gpu *gpu)
{
    struct logged_gpu wanted = {.key.labels[HOST] = gpu->key.labels[HOST]};
    int64_t time = gpu->last_time;
    struct logged_gpu *host = map_put(&reader->hosts, &wanted.key);
    int64_t gap = time - host->last_time;
    reader->unnamed_rows++;
    reader->pauses += host->last_gap > 0 && host->last_gap < SLOWEST_QUERY_MS && gap > 2 * host->last_gap;
    host->last_time = time;
    host->last_gap = gap;
    if (gap >= 0 && gap < SHORTEST_PERIOD_MS)
        fail_for_several_gpus(reader);
}

/* Returns what is wrong with the row, or NULL. */
static const char *read_row(struct smi_reader *reader)
{
    struct delimited_table *table = &reader->table;
    double values[COLUMN_COUNT];
    for (int i = FIRST_METRIC; i < COLUMN_COUNT; i++)
        if (is_no_value(table->cells[i]))
            values[i] = -1;
        else if (!read_value(table->cells[i], &values[i], &table->fields.arena))
            return "a reading in it is no number";
    struct logged_gpu *gpu = find_gpu(reader);
    const char *problem = gpu ? read_time(reader, gpu) : "it has neither the GPU's index nor its uuid";
    if (!problem && !(table->columns & DEVICE_COLUMNS))
        check_one_gpu(reader, gpu);
    for (int i = FIRST_METRIC; i < COLUMN_COUNT && !problem; i++)
        if (gpu->series[i])
            reader->sink->add(gpu->series[i], gpu->last_time, values[i]);
    return problem;
}

static bool check_columns(const struct parse_context *in, unsigned found)
{
    const char *name = in->source->name;
    if (!found)
        return fail(in->error, "%s: the nvidia-smi log has no header; give the list of --query-gpu with --columns",
                    name);
    if (!(found & COLUMN_BIT(TIME)))
        return fail(in->error,
                    "%s: the nvidia-smi log does not say when each row is of; add timestamp,index,uuid to --query-gpu",
                    name);
    return in->options->node || found & COLUMN_BIT(HOST) ||
           fail(in->error, "%s: an nvidia-smi log names no host; add --node NAME", name);
}

bool read_nvidia_smi_log(const struct parse_context *in, const struct sample_sink *sink)
{
    struct smi_reader reader = {in, sink, .dates = {in->source, .order = in->options->date_order},
                                .gpus = MAP_OF(struct logged_gpu), .hosts = MAP_OF(struct logged_gpu)};
    struct delimited_table *table = &reader.table;
    const char *given = delimited_recognise(slice_of(in->options->columns), &format) ? in->options->columns : NULL;
    delimited_open(table, in->source, &format, given, in->error);
    bool read = check_columns(in, table->columns);
    if (read && table->headless_rows) {
        char *reason =
            format_text("%" PRId64 " row%s above the first header; give the list of --query-gpu with --columns",
                        table->headless_rows, table->headless_rows == 1 ? " stands" : "s stand");
        read = reject_line(in, table->first_headless_line, reason, slice_of(""));
        free(reason);
    }
    while (read && delimited_next(table) && (read = check_columns(in, table->columns))) {
        const char *problem = table->problem ? table->problem : read_row(&reader);
        read = !problem || reject_line(in, table->line, problem, table->text);
    }
    if (read && !table->failed && 20 * reader.pauses > reader.unnamed_rows)
        fail_for_several_gpus(&reader);
    map_release(&reader.hosts);
    map_release(&reader.gpus);
    return delimited_close(table) && read;
}
