/* Logs of nvidia-smi --query-gpu=timestamp,index,... --format=csv, with or without units and header. */
#include "base/decimal.h"
#include "import/gpu/gpu_import.h"
#include "read/table/locale_number.h"
#include "read/table/quoted.h"

enum {
    MAX_TITLE_LINES = 20,
    ABSENT = -1
};

/* The log's columns are read as the labels and metrics that dcgm-exporter has for them. */
static const struct field {
    const char *heading, *label, *metric;
} fields[] = {
    {"timestamp", NULL, NULL},
    {"index", "gpu", NULL},
    {"uuid", "uuid", NULL},
    {"gpu_uuid", "uuid", NULL},
    {"serial", "serial_number", NULL},
    {"gpu_serial", "serial_number", NULL},
    {"pci.bus_id", "pci_bus_id", NULL},
    {"gpu_bus_id", "pci_bus_id", NULL},
    {"minor_number", "minor_number", NULL},
    {"name", "modelName", NULL},
    {"gpu_name", "modelName", NULL},
    {"hostname", "hostname", NULL},
    {"host", "hostname", NULL},
    {"node", "hostname", NULL},
    {"utilization.gpu", NULL, "DCGM_FI_DEV_GPU_UTIL"},
    {"memory.used", NULL, "DCGM_FI_DEV_FB_USED"},
    {"memory.total", NULL, "DCGM_FI_DEV_FB_TOTAL"},
    {"memory.free", NULL, "DCGM_FI_DEV_FB_FREE"},
    {"memory.reserved", NULL, "DCGM_FI_DEV_FB_RESERVED"},
    {"power.draw.instant", NULL, "DCGM_FI_DEV_POWER_USAGE"},
    {"power.draw.average", NULL, "DCGM_FI_DEV_POWER_USAGE"},
    {"power.draw", NULL, "DCGM_FI_DEV_POWER_USAGE"},
};

enum {
    FIELD_COUNT = COUNT_OF(fields),
    FIELD_TIME = 0
};

struct log_header {
    char delimiter;
    size_t columns, metrics;
    int places[FIELD_COUNT];
};

struct logged_gpu {
    struct {
        symbol labels[LABEL_ROLE_COUNT];
    } key;
    struct sample_series *series[FIELD_COUNT];
    int64_t last_time;
};

struct log {
    struct gpu_import gpus;
    struct log_header header;
    struct cells cells;
    struct arena arena;
    struct map seen;
    enum date_order order;
};

static struct slice cell_at(const struct log *log, size_t field)
{
    int place = log->header.places[field];
    return place == ABSENT ? slice_of("") : slice_trim(log->cells.of.items[place]);
}

static void place_field(struct log_header *header, size_t field, int place)
{
    /* Of the columns for one metric, the last in the list is kept. */
    for (size_t other = 0; other < FIELD_COUNT && fields[field].metric; other++)
        if (header->places[other] != ABSENT && fields[other].metric &&
            !strcmp(fields[other].metric, fields[field].metric)) {
            if (other > field)
                return;
            header->places[other] = ABSENT;
        }
    header->places[field] = place;
    header->metrics += fields[field].metric != NULL;
}

/* Takes the line for the header if it names a metric. */
static bool read_header(struct log *log, struct slice line)
{
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        struct log_header header = {.delimiter = *delimiter};
        for (size_t field = 0; field < FIELD_COUNT; field++)
            header.places[field] = ABSENT;
        if (quoted_split(line, *delimiter, &log->cells, &log->arena) != QUOTED_READ)
            continue;
        for (; header.columns < log->cells.of.count; header.columns++) {
            struct slice cell = log->cells.of.items[header.columns], heading = slice_trim(take_until(&cell, '['));
            for (size_t field = 0; field < FIELD_COUNT; field++)
                if (slice_is(heading, fields[field].heading))
                    place_field(&header, field, (int)header.columns);
        }
        if (header.metrics && header.columns > 1) {
            log->header = header;
            map_clear(&log->seen);
            return true;
        }
    }
    return false;
}

