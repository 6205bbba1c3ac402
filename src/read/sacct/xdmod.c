#include "read/sacct/xdmod.h"

#include "read/sacct/row.h"

#define LOG_OF(qos, resources)                                                                                         \
    "JobID,JobIDRaw,Cluster,Partition," qos "Account,Group,GID,User,UID,Submit,Eligible,Start,End,Elapsed,ExitCode,"   \
    "State,NNodes,NCPUS,ReqCPUS,ReqMem," resources "Timelimit,NodeList,JobName"

/* Positions in a row without QOS. */
enum {
    STATE = 15,
    AFTER_REQ_MEM = 20,
    FEWEST_COLUMNS = 23
};

const char xdmod_columns[] = LOG_OF("QOS,", "ReqTRES,AllocTRES,");

static bool is_time_limit(struct slice text)
{
    return text.length && shape_allows(SHAPE_DURATION, text);
}

const char *xdmod_columns_of(const struct slice *pieces, size_t count)
{
    if (count < FEWEST_COLUMNS || !pieces[STATE].length || !shape_allows(SHAPE_ID, pieces[0]))
        return NULL;
    const struct slice *rest = pieces + AFTER_REQ_MEM;
    if (is_digit(pieces[STATE].data[0]))
        return xdmod_columns;
    if (slice_has(rest[0], '='))
        return LOG_OF("", "ReqTRES,AllocTRES,");
    if (is_time_limit(rest[0]) && !slice_has(rest[1], '='))
        return LOG_OF("", "");
    bool has_allocation =
        slice_has(rest[2], '=') || (!rest[2].length && count > FEWEST_COLUMNS && is_time_limit(rest[3]));
    return has_allocation ? LOG_OF("", "ReqGRES,ReqTRES,AllocTRES,") : LOG_OF("", "ReqGRES,ReqTRES,");
}
