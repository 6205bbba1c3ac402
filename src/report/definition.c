#include "report/definition.h"

#include "base/assets.h"
#include "base/stop.h"
#include "report/site.h"

static const struct {
    const char *word;
    size_t offset;
} settings[] = {
    {"title", offsetof(struct definition, title)}, {"about", offsetof(struct definition, about)},
    {"by", offsetof(struct definition, by)},       {"keys", offsetof(struct definition, keys)},
    {"sort", offsetof(struct definition, sort)},   {"table", offsetof(struct definition, table)},
    {"bars", offsetof(struct definition, bars)},   {"only", offsetof(struct definition, only)},
    {"whole", offsetof(struct definition, whole)}, {"period", offsetof(struct definition, period)},
    {"each", offsetof(struct definition, each)},   {"groups", offsetof(struct definition, groups)},
};

static const struct {
    const char *word;
    enum unit unit;
    bool adds_up;
} units[] = {{"text", UNIT_NONE, false},       {"count", UNIT_COUNT, true},    {"hours", UNIT_AMOUNT, true},
             {"bytes", UNIT_COUNT, true},      {"GiB", UNIT_AMOUNT, true},     {"kWh", UNIT_AMOUNT, true},
             {"watts", UNIT_AMOUNT, false},    {"amount", UNIT_AMOUNT, false}, {"percent", UNIT_PERCENT, false},
             {"seconds", UNIT_SECONDS, false}, {"time", UNIT_TIME, false},     {"date", UNIT_DATE, false},
             {"money", UNIT_MONEY, true}};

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
            column->unit_name = units[i].word;
            column->adds_up = units[i].adds_up;
            return true;
        }
    return false;
}

bool definition_parse(struct definition *definition, const char *path, const char *text, struct error *error)
{
    *definition = (struct definition){.sql = text, .has_floor = strstr(text, ":floor")};
    definition->path = arena_text(&definition->arena, slice_of(path));
    definition->title = definition->name = arena_text(&definition->arena, name_of_path(path));
    definition->about = definition->path;
    const char **last = NULL;
    struct slice rest = slice_of(text);
    for (int number = 1; take_word(&rest, "--"); number++) {
        struct slice line = take_until(&rest, '\n'), value = line, word = slice_trim(take_until(&value, ':'));
        if (last && take_word(&line, "  ")) {
            *last = arena_format(&definition->arena, "%s %.*s", *last, SLICE(slice_trim(line)));
            continue;
        }
        last = NULL;
        if (number == 1 && !slice_has(line, ':') && word.length)
            definition->about = arena_text(&definition->arena, word);
        for (size_t i = 0; i < COUNT_OF(settings); i++)
            if (slice_is(word, settings[i].word)) {
                last = (const char **)((char *)definition + settings[i].offset);
                *last = arena_text(&definition->arena, slice_trim(value));
            }
        if (slice_is(word, "column") && !parse_column(definition, value, &last)) {
            definition_release(definition);
            return fail(error,
                        "%s:%d: write 'column: NAME | UNIT | LABEL | MEANING', where the unit is text, count, hours, "
                        "bytes, GiB, kWh, watts, amount, percent, seconds, time, date or money",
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

static const struct asset *built_in(struct slice name)
{
    for (const struct asset *asset = assets; asset->path; asset++)
        if (is_report(asset) && slice_equal(name_of_path(asset->path), name))
            return asset;
    return NULL;
}

static bool read_file(struct definition *definition, const char *path, struct error *error)
{
    struct arena arena = {0};
    const char *text = site_read(path, &arena, error);
    bool parsed = text && definition_parse(definition, path, text, error);
    if (parsed) {
        definition->sql = arena_text(&definition->arena, slice_of(text));
        definition->is_sites = true;
    }
    arena_release(&arena);
    return parsed;
}

void catalogue_load(struct catalogue *catalogue)
{
    struct error error;
    *catalogue = (struct catalogue){0};
    for (const struct asset *asset = assets; asset->path; asset++)
        if (is_report(asset) && !definition_parse(ARRAY_PUSH(catalogue->of), asset->path, asset->text, &error))
            die(STATUS_FAILED, "%s", error.message);
}

void catalogue_add_site(struct catalogue *catalogue, const char *database)
{
    struct error error;
    struct site_files files;
    struct definition definition;
    site_files_find(&files, database, "");
    for (size_t i = 0; i < files.paths.count; i++)
        if (built_in(name_of_path(files.paths.items[i])))
            complain("%s has the name of a built-in report; rename it, or run it by its path", files.paths.items[i]);
        else if (read_file(&definition, files.paths.items[i], &error))
            *ARRAY_PUSH(catalogue->of) = definition;
        else
            complain("%s", error.message);
    site_files_release(&files);
}

void catalogue_release(struct catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->of.count; i++)
        definition_release(&catalogue->of.items[i]);
    free(catalogue->of.items);
}

static bool unknown_report(const char *name, const struct site_files *files, struct error *error)
{
    struct buffer names = {0};
    for (const struct asset *asset = assets; asset->path; asset++)
        if (is_report(asset))
            buffer_format(&names, ", %.*s", SLICE(name_of_path(asset->path)));
    for (size_t i = 0; i < files->paths.count; i++)
        buffer_format(&names, ", %.*s", SLICE(name_of_path(files->paths.items[i])));
    fail(error, "unknown report '%s'; the reports are%s", name, buffer_text(&names) + 1);
    buffer_release(&names);
    return false;
}

bool definition_find(struct definition *definition, const char *name, struct error *error)
{
    const struct asset *found = built_in(slice_of(name));
    return found ? definition_parse(definition, found->path, found->text, error)
                 : unknown_report(name, &(struct site_files){0}, error);
}

enum exit_status definition_load(struct definition *definition, const char *name, const char *database,
                                 struct error *error)
{
    if (built_in(slice_of(name)))
        return definition_find(definition, name, error) ? STATUS_DONE : STATUS_FAILED;
    const char *point = strrchr(name, '.');
    const char *path = strchr(name, '/') || (point && strcasecmp(point, ".sql") == 0) ? name : NULL;
    struct site_files files;
    site_files_find(&files, database, "");
    for (size_t i = 0; i < files.paths.count && !path; i++)
        path = slice_equal(name_of_path(files.paths.items[i]), slice_of(name)) ? files.paths.items[i] : NULL;
    bool loaded = path ? read_file(definition, path, error) : unknown_report(name, &files, error);
    site_files_release(&files);
    return loaded ? STATUS_DONE : path ? STATUS_FAILED : STATUS_USAGE;
}
