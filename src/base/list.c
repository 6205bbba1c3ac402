#include "base/list.h"

int list_position(const char *list, struct slice name, bool *optional)
{
    int position = 0;
    if (optional)
        *optional = false;
    for (const char *at = list; at && *(at += strspn(at, ", ?")); position++) {
        struct slice item = {at, strcspn(at, ", ?")};
        at += item.length;
        if (!slice_equal(item, name))
            continue;
        if (optional)
            *optional = *at == '?';
        return position;
    }
    return -1;
}
