#include "slurm/merge.h"

#include "slurm/spans.h"

/*
 * Each field keeps the value from the highest-ranked row that had one, and ties are settled by value. For that,
 * `field_ranks` has three bits for each field: how far the rank of the field's source is below the row's own rank.
 */
enum field_type {
    NUMBER,
    NAME,
    TEXT,
    TRES_LIST,
    TIMES
};

static const size_t field_sizes[] = {sizeof(int64_t), sizeof(symbol), sizeof(struct slice), sizeof(struct readings)};

struct field {
    enum field_type type;
    size_t offset;
};

/* The order of these tables is part of the database format, because `field_ranks` is stored. */
static const struct field row_fields[] = {
    {TIMES, 0},
    {NAME, offsetof(struct row, state)},
    {NUMBER, offsetof(struct row, exit_code)},
    {TEXT, offsetof(struct row, name)},
    {TEXT, offsetof(struct row, node_list)},
    {TRES_LIST, offsetof(struct row, alloc)},
};

static const struct field job_fields[] = {
    {NAME, offsetof(struct record, account)},       {NAME, offsetof(struct record, user)},
    {NAME, offsetof(struct record, group)},         {NAME, offsetof(struct record, partition)},
    {NAME, offsetof(struct record, qos)},           {NAME, offsetof(struct record, wckey)},
    {NAME, offsetof(struct record, reservation)},   {NUMBER, offsetof(struct record, eligible)},
    {NUMBER, offsetof(struct record, time_limit)},  {NUMBER, offsetof(struct record, priority)},
    {TRES_LIST, offsetof(struct record, request)},  {TEXT, offsetof(struct record, comment)},
    {TEXT, offsetof(struct record, admin_comment)}, {TEXT, offsetof(struct record, work_dir)},
    {NAME, offsetof(struct record, reason)},
};

_Static_assert(COUNT_OF(row_fields) + COUNT_OF(job_fields) <= 21, "the ranks must fit in field_ranks");

/* One merge of two rows. */
struct row_merge {
    const struct row *kept, *other;
    int64_t rank, field_ranks; /* of the result */
    unsigned shift;            /* of the next field in `field_ranks` */
    bool changed;
};

/* The longer text wins, because exports cut text and never lengthen it. */
static int compare_text(struct slice a, struct slice b)
{
    if (a.length != b.length)
        return a.length > b.length ? 1 : -1;
    return a.length ? memcmp(a.data, b.data, a.length) : 0;
}

static int compare_times(const struct row *a, const struct row *b)
{
    const int64_t of_a[] = {row_started(a), known(a->start), -a->precision, a->elapsed, a->end, a->start, a->suspended};
    const int64_t of_b[] = {row_started(b), known(b->start), -b->precision, b->elapsed, b->end, b->start, b->suspended};
    for (size_t i = 0; i < COUNT_OF(of_a); i++)
        if (of_a[i] != of_b[i])
            return compare_numbers(of_a[i], of_b[i]);
    return 0;
}

static int compare_values(enum field_type type, const void *a, const void *b)
{
    switch (type) {
    case NUMBER:
        return compare_numbers(*(const int64_t *)a, *(const int64_t *)b);
    case NAME:
        return compare_text(symbol_slice(*(const symbol *)a), symbol_slice(*(const symbol *)b));
    case TEXT:
        return compare_text(*(const struct slice *)a, *(const struct slice *)b);
    case TRES_LIST:
        return readings_compare(a, b);
    default:
        return compare_times(a, b);
    }
}

static bool is_present(enum field_type type, const void *value)
{
    const struct row *row = value;
    switch (type) {
    case NUMBER:
        return known(*(const int64_t *)value);
    case NAME:
        return *(const symbol *)value != 0;
    case TEXT:
        return ((const struct slice *)value)->length > 0;
    case TRES_LIST:
        return ((const struct readings *)value)->layout != NULL;
    default:
        return known(row->start) || known(row->end) || known(row->elapsed);
    }
}

static void copy_times(struct row *to, const struct row *from)
{
    to->start = from->start;
    to->end = from->end;
    to->elapsed = from->elapsed;
    to->suspended = from->suspended;
    to->precision = from->precision;
    to->flags = (to->flags & ~TIME_FLAGS) | (from->flags & TIME_FLAGS);
}

