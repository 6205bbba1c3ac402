#include "fuzz.h"

#include "read/job_readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader(read_sacct_text, fuzz_begin(data, size));
    return 0;
}
