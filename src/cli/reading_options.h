/* The options that say how to read an export. These functions exit on wrong usage. */
#pragma once

#include "cli/cli.h"
#include "import/import.h"

extern const struct option_spec reading_options[]; /* --columns, --timezone and so on */
extern const struct option_spec from_options[];    /* --from */

/* The database or, with --from, a temporary one with those exports in it. Sets *status if rows were set aside. */
struct store *open_store_or_export(struct invocation *invocation, enum exit_status *status);

/* `cluster` is for records that name none, and may be NULL. */
void start_importer(struct invocation *invocation, struct store *store, const char *cluster, struct importer *importer);

enum date_order date_order_of(const struct invocation *invocation);