static void merge_field(struct row_merge *merge, enum field_type type, void *kept, const void *other)
{
    int64_t kept_rank = merge->kept->rank - (merge->kept->field_ranks >> merge->shift & 7);
    int64_t other_rank = merge->other->rank - (merge->other->field_ranks >> merge->shift & 7);
    if (!is_present(type, kept))
        kept_rank = -1;
    if (!is_present(type, other))
        other_rank = -1;
    struct row united;
    bool replace;
    if (type == TIMES &&
        times_unite((struct ranked_times){kept, kept_rank}, (struct ranked_times){other, other_rank}, &united)) {
        other = &united;
        replace = compare_times(&united, kept) != 0 || united.flags != (((struct row *)kept)->flags & TIME_FLAGS);
    } else {
        int order = other_rank < 0 || other_rank < kept_rank ? 0 : compare_values(type, other, kept);
        replace = other_rank > kept_rank ? order != 0 : order > 0;
    }
    if (replace && type == TIMES)
        copy_times(kept, other);
    else if (replace)
        memcpy(kept, other, field_sizes[type]);
    merge->changed |= replace;
    if (larger(kept_rank, other_rank) >= 0)
        merge->field_ranks |= (merge->rank - larger(kept_rank, other_rank)) << merge->shift;
    merge->shift += 3;
}

static void merge_fields(struct row_merge *merge, const struct field *fields, size_t count, void *kept,
                         const void *other)
{
    for (size_t i = 0; i < count; i++)
        merge_field(merge, fields[i].type, (char *)kept + fields[i].offset, (const char *)other + fields[i].offset);
}

static bool set_number(int64_t *kept, int64_t value)
{
    bool changed = *kept != value;
    *kept = value;
    return changed;
}

static struct row_merge begin_merge(struct row *kept, const struct row *other, struct merger merger)
{
    struct row_merge merge = {kept, other, .rank = larger(kept->rank, other->rank)};
    merge_fields(&merge, row_fields, COUNT_OF(row_fields), kept, other);
    merge.changed |= set_number(&kept->flags, kept->flags | (other->flags & ~TIME_FLAGS));
    merge.changed |= readings_unite(&kept->usage, &other->usage, merger.scratch, merger.arena);
    return merge;
}

static bool end_merge(struct row_merge *merge, struct row *kept)
{
    merge->changed |= set_number(&kept->rank, merge->rank);
    return set_number(&kept->field_ranks, merge->field_ranks) || merge->changed;
}

static bool merge_step(struct step *kept, const struct step *other, struct merger merger)
{
    struct row_merge merge = begin_merge(&kept->row, &other->row, merger);
    merge.changed |= set_number(&kept->tasks, larger(kept->tasks, other->tasks));
    return end_merge(&merge, &kept->row);
}

/* Steps without a job row may be from several attempts, which only their start tells apart. */
static int compare_steps(const void *first, const void *second, void *record)
{
    const struct step *a = first, *b = second;
    if (a->id != b->id || !((const struct record *)record)->orphans)
        return compare_numbers(a->id, b->id);
    return compare_numbers(a->row.start, b->row.start);
}

void record_sort_steps(struct record *record, struct merger merger)
{
    struct step *steps = record->steps;
    size_t sorted = 1, count = 0;
    while (sorted < record->step_count && compare_steps(&steps[sorted - 1], &steps[sorted], record) < 0)
        sorted++;
    if (sorted >= record->step_count)
        return;
    qsort_r(steps, record->step_count, sizeof *steps, compare_steps, record);
    for (size_t i = 0; i < record->step_count; i++)
        if (count && compare_steps(&steps[count - 1], &steps[i], record) == 0)
            merge_step(&steps[count - 1], &steps[i], merger);
        else
            steps[count++] = steps[i];
    record->step_count = count;
}

