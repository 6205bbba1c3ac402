/* The logs of Open XDMoD, which are sacct -n with columns that changed from release to release. */
#pragma once

#include "base/slice.h"

/* The columns of its current release. */
extern const char xdmod_columns[];

/* The list of columns that a row with these pieces has, or NULL if it is no whole row. */
const char *xdmod_columns_of(const struct slice *pieces, size_t count);
