/* The files of schema/, reports/ and web/, compiled into the program. */
#pragma once

struct asset {
    const char *path; /* relative to the project's root */
    const char *text;
};

/* Sorted by path, and ended by a NULL path. */
extern const struct asset assets[];
