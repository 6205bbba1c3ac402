#include "read/sacct/columns.h"

#include "base/buffer.h"
#include "base/hash.h"

#include <ctype.h>

const char recommended_columns[] =
    "Cluster,JobID,JobIDRaw,User,Group,Account,Partition,QOS,WCKey,State,Reason,ExitCode,Flags,Submit,Eligible,Start,"
    "End,ElapsedRaw,Suspended,TimelimitRaw,NNodes,NCPUS,NTasks,NodeList,ReqTRES,AllocTRES,TotalCPU,MaxRSS,"
    "ConsumedEnergyRaw,TRESUsageInTot,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMin,TRESUsageOutTot,"
    "JobName";

static const char xdmod_columns[] =
    "JobID,JobIDRaw,Cluster,Partition,QOS,Account,Group,GID,User,UID,Submit,Eligible,Start,End,Elapsed,ExitCode,State,"
    "NNodes,NCPUS,ReqCPUS,ReqMem,ReqTRES,AllocTRES,Timelimit,NodeList,JobName";

/* clang-format off */
#define USAGE(name, kind) {"TRESUsage" name, SHAPE_TRES, CELL_OF_USAGE(kind)}
/* clang-format on */

static const struct column used_columns[] = {
    {"JobID", SHAPE_ID, CELL_JOB_ID},
    {"JobIDRaw", SHAPE_ID, CELL_JOB_ID_RAW},
    {"Cluster", SHAPE_WORD, CELL_CLUSTER},
    {"JobName", SHAPE_FREE, CELL_NAME},
    {"User", SHAPE_WORD, CELL_USER},
    {"Group", SHAPE_WORD, CELL_GROUP},
    {"Account", SHAPE_WORD, CELL_ACCOUNT},
    {"Partition", SHAPE_LIST, CELL_PARTITION},
    {"QOS", SHAPE_WORD, CELL_QOS},
    {"WCKey", SHAPE_WORD, CELL_WCKEY},
    {"Reservation", SHAPE_WORD, CELL_RESERVATION},
    {"Priority", SHAPE_NUMBER, CELL_PRIORITY},
    {"State", SHAPE_STATE, CELL_STATE},
    {"Reason", SHAPE_WORD, CELL_REASON},
    {"ExitCode", SHAPE_NUMBER, CELL_EXIT_CODE},
    {"DerivedExitCode", SHAPE_NUMBER, CELL_DERIVED_EXIT_CODE},
    {"Flags", SHAPE_LIST, CELL_FLAGS},
    {"Submit", SHAPE_TIME, CELL_SUBMIT},
    {"Eligible", SHAPE_TIME, CELL_ELIGIBLE},
    {"Start", SHAPE_TIME, CELL_START},
    {"End", SHAPE_TIME, CELL_END},
    {"Elapsed", SHAPE_DURATION, CELL_ELAPSED},
    {"ElapsedRaw", SHAPE_NUMBER, CELL_ELAPSED_RAW},
    {"Suspended", SHAPE_DURATION, CELL_SUSPENDED},
    {"Timelimit", SHAPE_DURATION, CELL_LIMIT},
    {"TimelimitRaw", SHAPE_NUMBER, CELL_LIMIT_RAW},
    {"CPUTime", SHAPE_DURATION, CELL_CPU_TIME},
    {"CPUTimeRAW", SHAPE_NUMBER, CELL_CPU_TIME_RAW},
    {"AllocCPUS", SHAPE_NUMBER, CELL_CPUS},
    {"NCPUS", SHAPE_NUMBER, CELL_CPUS},
    {"ReqCPUS", SHAPE_NUMBER, CELL_REQ_CPUS},
    {"AllocNodes", SHAPE_NUMBER, CELL_ALLOC_NODES},
    {"NNodes", SHAPE_NUMBER, CELL_NODES},
    {"NTasks", SHAPE_NUMBER, CELL_TASKS},
    {"NodeList", SHAPE_LIST, CELL_NODE_LIST},
    {"ReqMem", SHAPE_NUMBER, CELL_REQ_MEM},
    {"AllocTRES", SHAPE_TRES, CELL_ALLOC_TRES},
    {"ReqTRES", SHAPE_TRES, CELL_REQ_TRES},
    {"AllocGRES", SHAPE_LIST, CELL_ALLOC_GRES},
    {"ReqGRES", SHAPE_LIST, CELL_REQ_GRES},
    {"TotalCPU", SHAPE_DURATION, CELL_TOTAL_CPU},
    {"UserCPU", SHAPE_DURATION, CELL_USER_CPU},
    {"SystemCPU", SHAPE_DURATION, CELL_SYSTEM_CPU},
    {"ConsumedEnergy", SHAPE_NUMBER, CELL_ENERGY},
    {"ConsumedEnergyRaw", SHAPE_NUMBER, CELL_ENERGY_RAW},
    {"MaxRSS", SHAPE_NUMBER, CELL_MAX_RSS},
    {"AveRSS", SHAPE_NUMBER, CELL_AVE_RSS},
    {"AveDiskRead", SHAPE_NUMBER, CELL_AVE_READ},
    {"AveDiskWrite", SHAPE_NUMBER, CELL_AVE_WRITE},
    {"Comment", SHAPE_FREE, CELL_COMMENT},
    {"AdminComment", SHAPE_FREE, CELL_ADMIN_COMMENT},
    {"Constraints", SHAPE_FREE, CELL_CONSTRAINTS},
    {"WorkDir", SHAPE_FREE, CELL_WORK_DIR},
    {"SubmitLine", SHAPE_FREE, CELL_SUBMIT_LINE},
    USAGE("InTot", KIND_IN_TOT),
    USAGE("InAve", KIND_IN_AVE),
    USAGE("InMax", KIND_IN_MAX),
    USAGE("InMaxNode", KIND_IN_MAX_NODE),
    USAGE("InMaxTask", KIND_IN_MAX_TASK),
    USAGE("InMin", KIND_IN_MIN),
    USAGE("InMinNode", KIND_IN_MIN_NODE),
    USAGE("InMinTask", KIND_IN_MIN_TASK),
    USAGE("OutTot", KIND_OUT_TOT),
    USAGE("OutAve", KIND_OUT_AVE),
    USAGE("OutMax", KIND_OUT_MAX),
    USAGE("OutMaxNode", KIND_OUT_MAX_NODE),
    USAGE("OutMaxTask", KIND_OUT_MAX_TASK),
    USAGE("OutMin", KIND_OUT_MIN),
    USAGE("OutMinNode", KIND_OUT_MIN_NODE),
    USAGE("OutMinTask", KIND_OUT_MIN_TASK),
};

