#include "import/import_file.h"

#include "base/buffer.h"
#include "base/text/text.h"
#include "import/import_file.sql.h"
#include "store/dictionary.h"
#include "store/forget/erased_users.h"

bool import_file_reject(void *consumer, int64_t line, const char *path, const char *reason, struct slice text)
{
    struct import_file *file = consumer;
    struct store *store = file->store;
    struct arena arena = {0};
    text.length = text.length < REJECTED_TEXT_BYTES ? text.length : REJECTED_TEXT_BYTES;
    if (names_erased_user(store, text, IN_PROSE) || names_erased_user(store, slice_of(reason), IN_PROSE)) {
        reason = "a row of an erased user cannot be read";
        text.length = 0;
    }
    db_run(&store->db, sql_reject, "iisss", file->id, line,
           without_erased_users(store, text_repair(slice_of(path), &arena), &arena),
           text_repair(slice_of(reason), &arena), text_repair(text, &arena));
    arena_release(&arena);
    return ++file->rejected <= MAX_SET_ASIDE ||
           fail(file->error, "%s: more than 100,000 rows cannot be read; of the last one: %s", file->source->name,
                reason);
}

bool import_file_default_cluster(struct import_file *file, symbol *cluster, struct error *error)
{
    struct store *store = file->store;
    struct buffer names = {0};
    size_t count = 0;
    if (*cluster || (*cluster = symbol_of(slice_of(file->options->cluster))))
        return true;
    for (sqlite3_stmt *row = db_query(&store->db, sql_clusters, ""); db_next(&store->db, row); count++) {
        *cluster = name_of_id(store, db_integer(row, 0));
        buffer_add_item(&names, ", ", symbol_text(*cluster));
    }
    if (count > 1)
        fail(error, "%s: it names no cluster, and the database has several (%s); add --cluster NAME",
             file->source->name, buffer_text(&names));
    buffer_release(&names);
    return count <= 1;
}
