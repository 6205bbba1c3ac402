/*
 * Strings that repeat, such as user and node names, as small numbers. Equal strings are one symbol throughout the
 * process, on every thread. Symbols are never freed, so text that is unique to each job must not become one.
 */
#pragma once

#include "base/slice.h"

#include <stdatomic.h>

/* Counted from 1; 0 is the empty string, which stands for "none". */
typedef uint32_t symbol;

symbol symbol_of(struct slice text);

/* The bytes, aligned for any number and followed by NUL. */
struct slice symbol_slice(symbol name);

static inline const char *symbol_text(symbol name)
{
    return symbol_slice(name).data;
}

/* A slot in which one module may cache a value that it has derived from the symbol's text. */
_Atomic(void *) *symbol_attachment(symbol name);
