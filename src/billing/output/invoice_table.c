#include "billing/output/invoice_table.h"

#include "billing/money.h"
#include "write/ranking.h"

static const struct table_column columns[DETAIL_COLUMNS] = {
    {"period", "Period", UNIT_DATE, .is_key = true},
    {"cost_center", "Cost centre", .is_key = true, .hide_if_empty = true},
    {"cluster", "Cluster", .is_key = true, .dispensability = 3},
    {"account", "Account", .is_key = true},
    {"partition", "Partition", .is_key = true, .dispensability = 1},
    {"qos", "QOS", .is_key = true, .dispensability = 2},
    {"kind", "Kind", .is_key = true},
    {"resource", "Resource", .is_key = true},
    {"gpu_type", "GPU type", .is_key = true, .hide_if_empty = true},
    {"quantity", "Quantity", .unit = UNIT_AMOUNT},
    {"unit", "Unit", .is_key = true},
    {"unit_price", "Unit price", .unit = UNIT_AMOUNT},
    {"amount", "Amount", .unit = UNIT_MONEY},
    {"currency", "Currency", .is_key = true},
    {"corrects", "Corrects", UNIT_DATE, .is_key = true, .hide_if_empty = true},
    {"status", "Status", .is_key = true},
    {"job_id", "Job", .is_key = true},
    {"user", "User", .is_key = true},
    {"state", "State", .is_key = true, .is_detail = true},
    {"submit_time", "Submitted", UNIT_TIME, .is_key = true, .is_detail = true},
    {"start_time", "Start", UNIT_TIME, .is_key = true, .is_detail = true},
    {"end_time", "End", UNIT_TIME, .is_key = true, .is_detail = true},
};

bool view_group_by(struct invoice_view *view, struct selection *selection, const char *list, struct error *error)
{
    static const enum invoice_column own_columns[] = {INVOICE_PERIOD,   INVOICE_KIND,   INVOICE_RESOURCE,
                                                      INVOICE_CORRECTS, INVOICE_STATUS, INVOICE_CURRENCY};
    struct by_list chosen;
    if (!selection_group_by(selection, list, "period kind resource corrects status currency", &chosen, error))
        return false;
    view->form = VIEW_SUMS;
    view->by_count = 0;
    for (const struct by_entry *entry = chosen.of; entry < chosen.of + chosen.count; entry++) {
        enum invoice_column column = entry->own_key < 0 ? INVOICE_COLUMNS : own_columns[entry->own_key];
        /* Sums are always by currency. */
        if (column != INVOICE_CURRENCY)
            view->by[view->by_count++] = (struct invoice_grouping){entry->grouping, column};
    }
    return true;
}

struct presenting {
    const struct invoice *invoice;
    const struct invoice_view *view;
    struct table *table;
    struct value values[DETAIL_COLUMNS];
    struct label labels[DETAIL_COLUMNS]; /* the text of those that need some */
    size_t amount_column;
};

static void set_label(struct presenting *presenting, size_t column, struct label label, bool is_number)
{
    struct label *kept = &presenting->labels[column];
    *kept = label;
    presenting->values[column] = is_number ? decimal_value(kept) : text_value(slice_of(kept->text));
}

static void set_line(struct presenting *presenting, const struct line_key *line)
{
    const struct {
        enum invoice_column column;
        symbol name;
    } names[] = {
        {INVOICE_COST_CENTER, line->cost_center}, {INVOICE_CLUSTER, line->cluster},  {INVOICE_ACCOUNT, line->account},
        {INVOICE_PARTITION, line->partition},     {INVOICE_QOS, line->qos},          {INVOICE_RESOURCE, line->resource},
        {INVOICE_GPU_TYPE, line->gpu_type},       {INVOICE_CURRENCY, line->currency}};
    struct value *values = presenting->values;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        bool needs_dash = !names[i].name && presenting->view->is_narrow && columns[names[i].column].dispensability;
        values[names[i].column] = needs_dash ? text_value(slice_of("-")) : symbol_value(names[i].name);
    }
    set_label(presenting, INVOICE_PERIOD, label_of_month(line->month), false);
    set_label(presenting, INVOICE_CORRECTS, line->corrects ? label_of_month(line->corrects) : (struct label){""},
              false);
    set_label(presenting, INVOICE_UNIT_PRICE, label_of_decimal(line->price, PRICE_DECIMALS, CENT_DECIMALS), true);
    values[INVOICE_KIND] = text_value(slice_of(line_kind(line)));
    values[INVOICE_UNIT] = text_value(slice_of(line_unit(line)));
    values[INVOICE_STATUS] =
        text_value(slice_of(invoice_month_of(presenting->invoice, line)->is_closed ? "final" : "draft"));
}

