#include "report/definition.h"

#include "base/assets.h"

static const struct {
    const char *word;
    size_t offset;
} settings[] = {
    {"title", offsetof(struct definition, title)}, {"about", offsetof(struct definition, about)},
    {"by", offsetof(struct definition, by)},       {"keys", offsetof(struct definition, keys)},
    {"sort", offsetof(struct definition, sort)},   {"table", offsetof(struct definition, table)},
    {"bars", offsetof(struct definition, bars)},   {"only", offsetof(struct definition, only)},
};

static const struct {
    const char *word;
    enum unit unit;
} units[] = {{"text", UNIT_NONE},     {"count", UNIT_COUNT},     {"hours", UNIT_AMOUNT},
             {"amount", UNIT_AMOUNT}, {"percent", UNIT_PERCENT}, {"seconds", UNIT_SECONDS},
             {"time", UNIT_TIME},     {"date", UNIT_DATE},       {"money", UNIT_MONEY}};

/* name | unit | label | description */
static bool parse_column(struct definition *definition, struct slice text, const char ***last)
{
    struct arena *arena = &definition->arena;
    struct column_definition *column = ARRAY_PUSH(definition->columns);
    column->name = arena_text(arena, slice_trim(take_until(&text, '|')));
    struct slice unit = slice_trim(take_until(&text, '|'));
    column->label = arena_text(arena, slice_trim(take_until(&text, '|')));
    column->description = arena_text(arena, slice_trim(text));
    *last = &column->description;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (slice_is(unit, units[i].word)) {
            column->unit = units[i].unit;
            return true;
        }
    return false;
}

static const char *name_of_path(const char *path, struct arena *arena)
{
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path, *point = strrchr(base, '.');
    return arena_text(arena, point ? slice_between(base, point) : slice_of(base));
}

bool definition_parse(struct definition *definition, const char *path, const char *text, struct error *error)
{
    *definition = (struct definition){.sql = text, .about = ""};
    definition->path = arena_text(&definition->arena, slice_of(path));
    definition->title = definition->name = name_of_path(path, &definition->arena);
    const char **last = NULL;
    struct slice rest = slice_of(text);
    for (int number = 1; take_word(&rest, "--"); number++) {
        struct slice line = take_until(&rest, '\n'), value = line, word = slice_trim(take_until(&value, ':'));
        if (last && take_word(&line, "  ")) {
            *last = arena_format(&definition->arena, "%s %.*s", *last, SLICE(slice_trim(line)));
            continue;
        }
        last = NULL;
        for (size_t i = 0; i < COUNT_OF(settings); i++)
            if (slice_is(word, settings[i].word)) {
                last = (const char **)((char *)definition + settings[i].offset);
                *last = arena_text(&definition->arena, slice_trim(value));
            }
        if (slice_is(word, "column") && !parse_column(definition, value, &last)) {
            definition_release(definition);
            return fail(error,
                        "%s:%d: write 'column: NAME | UNIT | LABEL | MEANING', where the unit is text, count, hours, "
                        "amount, percent, seconds, time, date or money",
                        path, number);
        }
    }
    return true;
}

const struct column_definition *definition_column(const struct definition *definition, const char *name)
{
    for (size_t i = 0; i < definition->columns.count; i++)
        if (strcmp(definition->columns.items[i].name, name) == 0)
            return &definition->columns.items[i];
    return NULL;
}

void definition_release(struct definition *definition)
{
    free(definition->columns.items);
    arena_release(&definition->arena);
}

static bool is_report(const struct asset *asset)
{
    return strncmp(asset->path, "reports/", strlen("reports/")) == 0;
}

void catalogue_load(struct catalogue *catalogue)
{
    struct error error;
    *catalogue = (struct catalogue){0};
    for (const struct asset *asset = assets; asset->path; asset++)
        if (is_report(asset) && !definition_parse(ARRAY_PUSH(catalogue->of), asset->path, asset->text, &error))
            die(STATUS_FAILED, "%s", error.message);
}

void catalogue_release(struct catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->of.count; i++)
        definition_release(&catalogue->of.items[i]);
    free(catalogue->of.items);
}

bool definition_find(struct definition *definition, const char *name, struct error *error)
{
    struct arena arena = {0};
    struct buffer names = {0};
    const struct asset *found = NULL;
    for (const struct asset *asset = assets; asset->path; asset++)
        if (is_report(asset)) {
            const char *listed = name_of_path(asset->path, &arena);
            buffer_add_item(&names, ", ", listed);
            found = strcmp(listed, name) == 0 ? asset : found;
        }
    bool parsed = found ? definition_parse(definition, found->path, found->text, error)
                        : fail(error, "unknown report '%s'; the reports are %s", name, buffer_text(&names));
    buffer_release(&names);
    arena_release(&arena);
    return parsed;
}

int list_position(const char *list, struct slice name, bool *optional)
{
    int position = 0;
    for (const char *at = list; at && *(at += strspn(at, ", ")); position++) {
        struct slice item = {at, strcspn(at, ", ?")};
        at += item.length;
        *optional = *at == '?';
        at += *optional;
        if (slice_equal(item, name))
            return position;
    }
    *optional = false;
    return -1;
}
