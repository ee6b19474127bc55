#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "wattle/base/text.h"

void buffer_reserve(struct buffer *buffer, size_t bytes)
{
    size_t needed = buffer->length + bytes + 1;
    if (!buffer->data || needed > buffer->capacity) {
        buffer->capacity = MAX(needed, buffer->capacity + buffer->capacity / 2 + 64);
        buffer->data = check_alloc(realloc(buffer->data, buffer->capacity));
        buffer->data[buffer->length] = '\0';
    }
}

char *buffer_extend(struct buffer *buffer, size_t bytes)
{
    buffer_reserve(buffer, bytes);
    buffer->length += bytes;
    buffer->data[buffer->length] = '\0';
    return buffer->data + buffer->length - bytes;
}

void buffer_add(struct buffer *buffer, const void *data, size_t bytes)
{
    if (bytes > 0)
        memcpy(buffer_extend(buffer, bytes), data, bytes);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    AUTO_FREE char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    buffer_add(buffer, check_alloc(length < 0 ? NULL : text), (size_t)length);
}

void buffer_join(struct buffer *buffer, const char *separator, const char *item)
{
    buffer_printf(buffer, "%s%s", buffer->length ? separator : "", item);
}

void buffer_drop_front(struct buffer *buffer, size_t bytes)
{
    if (bytes == 0)
        return;
    buffer->length -= bytes;
    memmove(buffer->data, buffer->data + bytes, buffer->length + 1);
}

void buffer_clear(struct buffer *buffer)
{
    buffer_drop_front(buffer, buffer->length);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){ 0 };
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

bool buffer_equal(const struct buffer *a, const struct buffer *b)
{
    return a->length == b->length && memcmp(buffer_text(a), buffer_text(b), a->length) == 0;
}

int buffer_read(struct buffer *buffer, int fd, size_t limit_bytes)
{
    char chunk[4096];
    for (;;) {
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got <= 0)
            return got < 0 ? -errno : 0;
        if (buffer->length + (size_t)got > limit_bytes)
            return -EFBIG;
        buffer_add(buffer, chunk, (size_t)got);
    }
}

int write_all(int fd, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t wrote = write(fd, (const char *)data + done, bytes - done);
        if (wrote < 0)
            return -errno;
        done += (size_t)wrote;
    }
    return 0;
}
