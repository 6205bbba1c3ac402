#include "base/buffer.h"

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 256;;) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buffer_reserve(buffer, room), room + 1, format, arguments);
        va_end(arguments);
        if (length < 0)
            return;
        if ((size_t)length <= room) {
            buffer->length += (size_t)length;
            return;
        }
        room = (size_t)length;
    }
}

void buffer_add_item(struct buffer *buffer, const char *separator, const char *item)
{
    if (buffer->length)
        buffer_add_text(buffer, separator);
    buffer_add_text(buffer, item);
}

void buffer_release(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

char *buffer_finish(struct buffer *buffer, struct arena *arena)
{
    char *text = arena_text(arena, buffer_slice(buffer));
    buffer_release(buffer);
    return text;
}

char *put_number(char *out, int64_t number)
{
    uint64_t rest = (uint64_t)number;
    if (number < 0) {
        *out++ = '-';
        rest = -rest;
    }
    char digits[2 * NUMBER_WIDTH];
    char *first = digits + NUMBER_WIDTH;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    size_t length = (size_t)(digits + NUMBER_WIDTH - first);
    return (char *)memcpy(out, first, length) + length;
}