/* People must not take it for "none", which is what an empty key means. */
static struct label or_unavailable(const struct presenting *presenting, struct label number)
{
    return number.text[0] || !presenting->view->is_narrow ? number : (struct label){"n/a"};
}

static void add_row(struct presenting *presenting, const struct line_key *line, const struct line_tally *tally)
{
    enum {
        QUANTITY_PER_HUNDREDTH = 10000
    };
    struct label quantity =
        label_of_decimal(tally->quantity, QUANTITY_DECIMALS, presenting->view->for_people ? QUANTITY_DECIMALS : 0);
    if (presenting->view->is_narrow && known(tally->quantity))
        quantity = label_of_cents(divide_rounding(tally->quantity, QUANTITY_PER_HUNDREDTH));
    set_label(presenting, INVOICE_QUANTITY, line->credit ? quantity : or_unavailable(presenting, quantity), true);
    set_label(presenting, INVOICE_AMOUNT, or_unavailable(presenting, label_of_cents(tally->cents)), true);
    table_add_row(presenting->table, presenting->values);
}

static void add_lines(struct presenting *presenting)
{
    const struct invoice *invoice = presenting->invoice;
    add_columns(presenting->table, columns, INVOICE_COLUMNS);
    for (size_t line = 0, next = 0; line < invoice->lines.count; line++) {
        const struct line_key *key = map_at(&invoice->lines, line);
        struct line_tally sum = NOTHING_KNOWN;
        bool is_shown = false;
        for (const struct part *part;
             next < invoice->parts.count && (part = map_at(&invoice->parts, next))->key.line == line; next++)
            if (view_shows(presenting->view, invoice, part)) {
                tally_add(&sum, &part->tally);
                is_shown = true;
            }
        if (is_shown) {
            set_line(presenting, key);
            add_row(presenting, key, &sum);
        }
    }
}

static void set_run(struct presenting *presenting, const struct run_share *share)
{
    struct value *values = presenting->values;
    struct job_id id = {share->raw, share->form, share->leader, share->task, {0}};
    set_label(presenting, DETAIL_JOB_ID, label_of_job(&id), false);
    values[DETAIL_USER] = symbol_value(share->user);
    values[DETAIL_STATE] = symbol_value(share->state);
    values[DETAIL_SUBMIT] = integer_value(share->submit);
    values[DETAIL_START] = integer_value(share->from);
    values[DETAIL_END] = integer_value(share->until);
}

/* Frees each part's shares once they are rows, so that millions of them are not held twice. */
static void add_detail(struct presenting *presenting)
{
    const struct invoice *invoice = presenting->invoice;
    add_columns(presenting->table, columns, DETAIL_COLUMNS);
    for (size_t i = 0; i < invoice->parts.count; i++) {
        struct part *part = map_at(&invoice->parts, i);
        const struct line_key *line = &invoice_line_of(invoice, part)->key;
        if (!view_shows(presenting->view, invoice, part))
            continue;
        memset(presenting->values, 0, sizeof presenting->values);
        set_line(presenting, line);
        if (!part->shares.count)
            add_row(presenting, line, &part->tally);
        for (size_t share = 0; share < part->shares.count; share++) {
            set_run(presenting, &part->shares.items[share]);
            add_row(presenting, line, &part->shares.items[share].tally);
        }
        free(part->shares.items);
        memset(&part->shares, 0, sizeof part->shares);
    }
}

struct group {
    symbol key[MAX_GROUPINGS + 2]; /* the labels, then the currency */
    bool has_tally;
    struct line_tally tally;
};

