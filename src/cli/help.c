#include "cli/cli.h"

#include "write/render.h"

enum {
    WIDTH = 80,
    TERM_WIDTH = 24
};

static void add_definition(struct buffer *out, const char *term, const char *explanation, int term_width)
{
    if ((int)strlen(term) + 4 > term_width)
        buffer_format(out, "  %s\n%*s", term, term_width, "");
    else
        buffer_format(out, "  %-*s", term_width - 2, term);
    render_wrapped(out, slice_of(explanation), (size_t)term_width, WIDTH);
}

void print_definition(const char *term, const char *explanation)
{
    struct buffer out = {0};
    add_definition(&out, term, explanation, TERM_WIDTH);
    render_flush(&out, stdout, true);
}

char *option_synopsis(const struct option_spec *spec)
{
    return format_text("%s--%s%s%s", spec->letter ? (char[]){'-', spec->letter, ',', ' ', 0} : "", spec->name,
                       spec->value ? " " : "", spec->value ? spec->value : "");
}

static void add_options(struct buffer *out, const struct option_spec *spec)
{
    for (; spec && spec->name; spec++) {
        char *term = option_synopsis(spec);
        add_definition(out, term, spec->help, TERM_WIDTH);
        free(term);
    }
}

static void add_examples(struct buffer *out, const char *examples)
{
    buffer_add_text(out, "\nExamples:\n");
    for (struct slice rest = slice_of(examples); rest.length;) {
        struct slice line = take_until(&rest, '\n');
        buffer_format(out, "  %s%.*s\n", slice_find(line, "slurm-analyze") ? "" : "slurm-analyze ", SLICE(line));
    }
}

void print_overview(FILE *stream)
{
    struct buffer out = {0};
    buffer_add_text(&out, "Usage: slurm-analyze COMMAND [OPTION]... [ARGUMENT]...\n\n"
                          "Slurm accounting history in one SQLite file. Every number is right or says that\n"
                          "it is unavailable, and unavailable is never zero.\n\nCommands:\n");
    for (const struct command *const *command = all_commands(); *command; command++)
        add_definition(&out, (*command)->name, (*command)->summary, 16);
    buffer_add_text(&out, "\nOptions for every command:\n");
    add_options(&out, global_options);
    add_examples(&out, "import dump.txt reply.json\nreport gpu-efficiency --since 30d\n"
                       "report node-hours --period last-month -o finance.csv\njob 4711\nreport --help");
    buffer_add_text(&out, "\nExit status: 0 done, 1 failed, 2 wrong usage, 3 done but something needs a look.\n");
    render_flush(&out, stream, true);
}

void print_help(const struct command *command)
{
    struct buffer out = {0};
    buffer_format(&out, "Usage: slurm-analyze %s [OPTION]...%s%s\n\n", command->name, *command->arguments ? " " : "",
                  command->arguments);
    for (struct slice rest = slice_of(command->description); rest.length;) {
        struct slice line = take_until(&rest, '\n');
        if (line.length && line.data[0] == ' ')
            buffer_format(&out, "%.*s\n", SLICE(line));
        else
            render_wrapped(&out, line, 0, WIDTH);
    }
    buffer_add_text(&out, "\nOptions:\n");
    for (size_t i = 0; i < COUNT_OF(command->options); i++)
        add_options(&out, command->options[i]);
    add_options(&out, global_options);
    add_examples(&out, command->examples);
    render_flush(&out, stdout, true);
}
