/* A stored report: a file of SQL with a header comment. docs/own-reports.md describes the format. */
#pragma once

#include "base/list.h"

#include "base/error.h"
#include "write/table.h"

struct column_definition {
    const char *name, *label, *description;
    const char *unit_name;
    enum unit unit;
    bool adds_up; /* over runs, so that no runs make 0 */
};

struct definition {
    const char *name, *path, *sql;
    const char *title, *about;
    const char *by;    /* the default --by */
    const char *keys;  /* columns of its own that say what a row is about; "reason?" only under --by reason */
    const char *sort;  /* columns, as --sort takes them */
    const char *table; /* the columns that people see, the least dispensable first; "name?" only if it has values */
    const char *bars;
    const char *period; /* "none" if its rows have dates of their own, and are not about runs */
    const char *whole;  /* columns that a table never shortens */
    const char *only;   /* "gpu" leaves out the runs that had no GPU, and "arrays" those of no array */
    const char *each;   /* "run" or "array" for a listing, which is no summary; "run" adds the custom metrics */
    const char *groups; /* the only facets that --by may name, or NULL for all */
    bool has_floor;     /* it leaves out the groups that are below :floor */
    bool is_sites;      /* it is not built in */
    ARRAY(struct column_definition) columns;
    struct arena arena;
};

struct catalogue {
    ARRAY(struct definition) of;
};

/* Reads the header. The text must outlast the definition. */
bool definition_parse(struct definition *definition, const char *path, const char *text, struct error *error);
const struct column_definition *definition_column(const struct definition *definition, const char *name);
void definition_release(struct definition *definition);

/* Loads the built-in report with that name. A failure lists the names. */
bool definition_find(struct definition *definition, const char *name, struct error *error);

/* Loads a built-in report, one from the folders of that database's site, or the file at a path. */
enum exit_status definition_load(struct definition *definition, const char *name, const char *database,
                                 struct error *error);

/* The built-in reports, by name. */
void catalogue_load(struct catalogue *catalogue);

/* Adds those in the folders of that database's site, and complains about the ones that are wrong. */
void catalogue_add_site(struct catalogue *catalogue, const char *database);
void catalogue_release(struct catalogue *catalogue);
