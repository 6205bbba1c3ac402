/* Gives a fuzz target the files that are named, with any compiler and without libFuzzer. */
#include "fuzz.h"

#include "base/buffer.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct buffer bytes = {0};
        FILE *file = fopen(argv[i], "rb");
        if (!file) {
            perror(argv[i]);
            return 1;
        }
        for (size_t count; (count = fread(buffer_reserve(&bytes, BUFSIZ), 1, BUFSIZ, file));)
            bytes.length += count;
        fclose(file);
        /* Exactly its size, so that the sanitizer sees a read past the end. */
        uint8_t *exact = memcpy(allocate(bytes.length, 1), bytes.data, bytes.length);
        LLVMFuzzerTestOneInput(exact, bytes.length);
        free(exact);
        buffer_release(&bytes);
    }
    printf("%s: replayed %d inputs\n", basename(argv[0]), argc - 1);
    return 0;
}
