/* A site's own figures for each run: from SQL files in the metrics/ part of its folders, and from imported values. */
#pragma once

#include "report/site.h"
#include "store/store.h"
#include "write/table.h"

struct metric_query {
    const char *name; /* for messages */
    sqlite3_stmt *statement;
    bool has_failed;
};

struct custom_metric {
    const char *name;
    size_t source;
    int column;
};

struct metrics {
    struct store *store;
    ARRAY(struct metric_query) sources;
    ARRAY(struct custom_metric) of;
    struct site_files files;
};

typedef bool key_test(struct slice name);

/* Complains about each metric that is wrong or has a built-in key's name, and leaves it out. */
void metrics_open(struct metrics *metrics, struct store *store, key_test *is_built_in);

/* Fills a value for each metric. Their text lasts until the next call. A file that fails is named once. */
void metrics_read(struct metrics *metrics, int64_t run_id, struct value *values);

/* Call this before the store is closed. */
void metrics_close(struct metrics *metrics);
