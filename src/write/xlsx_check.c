#include "write/xlsx_check.h"

#define ZLIB_CONST
#include <limits.h>
#include <zlib.h>

/* The local header of a zip archive's member (APPNOTE.TXT, 4.3.7). */
enum {
    NAME_LENGTH_AT = 26,
    EXTRA_LENGTH_AT = 28,
    HEADER_LENGTH = 30
};

struct xml_scan {
    uint64_t last_bytes; /* the latest is the lowest */
    int64_t offset, opened, closed, rows_begin, row_bytes;
};

/* Text and attributes have their < and > escaped, so these always belong to a tag. */
static void scan_xml(struct xml_scan *restrict scan, const unsigned char *bytes, size_t length)
{
    const uint64_t end_of_rows_tag = __builtin_bswap64(load_bytes("eetData>", 8));
    uint64_t last_bytes = scan->last_bytes;
    for (size_t i = 0; i < length; i++) {
        unsigned char before = (unsigned char)last_bytes;
        last_bytes = last_bytes << 8 | bytes[i];
        scan->opened += (before == '<') & (bytes[i] != '/') & (bytes[i] != '?');
        scan->closed += ((before == '<') & (bytes[i] == '/')) | ((before == '/') & (bytes[i] == '>'));
        if (last_bytes != end_of_rows_tag)
            continue;
        if (scan->rows_begin)
            scan->row_bytes = scan->offset + (int64_t)i - scan->rows_begin - (int64_t)strlen("</sheetData>");
        scan->rows_begin = scan->offset + (int64_t)i;
    }
    scan->offset += (int64_t)length;
    scan->last_bytes = last_bytes;
}

/* Takes one member's compressed data off the archive, and subtracts the size of its rows. False if it is cut. */
static bool take_member(struct slice *archive, int64_t *row_bytes)
{
    unsigned char block[1 << 16];
    struct xml_scan scan = {0};
    z_stream zip = {.next_in = (const Bytef *)archive->data,
                    .avail_in = (uInt)smaller((int64_t)archive->length, UINT_MAX)};
    int status = inflateInit2(&zip, -MAX_WBITS);
    while (status == Z_OK) {
        zip.next_out = block;
        zip.avail_out = sizeof block;
        status = inflate(&zip, Z_NO_FLUSH);
        scan_xml(&scan, block, sizeof block - zip.avail_out);
    }
    *archive = slice_after(*archive, zip.total_in);
    *row_bytes -= scan.row_bytes;
    inflateEnd(&zip);
    char last = (char)scan.last_bytes;
    return status == Z_STREAM_END && scan.opened && scan.opened == scan.closed && (last == '>' || last == '\n');
}

bool xlsx_is_whole(struct slice archive, int64_t row_bytes)
{
    while (archive.length > HEADER_LENGTH && slice_begins(archive, "PK\3\4")) {
        size_t header = HEADER_LENGTH + load_bytes(archive.data + NAME_LENGTH_AT, 2) +
                        load_bytes(archive.data + EXTRA_LENGTH_AT, 2);
        if (header > archive.length)
            return false;
        archive = slice_after(archive, header);
        if (!take_member(&archive, &row_bytes))
            return false;
    }
    return slice_begins(archive, "PK\1\2") && row_bytes == 0;
}