static int by_labels(const void *first, const void *second)
{
    const struct group *a = first, *b = second;
    for (size_t i = 0; i < COUNT_OF(a->key); i++)
        if (a->key[i] != b->key[i])
            return !a->key[i] ? 1 : !b->key[i] ? -1 : compare_names(a->key[i], b->key[i]);
    return 0;
}

static void add_to_group(struct presenting *presenting, const struct part *part, struct map *groups)
{
    const struct invoice_view *view = presenting->view;
    const struct line_key *line = &invoice_line_of(presenting->invoice, part)->key;
    symbol key[MAX_GROUPINGS + 2] = {0};
    set_line(presenting, line);
    for (size_t i = 0; i < view->by_count; i++)
        if (view->by[i].column == INVOICE_COLUMNS)
            key[i] = invoice_label(presenting->invoice, part, view->by[i].shared);
        else if (presenting->values[view->by[i].column].type != VALUE_NULL)
            key[i] = symbol_of(presenting->values[view->by[i].column].text);
    key[view->by_count] = line->currency;
    struct group *group = map_put(groups, key);
    if (!group->has_tally)
        group->tally = NOTHING_KNOWN;
    group->has_tally = true;
    tally_add(&group->tally, &(struct line_tally){0, UNKNOWN, part->tally.cents});
}

static void add_sums(struct presenting *presenting)
{
    const struct invoice *invoice = presenting->invoice;
    const struct invoice_view *view = presenting->view;
    struct map groups = MAP_OF(struct group);
    for (const struct invoice_grouping *by = view->by; by < view->by + view->by_count; by++) {
        const struct group_field *field = by->shared.field;
        const struct time_unit *unit = by->shared.unit;
        *ARRAY_PUSH(presenting->table->columns) =
            field  ? (struct table_column){field->column, field->label, .is_key = true}
            : unit ? (struct table_column){unit->name, unit->heading, UNIT_DATE, .is_key = true}
                   : columns[by->column];
    }
    add_columns(presenting->table, &columns[INVOICE_AMOUNT], 2);
    presenting->amount_column = view->by_count;
    for (size_t i = 0; i < invoice->parts.count; i++)
        if (view_shows(view, invoice, map_at(&invoice->parts, i)))
            add_to_group(presenting, map_at(&invoice->parts, i), &groups);
    map_sort(&groups, by_labels);
    for (size_t i = 0; i < groups.count; i++) {
        const struct group *group = map_at(&groups, i);
        for (size_t by = 0; by < view->by_count; by++)
            presenting->values[by] = symbol_value(group->key[by]);
        set_label(presenting, view->by_count, label_of_cents(group->tally.cents), true);
        presenting->values[view->by_count + 1] = symbol_value(group->key[view->by_count]);
        table_add_row(presenting->table, presenting->values);
    }
    map_release(&groups);
}

static void add_total(struct presenting *presenting)
{
    const struct invoice *invoice = presenting->invoice;
    struct line_tally total = NOTHING_KNOWN;
    symbol currency = 0;
    for (size_t i = 0; i < invoice->parts.count; i++) {
        const struct part *part = map_at(&invoice->parts, i);
        if (!view_shows(presenting->view, invoice, part))
            continue;
        if (currency && currency != invoice_line_of(invoice, part)->key.currency)
            return;
        currency = invoice_line_of(invoice, part)->key.currency;
        tally_add(&total, &(struct line_tally){0, UNKNOWN, part->tally.cents});
    }
    if (!currency || !presenting->amount_column)
        return;
    memset(presenting->values, 0, sizeof presenting->values);
    set_label(presenting, presenting->amount_column, label_of_cents(total.cents), true);
    presenting->values[presenting->amount_column + 1] = symbol_value(currency);
    table_set_total(presenting->table, presenting->values);
}

