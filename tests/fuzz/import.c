/* Whole imports into a fresh database, which reach every kind of input. A form feed separates one file from the next.
 */
#include "fuzz.h"

#include "import/import.h"
#include "store/open.h"
#include "telemetry/telemetry.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice files = fuzz_begin(data, size);
    struct read_options options = fuzz_options();
    struct error error;
    struct store *store =
        store_open("", (struct store_options){STORE_TEMPORARY, .telemetry = &telemetry_hooks}, &error);
    struct importer importer;
    options.node = "node1";
    importer_init(&importer, store, &options, NULL);
    for (int count = 0; files.length && count < 8; count++)
        import_descriptor(&importer, "input", fuzz_descriptor(take_until(&files, '\f')), &error);
    importer.imports.count = 0; /* so that no rejected row is printed */
    importer_finish(&importer, true);
    store_close(store);
    return 0;
}
