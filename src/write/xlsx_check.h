/* libxlsxwriter puts each part of a workbook together in a temporary file, and ignores errors in writing that file. */
#pragma once

#include "base/slice.h"

/* Whether every XML file in the zip archive closes all its elements, and the sheets' rows take `row_bytes` in all. */
bool xlsx_is_whole(struct slice archive, int64_t row_bytes);
