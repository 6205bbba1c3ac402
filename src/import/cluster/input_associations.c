/* sacctmgr -P show assoc: which account is under which. Its users are not kept. */
#include "import/cluster/input_associations.sql.h"
#include "import/counting.h"
#include "import/import.h"
#include "read/row_builder.h"
#include "read/table/delimited_table.h"

enum association_column {
    ACCOUNT,
    PARENT,
    USER,
    CLUSTER,
    SHARE,
    JOB
};

static const char *const columns[] = {"account",
                                      "parname,parentname,parent,parentaccount",
                                      "user",
                                      "cluster",
                                      "share,fairshare,shares",
                                      "jobid,jobidraw,elapsed,start",
                                      NULL};

static unsigned required_columns(struct slice head)
{
    const unsigned choices[] = {1U << ACCOUNT | 1U << PARENT, 1U << ACCOUNT | 1U << USER | 1U << SHARE};
    struct delimited_header header;
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (delimited_find_header(head, columns, choices[i], &header) && header.positions[JOB] < 0)
            return choices[i];
    return 0;
}

static bool recognises(struct slice head, const struct read_options *options)
{
    return !options->columns && required_columns(head);
}

struct tree {
    ARRAY(symbol) path; /* the accounts above the current row, by their depth */
    int64_t without_parent;
};

/* `show assoc tree` sets an account one space further in than its parent. Order alone proves nothing. */
static symbol parent_by_depth(struct tree *tree, struct slice cell, symbol account)
{
    size_t depth = cell.length - slice_trim(cell).length;
    if (depth > tree->path.count)
        return 0;
    tree->path.count = depth;
    *ARRAY_PUSH(tree->path) = account;
    return depth ? tree->path.items[depth - 1] : 0;
}

static bool read_row(struct import_file *file, const struct delimited_table *listing, struct tree *tree,
                     struct error *error)
{
    const struct slice *cells = listing->cells;
    symbol account = name_of(slice_trim(cells[ACCOUNT])), cluster = name_of(slice_trim(cells[CLUSTER]));
    if (!account || slice_trim(cells[USER]).length)
        return true;
    symbol parent = listing->header.positions[PARENT] >= 0 ? name_of(slice_trim(cells[PARENT]))
                                                           : parent_by_depth(tree, cells[ACCOUNT], account);
    tree->without_parent += !parent && !slice_is(symbol_slice(account), "root");
    if (!parent || (!cluster && !import_file_default_cluster(file, &cluster, error)))
        return !parent;
    struct db *db = &file->store->db;
    int64_t is_moved =
        db_run(db, sql_has_other_parent, "ttt", symbol_text(cluster), symbol_text(account), symbol_text(parent));
    db_run(db, sql_save, "ttti", symbol_text(cluster), symbol_text(account), symbol_text(parent),
           import_file_time(file));
    count_imported(&file->counts, is_moved == 1 ? sqlite3_changes(db->handle) : is_moved);
    return true;
}

static bool read_associations(struct import_file *file, struct error *error)
{
    struct delimited_table listing;
    struct tree tree = {0};
    bool is_sound = delimited_open(&listing, file->source, columns, required_columns(file->source->window), -1, error);
    while (is_sound && delimited_next(&listing))
        if (listing.problem)
            import_file_reject(file, file->source->line, NULL, listing.problem, slice_of(""));
        else
            is_sound = read_row(file, &listing, &tree, error);
    free(tree.path.items);
    if (tree.without_parent && listing.header.positions[PARENT] < 0)
        complain("%s does not say which account is under which; for --by parent-account, import 'sacctmgr -P show "
                 "assoc format=Cluster,Account,User,ParentName'",
                 file->source->name);
    return delimited_close(&listing, error) && is_sound;
}

const struct input input_associations = {"associations", "parents of accounts", 42, recognises, read_associations};
