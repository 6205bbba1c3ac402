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
 * the user's own, and the machine's. Of files with one name only the first is listed.
 */
void site_files_find(struct site_files *files, const char *database, const char *part);
void site_files_release(struct site_files *files);

/* All of a file, in the arena; or NULL. */
const char *site_read(const char *path, struct arena *arena, struct error *error);

/* A file's name without its folder and suffix. */
struct slice name_of_path(const char *path);