static void release(struct log *log)
{
    free(log->cells.of.items);
    arena_release(&log->arena);
    map_release(&log->seen);
}

/* 2026/03/02 10:00:00.123, which nothing else here begins a line with. */
static bool begins_with_its_time(struct slice line)
{
    int64_t year;
    struct slice time = take_until(&line, ',');
    return time.length == strlen("2026/03/02 10:00:00.123") && take_number(&time, &year) && take_char(&time, '/') &&
           take_char(&line, ' ');
}

static bool recognises(struct slice head, const struct read_options *options)
{
    struct log log = {.seen = MAP_OF(struct logged_gpu)};
    bool found = begins_with_its_time(head) || read_header(&log, slice_of(options->columns));
    for (size_t i = 0; i < MAX_TITLE_LINES && !found; i++) {
        struct slice line = slice_trim(take_until(&head, '\n'));
        found = line.length < 4096 && slice_has(line, '.') && read_header(&log, line) &&
                (log.header.places[FIELD_TIME] != ABSENT || !i);
    }
    release(&log);
    return found;
}

/* As in [N/A] and [Not Supported]. */
static bool is_no_value(struct slice cell)
{
    return !cell.length || cell.data[0] == '[' || slice_is(cell, "N/A") || slice_is(cell, "ERR!");
}

