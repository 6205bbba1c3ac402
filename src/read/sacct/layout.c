#include "read/sacct/layout.h"

#include "base/text/list.h"
#include "base/text/text.h"

enum {
    MAX_SAMPLED_ROWS = 5000,
    MAX_PLACES = 40 * MAX_COLUMNS,
    NARROWEST_CUT = 4 /* a shorter value that ends in '+', such as c++, is taken for whole */
};

/* The first rows of a table, and how many of them have text at each place. */
struct row_sample {
    ARRAY(struct slice) rows;
    uint32_t *filled;
    size_t width;
};

bool is_rule(struct slice line)
{
    for (size_t i = 0; i < line.length; i++)
        if (line.data[i] != '-' && !is_blank(line.data[i]))
            return false;
    return slice_find(line, "---");
}

size_t default_width(struct slice name)
{
    static const struct {
        size_t width;
        const char *names;
    } widths[] = {
        {6, "GID,UID,QOSRAW"},
        {7, "AssocID"},
        {8, "ExitCode,MaxPages,NNodes,NTasks,ReqCPUS,ReqNodes,ReservationId,Restarts"},
        {9, "Group,User,Layout"},
        {12, "JobID,JobIDRaw,MaxDiskRead,MaxDiskWrite,McsLabel,AllocGRES,ReqGRES"},
        {14, "AveDiskRead,AveDiskWrite,Comment,ConsumedEnergy,Extra,SLUID"},
        {15, "AdminComment,DerivedExitCode,NodeList,SystemComment"},
        {17, "ConsumedEnergyRaw"},
        {19, "Constraints,Container,Eligible,End,Flags,Start,Submit"},
        {20, "Reservation,StdErr,StdIn,StdOut,SubmitLine,WorkDir"},
        {22, "Reason"},
    };
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        for (struct slice names = slice_of(widths[i].names); names.length;) {
            struct slice listed = take_list_item(&names);
            if (listed.length == name.length && strncasecmp(listed.data, name.data, name.length) == 0)
                return widths[i].width;
        }
    return 10;
}

static bool is_ascii(struct slice text)
{
    for (size_t i = 0; i < text.length; i++)
        if (text.data[i] & 0x80)
            return false;
    return true;
}

static bool has_text_at(struct slice row, size_t place)
{
    return place < row.length && !is_blank(row.data[place]);
}

/* Leaves out what is no row, and rows whose places depend on how their characters are counted. */
static struct row_sample take_sample(struct slice text)
{
    struct row_sample sample = {.filled = allocate(MAX_PLACES + 1, sizeof *sample.filled)};
    for (size_t lines = 0; text.length && lines < MAX_SAMPLED_ROWS; lines++) {
        struct slice row = take_until(&text, '\n'), trimmed = slice_trim(row);
        if (sample.rows.count && slice_find(row, "JobID"))
            break;
        if (!trimmed.length || row.length > MAX_PLACES || is_rule(row) || slice_begins(row, "sacct: ") ||
            (!is_ascii(row) && (sample.rows.count || text.length)))
            continue;
        *ARRAY_PUSH(sample.rows) = row;
        sample.width = row.length > sample.width ? row.length : sample.width;
        for (size_t i = 0; i < row.length; i++)
            sample.filled[i] += has_text_at(row, i);
    }
    return sample;
}

static void row_sample_release(struct row_sample *sample)
{
    free(sample->rows.items);
    free(sample->filled);
}

static bool cut_at_places(const struct sacct_header *header, struct slice row, bool counts_bytes, struct slice *cells)
{
    const size_t *starts = header->layout.starts;
    for (size_t i = 0; i + 1 < header->count; i++) {
        size_t width = starts[i + 1] - 1 - starts[i];
        struct slice cell = {row.data, width < row.length ? width : row.length};
        cell = counts_bytes ? cell : text_fit(row, width);
        row = slice_after(row, cell.length);
        if (row.length && !take_char(&row, ' '))
            return false;
        cells[i] = slice_trim(cell);
    }
    cells[header->count - 1] = slice_trim(row);
    return true;
}

