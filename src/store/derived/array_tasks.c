#include "store/derived/array_tasks.h"

#include "store/derived/array_tasks.sql.h"

int64_t tasks_without_record(struct store *store, int64_t run_id)
{
    struct db *db = &store->db;
    int64_t tasks = 0, first, last, stride;
    bool is_whole = false;
    for (sqlite3_stmt *row = db_query(db, sql_task_list, "i", run_id); db_next(db, row);) {
        /* Such as 1,3,9-20:2%4. */
        struct slice list = db_bytes(row, 0);
        is_whole = list.length && !slice_has(list, '.');
        while (take_number(&list, &first)) {
            if (!take_char(&list, '-') || !take_number(&list, &last))
                last = first;
            if (!take_char(&list, ':') || !take_number(&list, &stride) || !stride)
                stride = 1;
            tasks = add_capped(tasks, larger(0, last - first) / stride + 1 -
                                          db_run(db, sql_count_records, "iiii", run_id, first, last, stride));
            take_char(&list, ',');
        }
    }
    return larger(tasks, !is_whole);
}
