#include "read/cluster/sacctmgr.h"
#include "read/row_builder.h"
#include "read/table/delimited_table.h"

enum association_column {
    ACCOUNT,
    PARENT,
    USER,
    CLUSTER,
    SHARE,
    OF_JOBS
};

static const struct sheet_column columns[] = {{.names = "Account"},
                                              {.names = "ParName,ParentName,Parent,ParentAccount"},
                                              {.names = "User"},
                                              {.names = "Cluster"},
                                              {.names = "Share,Fairshare,Shares"},
                                              {.names = "JobID,JobIDRaw,Elapsed,Start"},
                                              {0}};

static bool is_header(unsigned found)
{
    return found & COLUMN_BIT(ACCOUNT) && !(found & COLUMN_BIT(OF_JOBS)) &&
           (found & COLUMN_BIT(PARENT) || (found & COLUMN_BIT(USER) && found & COLUMN_BIT(SHARE)));
}

const struct delimited_format association_table = {columns, WRITTEN_BY_SACCTMGR, .is_header = is_header};

/* The accounts above the current row, by their depth. */
struct ancestors {
    ARRAY(symbol) of;
};

/* `show assoc tree` sets an account one space further in than its parent. The order of rows alone proves nothing. */
static symbol parent_by_depth(struct ancestors *ancestors, const struct delimited_table *table, symbol account)
{
    size_t depth = (size_t)(table->cells[ACCOUNT].data - table->fields.of.items[table->positions[ACCOUNT]].data);
    if (depth > ancestors->of.count)
        return 0;
    ancestors->of.count = depth;
    *ARRAY_PUSH(ancestors->of) = account;
    return depth ? ancestors->of.items[depth - 1] : 0;
}

bool read_associations(const struct parse_context *in, bool (*take)(void *consumer, struct account_parent link))
{
    struct delimited_table table;
    struct ancestors ancestors = {0};
    bool read = true, lacks_parents = false;
    for (delimited_open(&table, in->source, &association_table, NULL, in->error); read && delimited_next(&table);) {
        const struct slice *cells = table.cells;
        bool names_parents = table.columns & COLUMN_BIT(PARENT);
        if (table.problem) {
            read = reject_line(in, table.line, table.problem, slice_of(""));
        } else if (cells[ACCOUNT].length && !cells[USER].length) {
            symbol account = name_of(cells[ACCOUNT]);
            symbol parent = names_parents ? name_of(cells[PARENT]) : parent_by_depth(&ancestors, &table, account);
            lacks_parents |= !parent && !names_parents && !slice_is(cells[ACCOUNT], "root");
            read = !parent || take(in->consumer, (struct account_parent){name_of(cells[CLUSTER]), account, parent});
        }
    }
    free(ancestors.of.items);
    if (lacks_parents)
        complain("%s does not say which account is under which; for --by parent-account, import 'sacctmgr -P show "
                 "assoc format=Cluster,Account,User,ParentName'",
                 in->source->name);
    return delimited_close(&table) && read;
}