/* The columns that are not read, by shape. Each `name` is a list. Any other column is taken for free text. */
static const struct column ignored_columns[] = {
    {"SystemComment,Extra,Container,StdIn,StdOut,StdErr,Licenses", SHAPE_FREE, CELL_IGNORED},
    {"UID,GID,AssocID,DBIndex,QOSRAW,WCKeyID,ReservationId,Restarts,SegmentSize,ReqNodes,MaxVMSize,AveVMSize,MaxPages,"
     "AvePages,MaxDiskRead,MaxDiskWrite,MaxRSSTask,MaxVMSizeTask,MaxPagesTask,MaxDiskReadTask,MaxDiskWriteTask,"
     "MinCPUTask,AveCPUFreq,PlannedCPURAW,ResvCPURAW",
     SHAPE_NUMBER, CELL_IGNORED},
    {"AveCPU,MinCPU,Planned,PlannedCPU,Reserved,ResvCPU", SHAPE_DURATION, CELL_IGNORED},
    {"Layout,McsLabel,BlockID,FailedNode,SLUID,OriginalSLUID,Exclusive,OverSubscribe,ReqCPUFreq,ReqCPUFreqMin,"
     "ReqCPUFreqMax,ReqCPUFreqGov,MaxRSSNode,MaxVMSizeNode,MaxPagesNode,MaxDiskReadNode,MaxDiskWriteNode,MinCPUNode",
     SHAPE_WORD, CELL_IGNORED},
    {"QOSREQ,ReqReservation", SHAPE_LIST, CELL_IGNORED},
};

static const struct column unnamed_column = {"", SHAPE_WORD, CELL_IGNORED};

static const struct {
    enum row_flag flag;
    enum cell cells[6];
} exported_by[] = {
    {EXPORTED_CPU, {CELL_TOTAL_CPU, CELL_USER_CPU, CELL_OF_USAGE(KIND_IN_TOT)}},
    {EXPORTED_MEMORY,
     {CELL_MAX_RSS, CELL_AVE_RSS, CELL_OF_USAGE(KIND_IN_TOT), CELL_OF_USAGE(KIND_IN_AVE), CELL_OF_USAGE(KIND_IN_MAX)}},
    {EXPORTED_IN_TOT, {CELL_OF_USAGE(KIND_IN_TOT)}},
    {EXPORTED_GPU_UTIL, {CELL_OF_USAGE(KIND_IN_TOT), CELL_OF_USAGE(KIND_IN_AVE)}},
    {EXPORTED_GPU_MEMORY, {CELL_OF_USAGE(KIND_IN_TOT), CELL_OF_USAGE(KIND_IN_AVE), CELL_OF_USAGE(KIND_IN_MAX)}},
    {EXPORTED_ENERGY, {CELL_ENERGY, CELL_ENERGY_RAW, CELL_OF_USAGE(KIND_IN_TOT)}},
    {EXPORTED_IO, {CELL_AVE_READ, CELL_AVE_WRITE, CELL_OF_USAGE(KIND_IN_TOT), CELL_OF_USAGE(KIND_IN_AVE)}},
};