static const char *find_gpu(struct log *log, struct logged_gpu **gpu)
{
    struct labels labels = {0};
    struct logged_gpu wanted = {0};
    const char *problem = NULL;
    for (size_t field = 0; field < FIELD_COUNT; field++)
        if (fields[field].label && !is_no_value(cell_at(log, field)))
            labels_add(&labels, slice_of(fields[field].label), cell_at(log, field));
    for (size_t role = 0; role < LABEL_ROLE_COUNT; role++)
        wanted.key.labels[role] = labels.values[role].length ? symbol_of(labels.values[role]) : 0;
    if ((*gpu = map_find(&log->seen, &wanted.key)))
        return NULL;
    for (size_t field = 0; field < FIELD_COUNT && !problem; field++)
        if (fields[field].metric && log->header.places[field] != ABSENT) {
            labels.values[LABEL_METRIC] = slice_of(fields[field].metric);
            wanted.series[field] = gpu_import_series(&log->gpus, &labels, &problem);
        }
    if (problem)
        return "it has neither the GPU's index nor its uuid";
    *(*gpu = map_put(&log->seen, &wanted.key)) = wanted;
    return NULL;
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

static const char *read_time(struct log *log, struct logged_gpu *gpu)
{
    struct slice text = cell_at(log, FIELD_TIME);
    struct datetime datetime;
    enum datetime_outcome outcome = datetime_parse(text, log->order, &datetime);
    if (outcome == DATETIME_AMBIGUOUS)
        return "day or month could come first in its timestamp; give --date-order";
    if (outcome != DATETIME_READ || !datetime.has_time)
        return "its timestamp is no date and time";
    log->order = log->order ? log->order : datetime.order;
    struct instants instants = datetime_instants(&datetime, log->gpus.file->options->zone);
    if (instants.first < EARLIEST_TIME || instants.last >= LATEST_TIME)
        return "its timestamp is not between 1980 and 2100";
    /* In the hour that the clocks repeat, the log still runs forward. */
    int64_t first = instants.first * SECOND_MS + milliseconds_of(text);
    gpu->last_time = first + (first < gpu->last_time ? (instants.last - instants.first) * SECOND_MS : 0);
    return NULL;
}

static bool read_value(struct log *log, struct slice cell, double *value)
{
    struct locale_number numeral;
    struct slice unit = cell, number = take_until(&unit, ' ');
    /* nvidia-smi prints at most two decimals, so three are a spreadsheet's thousands. */
    bool has_thousands =
        (number.length > 4 && number.data[number.length - 4] == '.') || (unit.length && is_digit(unit.data[0]));
    if (!has_thousands && decimal_parse(number, value))
        return true;
    if (!locale_number_parse(cell, &numeral, &log->arena))
        return false;
    if (numeral.open_mark)
        locale_number_close_mark(&numeral, &log->arena);
    return decimal_parse(numeral.text, value);
}

/* Returns what is wrong with it, or NULL. */
static const char *take_row(struct log *log, struct slice line)
{
    struct logged_gpu *gpu;
    double values[FIELD_COUNT];
    if (quoted_split(line, log->header.delimiter, &log->cells, &log->arena) != QUOTED_READ ||
        log->cells.of.count < log->header.columns)
        return "it has fewer cells than the header";
    for (size_t i = log->header.columns; i < log->cells.of.count; i++)
        if (slice_trim(log->cells.of.items[i]).length)
            return "it has more cells than the header";
    for (size_t field = 0; field < FIELD_COUNT; field++)
        if (!fields[field].metric || is_no_value(cell_at(log, field)))
            values[field] = -1;
        else if (!read_value(log, cell_at(log, field), &values[field]))
            return "a reading in it is no number";
    const char *problem = find_gpu(log, &gpu);
    if (problem || (problem = read_time(log, gpu)))
        return problem;
    for (size_t field = 0; field < FIELD_COUNT; field++)
        if (gpu->series[field])
            sample_writer_add(log->gpus.writer, gpu->series[field], gpu->last_time, values[field]);
    return NULL;
}

static bool has_label(const struct log_header *header, const char *labels)
{
    for (size_t field = 0; field < FIELD_COUNT; field++)
        if (header->places[field] != ABSENT && fields[field].label && strstr(labels, fields[field].label))
            return true;
    return false;
}

static bool check_header(const struct log *log, struct error *error)
{
    const struct import_file *file = log->gpus.file;
    const char *name = file->source->name;
    if (log->header.places[FIELD_TIME] == ABSENT || !has_label(&log->header, "gpu uuid serial_number pci_bus_id"))
        return fail(error,
                    "%s: the nvidia-smi log does not say when and of which GPU each row is; add timestamp,index,uuid "
                    "to --query-gpu",
                    name);
    return file->options->node || has_label(&log->header, "hostname") ||
           fail(error, "%s: an nvidia-smi log names no host; add --node NAME", name);
}

static bool is_empty_row(struct slice line)
{
    while (line.length && strchr(",;| \t\"", line.data[0]))
        line = slice_after(line, 1);
    return !line.length;
}

static bool read_lines(struct log *log, struct error *error)
{
    struct source *source = log->gpus.file->source;
    if (read_header(log, slice_of(log->gpus.file->options->columns)) && !check_header(log, error))
        return false;
    for (struct slice line; source_take_line(source, &line); arena_clear(&log->arena)) {
        const char *problem = !log->header.columns ? "" : is_empty_row(line) ? NULL : take_row(log, line);
        /* Each start of nvidia-smi writes the header again. */
        if (problem && read_header(log, line)) {
            if (!check_header(log, error))
                return false;
        } else if (problem && *problem && !gpu_import_reject(&log->gpus, NULL, problem, line, error)) {
            return false;
        }
    }
    log->gpus.has_gpu_metric = true;
    return log->header.columns ||
           fail(error, "%s: the nvidia-smi log has no header; give the list of --query-gpu with --columns",
                source->name);
}

static bool read_log(struct import_file *file, struct error *error)
{
    struct log log = {gpu_import_begin(file), .seen = MAP_OF(struct logged_gpu), .order = file->options->date_order};
    bool read = read_lines(&log, error);
    release(&log);
    return gpu_import_end(&log.gpus, read, error);
}

const struct input input_nvidia_smi = {"nvidia-smi log", GPU_SERIES, 12, recognises, read_log};
