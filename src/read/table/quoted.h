/* One record of CSV with quotes, as spreadsheets save it. */
#pragma once

#include "base/memory.h"

struct cells {
    ARRAY(struct slice) of;
};

enum quoted_outcome {
    QUOTED_READ,
    QUOTED_OPEN, /* a quote is still open, so the record goes on in the next line */
    QUOTED_MALFORMED
};

/* Splits the text, which has no final line break, into cells whose text is in the arena. */
enum quoted_outcome quoted_split(struct slice text, char delimiter, struct cells *cells, struct arena *arena);