/* The column of that name, in any letter case and with any spaces or underscores, or NULL. */
static const struct column *column_named(struct slice text)
{
    char letters[32];
    struct slice name = {letters, 0};
    for (size_t i = 0; i < text.length && name.length < sizeof letters; i++)
        if (isalnum((unsigned char)text.data[i]))
            letters[name.length++] = text.data[i];
    if (!name.length)
        return &unnamed_column;
    for (size_t i = 0; i < COUNT_OF(used_columns); i++)
        if (slice_is(name, used_columns[i].name))
            return &used_columns[i];
    for (size_t i = 0; i < COUNT_OF(ignored_columns); i++)
        for (struct slice list = slice_of(ignored_columns[i].name); list.length;) {
            struct slice listed = take_until(&list, ',');
            if (listed.length == name.length && strncasecmp(listed.data, name.data, name.length) == 0)
                return &ignored_columns[i];
        }
    return NULL;
}

static bool add_column(struct sacct_header *header, const struct column *column)
{
    if (header->count == MAX_COLUMNS)
        return false;
    column = column ? column : &ignored_columns[0];
    header->columns[header->count++] = column;
    header->may_hold_commands |=
        column->cell == CELL_SUBMIT_LINE || column->cell == CELL_WORK_DIR || column == &ignored_columns[0];
    if (!header->position[column->cell])
        header->position[column->cell] = header->count;
    header->digest = hash_mix(header->digest, column->cell * 16U + column->shape);
    return true;
}

static bool finish_header(struct sacct_header *header)
{
    header->position[CELL_IGNORED] = 0;
    for (size_t i = 0; i < COUNT_OF(exported_by); i++)
        for (size_t j = 0; j < COUNT_OF(exported_by[i].cells); j++)
            if (header->position[exported_by[i].cells[j]])
                header->exported |= exported_by[i].flag;
    return header->position[CELL_JOB_ID] || header->position[CELL_JOB_ID_RAW];
}

static void set_delimiter(struct sacct_header *header, struct slice delimiter)
{
    snprintf(header->delimiter, sizeof header->delimiter, "%.*s", SLICE(delimiter));
    header->delimiter_length = strlen(header->delimiter);
    header->may_be_csv = header->delimiter_length == 1 && strchr(",;\t", header->delimiter[0]);
}

/* Takes a name and returns what separates it from the next, without quotes and padding. */
static struct slice take_gap(struct slice *line)
{
    while (line->length && (isalnum((unsigned char)line->data[0]) || line->data[0] == '_'))
        *line = slice_after(*line, 1);
    const char *begin = line->data;
    while (line->length && !isalnum((unsigned char)line->data[0]) && line->data[0] != '_')
        *line = slice_after(*line, 1);
    const char *end = line->data;
    while (begin < end && (*begin == ' ' || *begin == '"'))
        begin++;
    while (begin < end && (end[-1] == ' ' || end[-1] == '"'))
        end--;
    return slice_between(begin, end);
}

/* The delimiter is the most common gap between names. */
static struct slice likeliest_delimiter(struct slice line)
{
    struct slice best = slice_of(slice_has(slice_trim(line), ' ') ? " " : "|"), rest = line;
    size_t best_count = 0;
    for (size_t tried = 0; rest.length && tried < 8; tried++) {
        struct slice gap = take_gap(&rest);
        size_t count = 0;
        for (struct slice others = line; others.length && gap.length && rest.length;)
            count += slice_equal(take_gap(&others), gap);
        if (count > best_count || (count && count == best_count && gap.length < best.length)) {
            best = gap;
            best_count = count;
        }
    }
    return best;
}

static size_t count_of_byte(struct slice text, char wanted)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += text.data[i] == wanted;
    return count;
}

/* sacct cuts names to the width of their columns, and -o takes them cut. A prefix counts if it fits one name. */
static const struct column *column_cut_to(struct slice name, size_t width)
{
    const struct column *found = column_named(name);
    if (found || name.length < width)
        return found;
    for (size_t i = 0; i < COUNT_OF(used_columns); i++)
        if (strncasecmp(used_columns[i].name, name.data, name.length) == 0) {
            if (found)
                return NULL;
            found = &used_columns[i];
        }
    return found;
}

