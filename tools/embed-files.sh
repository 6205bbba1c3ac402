#!/bin/sh
# Prints the C source of the table behind src/base/assets.h, for the files given.
set -eu
echo '#include "base/assets.h"'
number=0
for file; do
    echo "static const unsigned char file$((number += 1))[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
done
echo 'const struct asset assets[] = {'
number=0
for file; do
    echo "{\"$file\", (const char *)file$((number += 1))},"
done
echo '{0, 0}};'