bool record_add_steps(struct record *kept, const struct step *steps, size_t count, struct merger merger)
{
    bool changed = false;
    size_t added = 0;
    for (size_t i = 0, at = 0; i < count; i++) {
        while (at < kept->step_count && compare_steps(&kept->steps[at], &steps[i], kept) < 0)
            at++;
        if (at < kept->step_count && compare_steps(&kept->steps[at], &steps[i], kept) == 0)
            changed |= merge_step(&kept->steps[at], &steps[i], merger);
        else
            added++;
    }
    if (!added)
        return changed;
    struct step *united = arena_take(merger.arena, (kept->step_count + added) * sizeof *united);
    for (size_t i = 0, at = 0, out = 0; out < kept->step_count + added; out++) {
        int order = at == kept->step_count ? 1 : i == count ? -1 : compare_steps(&kept->steps[at], &steps[i], kept);
        united[out] = order <= 0 ? kept->steps[at++] : steps[i];
        i += order >= 0;
    }
    kept->steps = united;
    kept->step_count += added;
    return true;
}

static bool merge_text(struct slice *kept, struct slice other)
{
    bool better = compare_text(other, *kept) > 0;
    if (better)
        *kept = other;
    return better;
}

/* The last task of an array takes over the record that stood for all the unstarted ones. */
static bool merge_identity(struct record *kept, const struct record *other)
{
    bool changed = set_number(&kept->id.raw, larger(kept->id.raw, other->id.raw));
    /* With --array, sacct prints the record of unstarted tasks once for each task, so the furthest task names it. */
    bool is_further =
        other->row.rank != kept->row.rank ? other->row.rank > kept->row.rank : other->id.index > kept->id.index;
    if (other->id.form > kept->id.form ||
        (other->id.form == kept->id.form && other->id.index != kept->id.index && is_further)) {
        kept->id = (struct job_id){kept->id.raw, other->id.form, other->id.leader, other->id.index, other->id.tasks};
        changed = true;
    } else if (other->id.form == kept->id.form) {
        changed |= merge_text(&kept->id.tasks, other->id.tasks);
    }
    if (!kept->cluster && other->cluster) {
        kept->cluster = other->cluster;
        changed = true;
    }
    if (known(other->submit) && (!known(kept->submit) || other->submit_precision < kept->submit_precision)) {
        kept->submit = other->submit;
        kept->submit_precision = other->submit_precision;
        changed = true;
    }
    return changed;
}

/* Whether the record came with its end and its steps in a window that is not known to have cut any. */
static bool has_uncut_steps(const struct record *record)
{
    int64_t flags = record->row.flags;
    return flags & ROW_ALL_STEPS ||
           (!(flags & ROW_STEPS_CUT) && record->step_count && record->row.rank == RANK_FINISHED);
}

bool record_merge(struct record *kept, const struct record *other, struct merger merger)
{
    struct record latest = *other;
    /* A job's reason for waiting changes over time, so the later snapshot of the controller wins. */
    if (known(other->seen) && other->seen < kept->seen)
        latest.reason = 0;
    else if (known(kept->seen) && other->seen > kept->seen && other->reason && kept->row.rank <= RANK_PENDING)
        kept->reason = other->reason;

    bool was_cut = kept->row.flags & ROW_STEPS_CUT;
    if (has_uncut_steps(kept) || has_uncut_steps(other)) {
        kept->row.flags &= ~ROW_STEPS_CUT;
        latest.row.flags &= ~ROW_STEPS_CUT;
    }
    struct row_merge merge = begin_merge(&kept->row, &latest.row, merger);
    merge.changed |= was_cut && !(kept->row.flags & ROW_STEPS_CUT);
    merge_fields(&merge, job_fields, COUNT_OF(job_fields), kept, &latest);
    merge.changed |= merge_identity(kept, other);
    merge.changed |= set_number(&kept->derived_exit_code, larger(kept->derived_exit_code, other->derived_exit_code));
    merge.changed |= set_number(&kept->version, smaller_known(kept->version, other->version));
    merge.changed |= set_number(&kept->seen, larger(kept->seen, other->seen));
    merge.changed |= merge_text(&kept->constraints, other->constraints);
    merge.changed |= merge_text(&kept->submit_line, other->submit_line);
    merge.changed |= record_add_steps(kept, other->steps, other->step_count, merger);
    return end_merge(&merge, &kept->row);
}
