/* The options that several commands share, and what they stand for. These functions exit on wrong usage. */
#pragma once

#include "cli/cli.h"
#include "import/import.h"
#include "report/report.h"
#include "write/output.h"

extern const struct option_spec output_options[];  /* --format, -o and so on */
extern const struct option_spec window_options[];  /* --since, --until, --period */
extern const struct option_spec filter_options[];  /* --cluster, --user, --match and so on */
extern const struct option_spec ranking_options[]; /* --by, --sort, --top */
extern const struct option_spec reading_options[]; /* how to read an export: --columns, --timezone and so on */
extern const struct option_spec from_options[];    /* --from */

extern const struct group_field *const all_fields[]; /* ended by NULL */

bool has_database(const struct invocation *invocation);
struct store *open_store(struct invocation *invocation, enum store_access access);

/* The database or, with --from, a temporary one with those exports in it. Sets *status if rows were set aside. */
struct store *open_store_or_export(struct invocation *invocation, enum exit_status *status);

/* `cluster` is for records that name none, and may be NULL. */
void start_importer(struct invocation *invocation, struct store *store, const char *cluster, struct importer *importer);

/* Whether the path is a regular file or free to become one, rather than standard output, a device or a folder. */
bool can_be_ordinary_file(const char *path);
/* Whether both lead to one regular file. Either may be NULL. */
bool is_same_file(const char *a, const char *b);

struct output output_of(const struct invocation *invocation);

/* These need the store for its time zone and fiscal year. The caller releases the selection. */
struct window window_of(const struct invocation *invocation, struct store *store);
struct selection selection_of(struct invocation *invocation, struct store *store);
struct request request_of(struct invocation *invocation, struct store *store, const struct output *output);

enum date_order date_order_of(const struct invocation *invocation);

/* The time that an option gives, or UNKNOWN. */
int64_t option_time(const struct invocation *invocation, const char *name);
void expect_arguments(const struct invocation *invocation, size_t fewest, size_t most);
