#include "write/output.h"

#include "base/outfile.h"

#include <unistd.h>

#define ENTRY(name) extern const struct format format_##name;
#include "format_list.h"
#undef ENTRY

static const struct format *const formats[] = {
#define ENTRY(name) &format_##name,
#include "format_list.h"
#undef ENTRY
};

static bool has_suffix(const struct format *format, const char *suffix)
{
    for (struct slice list = slice_of(format->suffixes); list.length;)
        if (slice_is(take_until(&list, ','), suffix))
            return true;
    return false;
}

void output_list_formats(struct buffer *names)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        buffer_add_item(names, ", ", formats[i]->name);
}

bool output_choose(struct output *output, const char *name, const char *path, struct error *error)
{
    const char *point = path ? strrchr(path, '.') : NULL;
    struct buffer names = {0};
    output->path = path && strcmp(path, "-") != 0 ? path : NULL;
    output->format = name ? NULL : &format_table;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (name ? strcasecmp(name, formats[i]->name) == 0 || has_suffix(formats[i], name)
                 : point && has_suffix(formats[i], point + 1))
            output->format = formats[i];
    }
    output_list_formats(&names);
    if (!output->format)
        fail(error, "unknown format '%s'; the formats are %s", name, buffer_text(&names));
    buffer_release(&names);
    if (output->format && output->format->is_binary && !output->path && isatty(STDOUT_FILENO))
        return fail(error, "%s is not for a terminal; name a file with -o", output->format->name);
    return output->format;
}

bool output_is(const struct output *output, const char *format_name)
{
    return strcmp(output->format->name, format_name) == 0;
}

bool output_write(const struct output *output, const struct table *table, struct error *error)
{
    struct outfile file;
    if (!outfile_open(&file, output->path, (struct outfile_options){0}, error))
        return false;
    output->format->write(table, output, file.stream);
    if (!outfile_commit(&file, error))
        return false;
    for (size_t i = 0; i < table->notes.count && !output->format->carries_notes; i++)
        say("Note: %s", table->notes.items[i]);
    return true;
}
