/* The folders in which a site keeps SQL of its own. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

struct site_files {
    ARRAY(const char *) paths;
    struct arena arena;
};

/*
 * The .sql files in that part ("" or "metrics/") of each folder: SLURM_ANALYZE_REPORTS, reports/ beside the database,
 * the user's own, and the machine's. Of files with one name only the first is listed. No database has no files.
 */
struct site_files site_files_find(const char *database, const char *part);

/* The path of the file with that name, without folder and suffix; or NULL. */
const char *site_file_named(const struct site_files *files, struct slice name);
void site_files_release(struct site_files *files);

/* All of a file, in the arena; or NULL. */
const char *site_read(const char *path, struct arena *arena, struct error *error);

/* A file's name without its folder and suffix. */
struct slice name_of_path(const char *path);
