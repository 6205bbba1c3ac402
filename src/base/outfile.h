/* Output that is either whole or an error: a file is written beside its target and renamed. */
#pragma once

#include "base/error.h"

struct outfile {
    FILE *stream;
    char *target;    /* NULL for stdout */
    char *temporary; /* NULL when writing straight to stdout, a device or a pipe */
    struct cleanup cleanup;
};

/* A path of NULL or "-" is stdout. A file that is replaced keeps its permissions; a new one gets `mode` less the umask.
 */
void outfile_open(struct outfile *file, const char *path, unsigned mode);

/* Exits, and leaves the target as it was, if any write failed. */
void outfile_commit(struct outfile *file);
