#include "billing/output/invoice_table.h"
#include "write/html.h"
#include "write/render.h"

void invoice_write_html(const struct table *summary, const struct table *lines, FILE *stream)
{
    struct buffer out = {0}, period = {0};
    struct html_table_style style = {.plain = true, .overflow = stream};
    describe_period(&period, lines);
    html_begin_page(&out, lines->title, buffer_text(&period));
    if (summary->rows.count) {
        html_fill(&out, "statement-summary", NULL);
        html_add_table(&out, summary, style);
        html_fill(&out, "sheet-end", NULL);
    }
    html_fill(&out, "statement-lines", NULL);
    html_add_table(&out, lines, style);
    html_add_notes(&out, lines);
    html_fill(&out, "statement-end", NULL);
    html_end_page(&out);
    render_flush(&out, stream, true);
    buffer_release(&period);
}
