/* Makes the public views show a site's report only the selected runs. */
#pragma once

#include "report/relations/relation.h"

struct narrowed_views {
    const struct scope *scope;
    const struct relations *relations;
    bool showed_days; /* SQL has read usage_daily */
};

/* The scope need not be ready before SQL runs. */
void views_narrow(struct narrowed_views *views, const struct scope *scope, const struct relations *relations);

/* The statements that read them must have been finalized. */
void views_restore(struct narrowed_views *views);
