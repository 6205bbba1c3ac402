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

static void add_folder(struct site_files *files, struct slice base, const char *below, const char *part)
{
    const char *folder = arena_format(&files->arena, "%.*s%s%s", SLICE(base), below, part);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_sql_file, alphasort);
    for (int i = 0; i < count; i++) {
        bool is_new = true;
        for (size_t at = 0; at < files->paths.count; at++)
            is_new &= !slice_equal(name_of_path(files->paths.items[at]), name_of_path(entries[i]->d_name));
        if (is_new)
            *ARRAY_PUSH(files->paths) = arena_format(&files->arena, "%s%s", folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

void site_files_find(struct site_files *files, const char *database, const char *part)
{
    struct slice config = slice_of(getenv("XDG_CONFIG_HOME")), home = slice_of(getenv("HOME"));
    const char *slash = strrchr(database, '/');
    *files = (struct site_files){0};
    for (struct slice list = slice_of(getenv("SLURM_ANALYZE_REPORTS")); list.length;) {
        struct slice folder = take_until(&list, ':');
        if (folder.length)
            add_folder(files, folder, "/", part);
    }
    add_folder(files, slice_between(database, slash ? slash + 1 : database), "reports/", part);
    if (config.length || home.length)
        add_folder(files, config.length ? config : home,
                   config.length ? "/slurm-analyze/reports/" : "/.config/slurm-analyze/reports/", part);
    add_folder(files, slice_of("/etc"), "/slurm-analyze/reports/", part);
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