/* sacct pads by bytes, and column -t by what a terminal shows. */
bool layout_cut(const struct sacct_header *header, struct slice row, struct slice *cells)
{
    if (is_ascii(row))
        return cut_at_places(header, row, true, cells);
    return cut_at_places(header, row, !header->layout.is_flush_left, cells) ||
           cut_at_places(header, row, header->layout.is_flush_left, cells);
}

static bool is_empty_in(const struct column *column, bool is_step)
{
    enum cell cell = column->cell;
    if (!is_step)
        return cell == CELL_TASKS || (cell >= CELL_MAX_RSS && cell <= CELL_AVE_WRITE) || cell >= CELL_USAGE;
    return cell == CELL_USER || cell == CELL_GROUP || (cell >= CELL_PARTITION && cell <= CELL_PRIORITY) ||
           cell == CELL_LIMIT || cell == CELL_LIMIT_RAW || cell == CELL_REQ_TRES;
}

/* column -t moves cells up into empty columns. They go back if those that such a row never fills explain the move. */
static void reopen_empty_cells(const struct sacct_header *header, struct slice *cells)
{
    size_t id = header->position[header->position[CELL_JOB_ID] ? CELL_JOB_ID : CELL_JOB_ID_RAW];
    size_t filled = 0, empty = 0;
    bool is_step = slice_has(cells[id - 1], '.');
    while (filled < header->count && cells[filled].length)
        filled++;
    for (size_t i = 0; i < header->count; i++) {
        if (i >= filled && cells[i].length)
            return;
        empty += is_empty_in(header->columns[i], is_step);
    }
    for (size_t i = filled + empty == header->count ? header->count : 0; i--;)
        cells[i] = is_empty_in(header->columns[i], is_step) ? slice_of("") : cells[--filled];
}

const struct column *layout_complete(const struct sacct_header *header, struct slice *cells)
{
    static const enum cell always_filled[] = {CELL_STATE, CELL_ELAPSED, CELL_ELAPSED_RAW, CELL_CPUS,
                                              CELL_NODES, CELL_START,   CELL_END};
    if (header->layout.is_flush_left)
        reopen_empty_cells(header, cells);
    for (size_t i = 0; i < COUNT_OF(always_filled); i++) {
        size_t position = header->position[always_filled[i]];
        if (position && !cells[position - 1].length)
            return header->columns[position - 1];
    }
    /* A job always has a partition, so an empty one shows that its cells have moved up. */
    size_t partition = header->position[CELL_PARTITION],
           id = header->position[header->position[CELL_JOB_ID] ? CELL_JOB_ID : CELL_JOB_ID_RAW];
    bool has_moved = header->layout.is_flush_left && partition == header->count && !cells[partition - 1].length &&
                     !slice_has(cells[id - 1], '.');
    return has_moved ? header->columns[partition - 1] : NULL;
}

/* A value that sacct cut is as wide as any in its column. Returns how many rows do not line up. */
static size_t measure_columns(struct sacct_header *header, const struct row_sample *sample)
{
    struct slice cells[MAX_COLUMNS];
    size_t *widths = header->layout.widths, misfits = 0;
    for (size_t row = 0; row < sample->rows.count; row++) {
        bool fits = cut_at_places(header, sample->rows.items[row], true, cells);
        misfits += !fits;
        for (size_t i = 0; fits && i < header->count; i++)
            widths[i] = cells[i].length > widths[i] ? cells[i].length : widths[i];
    }
    return misfits;
}

/* Above zero if more values begin where the name begins than end where it ends. */
static int64_t lean_to_left(const struct row_sample *sample, struct extent name)
{
    int64_t lean = 0;
    for (size_t i = 0; i < sample->rows.count; i++) {
        struct slice row = sample->rows.items[i];
        lean += has_text_at(row, name.begin) && (!name.begin || !has_text_at(row, name.begin - 1));
        lean -= has_text_at(row, name.end - 1) && !has_text_at(row, name.end);
    }
    return lean;
}

/* The middle of the widest stretch in which the fewest rows have text. */
static size_t emptiest_place(const struct row_sample *sample, size_t begin, size_t end)
{
    size_t best = begin, best_length = 0;
    for (size_t at = begin, length; at < end; at += length) {
        for (length = 1; at + length < end && sample->filled[at + length] == sample->filled[at];)
            length++;
        if (sample->filled[at] < sample->filled[best] ||
            (sample->filled[at] == sample->filled[best] && length > best_length)) {
            best = at;
            best_length = length;
        }
    }
    return best + best_length / 2;
}

