/* The files of schema/, reports/ and web/, compiled into the program. */
#pragma once

#include "base/slice.h"

#include <assert.h>

struct asset {
    const char *path; /* relative to the project's root */
    const char *text;
};

/* Sorted by path, and ended by a NULL path. */
extern const struct asset assets[];

/* The text of a file that must have been compiled in. */
static inline const char *asset_text(struct slice path)
{
    const struct asset *asset = assets;
    while (asset->path && !slice_equal(slice_of(asset->path), path))
        asset++;
    assert(asset->path);
    return asset->text;
}