/* Leaves out for people what is the same in every row, and says it once instead. */
static void leave_out_repeats(struct presenting *presenting)
{
    static const enum invoice_column repeats[] = {INVOICE_PERIOD,   INVOICE_COST_CENTER, INVOICE_CLUSTER,
                                                  INVOICE_ACCOUNT,  INVOICE_QOS,         INVOICE_KIND,
                                                  INVOICE_CURRENCY, INVOICE_STATUS};
    struct table *table = presenting->table;
    struct value first[DETAIL_COLUMNS], *values = presenting->values;
    struct buffer same = {0};
    bool differs[DETAIL_COLUMNS] = {0};
    table_row(table, table->rows.items[0], first);
    for (size_t row = 1; row < table->rows.count; row++) {
        table_row(table, table->rows.items[row], values);
        for (const enum invoice_column *each = repeats; each < repeats + COUNT_OF(repeats); each++)
            differs[*each] |= first[*each].type != values[*each].type ||
                              (first[*each].type != VALUE_NULL && !slice_equal(first[*each].text, values[*each].text));
    }
    for (const enum invoice_column *each = repeats; each < repeats + COUNT_OF(repeats); each++) {
        bool is_name = *each > INVOICE_PERIOD && *each < INVOICE_KIND;
        table->columns.items[*each].is_detail =
            !differs[*each] && (*each != INVOICE_KIND || slice_is(first[*each].text, "usage"));
        if (!differs[*each] && is_name && first[*each].type != VALUE_NULL && !slice_is(first[*each].text, "-"))
            buffer_format(&same, "%s%s %s", same.length ? ", " : "", columns[*each].label, first[*each].text.data);
    }
    if (!differs[INVOICE_CURRENCY])
        table->columns.items[INVOICE_AMOUNT].label =
            arena_format(&table->arena, "Amount %s", first[INVOICE_CURRENCY].text.data);
    if (same.length)
        table_add_note(table, "On every line: %s.", buffer_text(&same));
    buffer_release(&same);
}

/* A table that is too wide for the terminal keeps its keys, so here those are what cannot be spared. */
static void fit_terminal(const struct invoice_view *view, struct table *table)
{
    for (size_t i = 0; i < INVOICE_COLUMNS; i++)
        table->columns.items[i].is_key = !columns[i].dispensability;
    table->columns.items[INVOICE_UNIT].is_detail = true;
    table->columns.items[INVOICE_UNIT_PRICE].is_detail = view->form == VIEW_DETAIL;
}

static void add_title(const struct invoice *invoice, const struct invoice_view *view, struct table *table)
{
    size_t closed = 0;
    for (size_t i = 0; i < invoice->months.count; i++)
        closed += invoice->months.items[i].is_closed;
    const char *status = closed == invoice->months.count ? "Final" : closed ? "Partly final" : "Draft";
    const char *center = !view->cost_center   ? ""
                         : *view->cost_center ? symbol_text(*view->cost_center)
                                              : "no cost centre";
    table->name = "invoice";
    table->title = arena_format(&table->arena, "%s %s%s", status, *center ? "statement for " : "invoice", center);
    table->since = invoice->months.items[0].window.since;
    table->until = invoice->months.items[invoice->months.count - 1].window.until;
}

enum exit_status invoice_table(const struct invoice *invoice, const struct invoice_view *view, struct table *table,
                               struct error *error)
{
    struct presenting presenting = {invoice, view, table, .amount_column = INVOICE_AMOUNT};
    add_title(invoice, view, table);
    (view->form == VIEW_SUMS ? add_sums : view->form == VIEW_DETAIL ? add_detail : add_lines)(&presenting);
    add_total(&presenting);
    if ((view->sort || view->top) && !table_sort_by(table, view->sort ? view->sort : "amount", error))
        return STATUS_USAGE;
    if (view->form != VIEW_SUMS) {
        /* A total line leaves keys blank. */
        table->columns.items[INVOICE_QUANTITY].is_key = table->columns.items[INVOICE_UNIT_PRICE].is_key = true;
        if (view->is_narrow)
            fit_terminal(view, table);
        if (view->for_people && table->rows.count)
            leave_out_repeats(&presenting);
    }
    table_keep_top(table, view->top);
    return invoice_annotate(invoice, view, table) ? STATUS_ATTENTION : STATUS_DONE;
}