/* The place between two columns. Later rows may have longer values, so it is where the alignment puts it. */
static size_t gutter_between(const struct row_sample *sample, const struct extent *names, const bool *is_left)
{
    size_t emptiest = emptiest_place(sample, names[0].end, names[1].begin);
    size_t implied = is_left[1]    ? names[1].begin - 1
                     : !is_left[0] ? names[0].end
                                   : names[0].begin + default_width(slice_of("JobID"));
    bool is_between = implied >= names[0].end && implied < names[1].begin;
    return is_between && sample->filled[implied] == sample->filled[emptiest] ? implied : emptiest;
}

bool layout_from_names(struct sacct_header *header, const struct extent *names, struct slice rows)
{
    struct table_layout *layout = &header->layout;
    struct row_sample sample = take_sample(rows);
    int64_t leans[MAX_COLUMNS];
    bool is_left[MAX_COLUMNS] = {0};
    layout->is_flush_left = true;
    for (size_t i = 0; i < header->count; i++)
        layout->is_flush_left &= (leans[i] = lean_to_left(&sample, names[i])) >= 0;
    for (size_t i = 0; i < header->count; i++) {
        is_left[i] = leans[i] > 0 || layout->is_flush_left;
        layout->widths[i] = names[i].end - names[i].begin;
    }
    for (size_t i = 1; i < header->count; i++)
        layout->starts[i] = gutter_between(&sample, names + i - 1, is_left + i - 1) + 1;
    layout->starts[header->count] = is_left[header->count - 1] ? 0 : names[header->count - 1].end + 1;
    bool all_fit = !measure_columns(header, &sample) && sample.rows.count;
    row_sample_release(&sample);
    return all_fit;
}

/* Whether nearly all rows have each value at an edge of a column of that width, as sacct prints them. */
static bool fits_widths(struct sacct_header *header, const size_t *widths, const struct row_sample *sample)
{
    struct table_layout *layout = &header->layout;
    struct slice cells[MAX_COLUMNS];
    size_t fitting = 0;
    for (size_t i = 0; i < header->count; i++) {
        if (!widths[i])
            return false;
        layout->widths[i] = widths[i];
        layout->starts[i + 1] = layout->starts[i] + widths[i] + 1;
    }
    for (size_t at = 0; at < sample->rows.count; at++) {
        struct slice row = sample->rows.items[at];
        bool fits =
            cut_at_places(header, row, true, cells) && cells[header->count - 1].length <= widths[header->count - 1];
        for (size_t i = 0; fits && i < header->count; i++)
            fits = !cells[i].length || cells[i].data == row.data + layout->starts[i] ||
                   slice_end(cells[i]) + 1 == row.data + layout->starts[i + 1];
        fitting += fits;
    }
    return 4 * fitting > 3 * sample->rows.count;
}

/* Whether there is a stretch that is empty in all rows, and at least that wide, between each two columns. */
static bool fits_gutters(struct sacct_header *header, size_t narrowest, const struct row_sample *sample)
{
    size_t count = 0, gap = 0;
    header->layout = (struct table_layout){.is_flush_left = true};
    for (size_t at = 0; at < sample->width; at++) {
        if (sample->filled[at] && (!count || gap >= narrowest)) {
            /* A few rows may run on, where a name had the delimiter in it. */
            if (count == header->count && (size_t)sample->filled[at] * 20 > sample->rows.count)
                return false;
            if (count == header->count)
                break;
            header->layout.widths[count] = NARROWEST_CUT;
            header->layout.starts[count] = count ? at - (gap - 1) / 2 : 0;
            count++;
        }
        gap = sample->filled[at] ? 0 : gap + 1;
    }
    return count == header->count && !measure_columns(header, sample);
}

bool layout_from_rows(struct sacct_header *header, const size_t *widths, struct slice rows)
{
    struct row_sample sample = take_sample(rows);
    bool fits =
        fits_widths(header, widths, &sample) || fits_gutters(header, 2, &sample) || fits_gutters(header, 1, &sample);
    row_sample_release(&sample);
    return fits;
}
