#include "slurm/states.h"

/* The common ones come first, because an import looks up every row's. */
static const struct state {
    const char *name;
    enum phase phase;
    bool has_successor;
} states[] = {
    {"COMPLETED", PHASE_ENDED, false},      {"CANCELLED", PHASE_CALLED_OFF, false},
    {"FAILED", PHASE_ENDED, false},         {"TIMEOUT", PHASE_ENDED, false},
    {"RUNNING", PHASE_RUNNING, false},      {"PENDING", PHASE_WAITING, false},
    {"OUT_OF_MEMORY", PHASE_ENDED, false},  {"REQUEUED", PHASE_ENDED, true},
    {"PREEMPTED", PHASE_ENDED, true},       {"NODE_FAIL", PHASE_ENDED, true},
    {"RESIZING", PHASE_ENDED, true},        {"BOOT_FAIL", PHASE_ENDED, false},
    {"DEADLINE", PHASE_CALLED_OFF, false},  {"REVOKED", PHASE_NEVER_RAN, false},
    {"SUSPENDED", PHASE_RUNNING, false},    {"COMPLETING", PHASE_RUNNING, false},
    {"CONFIGURING", PHASE_RUNNING, false},  {"STAGE_OUT", PHASE_RUNNING, false},
    {"STOPPED", PHASE_RUNNING, false},      {"SIGNALING", PHASE_RUNNING, false},
    {"REQUEUE_HOLD", PHASE_WAITING, false}, {"RESV_DEL_HOLD", PHASE_WAITING, false},
    {"SPECIAL_EXIT", PHASE_WAITING, false}, {"EXPEDITING", PHASE_WAITING, false},
};

static struct state state_named(struct slice name)
{
#pragma GCC unroll 32
    for (size_t i = 0; i < COUNT_OF(states); i++)
        if (slice_equal(name, slice_of(states[i].name)))
            return states[i];
    return (struct state){NULL, PHASE_UNKNOWN, false};
}

enum phase phase_of(struct slice state)
{
    return state_named(state).phase;
}

bool state_has_successor(struct slice state)
{
    return state_named(state).has_successor;
}

void list_final_states(struct buffer *names)
{
    for (size_t i = 0; i < COUNT_OF(states); i++)
        if (states[i].phase == PHASE_ENDED || states[i].phase == PHASE_CALLED_OFF)
            buffer_add_item(names, ", ", states[i].name);
}
