/* Sorts millions of small items several times faster than qsort. */
#pragma once

#include "base/basics.h"

/* A stable sort of items that each begin with their uint32_t key. */
void radix_sort(void *items, size_t count, size_t size);
