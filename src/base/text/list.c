#include "base/text/list.h"

struct slice take_list_item(struct slice *list)
{
    while (list->length && strchr(", ?", list->data[0]))
        *list = slice_after(*list, 1);
    struct slice item = {list->data, 0};
    while (item.length < list->length && !strchr(", ?", item.data[item.length]))
        item.length++;
    *list = slice_after(*list, item.length);
    return item;
}

int list_position(const char *list, struct slice name, bool *optional)
{
    struct slice rest = slice_of(list), item;
    int position = 0;
    while ((item = take_list_item(&rest)).length && !slice_equal(item, name))
        position++;
    if (optional)
        *optional = take_char(&rest, '?');
    return item.length ? position : -1;
}

struct slice list_item(const char *list, int position)
{
    struct slice rest = slice_of(list), item = take_list_item(&rest);
    while (position--)
        item = take_list_item(&rest);
    return item;
}
