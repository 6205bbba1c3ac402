/* The files that a site bills by. Each is kept as it was imported, and read again whenever it is needed. */
#pragma once

#include "read/table/sheet.h"
#include "usage/selection.h"
#include "write/table.h"

struct sheet_kind {
    const char *name;  /* of its command, and in the database */
    const char *title; /* "Rate card" */
    const struct sheet_column *columns;

    /* Fails for what the reader of sheets cannot see, such as rows that tie. */
    bool (*check)(const struct sheet *sheet, struct error *error);

    /* Adds columns, rows and notes. */
    void (*show)(struct store *store, const struct sheet *sheet, struct table *table);
};

/* The number of the edition that is in force, or UNKNOWN if there is none. */
int64_t edition_in_force(struct store *store, const struct sheet_kind *kind);

/* Puts a sheet that has passed its check in force, and returns its number. */
int64_t edition_add(struct store *store, const struct sheet_kind *kind, const struct sheet *sheet,
                    enum date_order order);

/* Gives a sheet without rows, and false, if there is no such edition. */
bool edition_load(struct store *store, const struct sheet_kind *kind, int64_t edition, struct sheet *sheet);

/* Adds a row for each edition, with who imported and who replaced it. */
void editions_list(struct store *store, const struct sheet_kind *kind, struct table *table);

/* Adds a note that says where an edition came from. */
void edition_describe(struct store *store, const struct sheet_kind *kind, int64_t edition, struct table *table);

/* When a row holds, from its cells for `from` and `until`, in that zone. An open end is the furthest number. */
struct window row_validity(const struct sheet_cell *from, const struct sheet_cell *until, const struct zone *zone);
bool check_validity(const struct sheet *sheet, int64_t line, struct window validity, struct error *error);

static inline bool window_holds(struct window window, int64_t time)
{
    return window.since <= time && time < window.until;
}

/* Adds the ends that are not open. */
void add_changes(struct times *changes, struct window validity);

/* The first of the changes, which may be NULL, after `since`; at the latest `until`. */
int64_t next_change(const struct times *changes, int64_t since, int64_t until);

/* An end of a validity as a date, or NULL if it is open. */
struct value date_value(int64_t time);

/* VALUE_DECIMAL, or NULL for an empty label. It points into the label. */
struct value decimal_value(const struct label *number);

static inline struct value symbol_value(symbol name)
{
    return text_value(symbol_slice(name));
}

/* Slurm keeps accounts and most other names in lower case, and spreadsheets like to capitalize them. */
symbol symbol_in_lower_case(struct slice text);

/* Adds columns as they are given. */
void add_columns(struct table *table, const struct table_column *columns, size_t count);

/* Orders names as tables do. */
static inline int compare_names(symbol a, symbol b)
{
    return a == b ? 0 : strverscmp(symbol_text(a), symbol_text(b));
}