static bool read_fixed_width(struct sacct_header *header, struct slice line, struct slice rule)
{
    header->fixed_width = header->is_certain = true;
    for (size_t start = 0, end = 0; start < rule.length; start = ++end) {
        while (end < rule.length && rule.data[end] == '-')
            end++;
        if (end == start)
            continue;
        struct slice name = slice_between(line.data + (start < line.length ? start : line.length),
                                          line.data + (end < line.length ? end : line.length));
        header->starts[header->count] = start;
        if (!add_column(header, column_cut_to(slice_trim(name), end - start)))
            return false;
        header->starts[header->count] = end + 1;
    }
    return true;
}

static bool read_delimited(struct sacct_header *header, struct slice line)
{
    size_t recognised = 0, unknown = 0;
    header->may_be_csv |= slice_has(line, '"');
    header->padded = slice_has(line, ' ');
    for (bool more = true; more;) {
        const char *end = slice_find(line, header->delimiter);
        const struct column *column = column_named(end ? slice_between(line.data, end) : line);
        if (!add_column(header, column))
            return false;
        recognised += column && column != &unnamed_column;
        unknown += !column;
        more = end != NULL;
        line = more ? slice_between(end + header->delimiter_length, slice_end(line)) : line;
    }
    header->terminated = header->count > 1 && header->columns[header->count - 1] == &unnamed_column &&
                         header->columns[header->count - 2]->shape == SHAPE_FREE;
    header->count -= header->terminated;
    header->is_certain = recognised > 1 && !unknown;
    return recognised > 1 ? 4 * recognised > unknown : !unknown;
}

bool header_from_line(struct sacct_header *header, struct slice line, struct slice next, const char *delimiter)
{
    bool names_job = false;
    for (size_t i = 0; i < line.length && !names_job; i++) {
        struct slice rest = slice_after(line, i);
        names_job = take_word(&rest, "jobid") || take_word(&rest, "job id") || take_word(&rest, "job_id");
    }
    if (!names_job || line.length > 40 * (size_t)MAX_COLUMNS)
        return false;
    memset(header, 0, sizeof *header);
    /* Fixed-width output underlines its names with dashes. */
    size_t dashes = count_of_byte(next, '-');
    if (dashes >= 3 && dashes + count_of_byte(next, ' ') == next.length)
        return read_fixed_width(header, line, next) && finish_header(header);
    set_delimiter(header, delimiter ? slice_of(delimiter) : likeliest_delimiter(line));
    return read_delimited(header, line) && finish_header(header);
}

static bool unknown_column(struct slice name, struct error *error)
{
    struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(used_columns); i++)
        buffer_add_item(&names, ", ", used_columns[i].name);
    fail(error, "--columns: sacct has no column '%.*s'. Write '-' for a column to skip; the ones that are read are %s",
         QUOTED(name), buffer_text(&names));
    buffer_release(&names);
    return false;
}

static const char *delimiter_of_row(struct slice row, size_t columns)
{
    static const char *const usual[] = {"\x1f", "|", "\t", ";", ","};
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        size_t count = count_of_byte(row, usual[i][0]);
        if (count && 2 * (count + 1) >= columns)
            return usual[i];
    }
    return "|";
}

bool header_from_list(struct sacct_header *header, const char *list, const char *delimiter, struct slice first_row,
                      struct error *error)
{
    memset(header, 0, sizeof *header);
    for (struct slice names = slice_of(strcasecmp(list, "xdmod") == 0 ? xdmod_columns : list); names.length;) {
        struct slice with_width = take_until(&names, ','), name = slice_trim(take_until(&with_width, '%'));
        const struct column *column = slice_is(name, "-") ? &ignored_columns[0] : column_cut_to(name, 1);
        if (!column)
            return unknown_column(name, error);
        if (!add_column(header, column))
            return fail(error, "--columns: more than the limit of %d columns", MAX_COLUMNS);
    }
    set_delimiter(header, slice_of(delimiter ? delimiter : delimiter_of_row(first_row, header->count)));
    if (!finish_header(header))
        return fail(error, "--columns must include JobID or JobIDRaw");
    /* Only the first row can show whether it was sacct -p. */
    header->terminated = header_ends_in_free_text(header);
    header->terminated = header_without_terminator(header, first_row).length < first_row.length &&
                         count_of_byte(first_row, header->delimiter[0]) >= header->count;
    return true;
}
