#include "report/site.h"

#include "read/source.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

struct slice name_of_path(const char *path)
{
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path, *point = strrchr(base, '.');
    return point ? slice_between(base, point) : slice_of(base);
}

static int is_sql_file(const struct dirent *entry)
{
    const char *point = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && point && strcasecmp(point, ".sql") == 0;
}

const char *site_file_named(const struct site_files *files, struct slice name)
{
    for (size_t i = 0; i < files->paths.count; i++)
        if (slice_equal(name_of_path(files->paths.items[i]), name))
            return files->paths.items[i];
    return NULL;
}

static void add_folder(struct site_files *files, struct slice base, const char *below, const char *part)
{
    const char *folder = arena_format(&files->arena, "%.*s%s%s", SLICE(base), below, part);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_sql_file, alphasort);
    for (int i = 0; i < count; i++) {
        if (!site_file_named(files, name_of_path(entries[i]->d_name)))
            *ARRAY_PUSH(files->paths) = arena_format(&files->arena, "%s%s", folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

struct site_files site_files_find(const char *database, const char *part)
{
    struct site_files files = {0};
    if (!database)
        return files;
    struct slice config = slice_of(getenv("XDG_CONFIG_HOME")), home = slice_of(getenv("HOME"));
    const char *slash = strrchr(database, '/');
    for (struct slice list = slice_of(getenv("SLURM_ANALYZE_REPORTS")); list.length;) {
        struct slice folder = take_until(&list, ':');
        if (folder.length)
            add_folder(&files, folder, "/", part);
    }
    add_folder(&files, slice_between(database, slash ? slash + 1 : database), "reports/", part);
    if (config.length || home.length)
        add_folder(&files, config.length ? config : home,
                   config.length ? "/slurm-analyze/reports/" : "/.config/slurm-analyze/reports/", part);
    add_folder(&files, slice_of("/etc"), "/slurm-analyze/reports/", part);
    return files;
}

void site_files_release(struct site_files *files)
{
    free(files->paths.items);
    arena_release(&files->arena);
}

const char *site_read(const char *path, struct arena *arena, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        fail(error, "cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    struct source source;
    source_open(&source, path, descriptor, NULL);
    while (source.window.length < MAX_RECORD_BYTES && source_extend(&source))
        continue;
    bool is_text = source.window.length < MAX_RECORD_BYTES && !slice_has(source.window, '\0');
    const char *text = is_text && !source.failed ? arena_text(arena, source.window) : NULL;
    if (source.failed)
        *error = source.error;
    else if (!text)
        fail(error, "%s: it is no file of SQL", path);
    source_close(&source);
    return text;
}
