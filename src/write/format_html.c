#include "write/html.h"
#include "write/output.h"

static void write_html(const struct table *table, const struct output *output, FILE *stream)
{
    struct buffer out = {0}, period = {0};
    describe_period(&period, table);
    html_begin_page(&out, table->title ? table->title : "slurm-analyze", buffer_text(&period));
    html_fill(&out, "sheet-begin", NULL);
    html_add_table(&out, table, (struct html_table_style){.wide = output->wide, .overflow = stream});
    html_add_notes(&out, table);
    html_fill(&out, "sheet-end", NULL);
    html_end_page(&out);
    render_flush(&out, stream, true);
    buffer_release(&period);
}

const struct format format_html = {"html", "html,htm", .for_people = true, .carries_notes = true, .write = write_html};
