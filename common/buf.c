/* buf.c: a growable byte string. */
#include "common/buf.h"

#include "common/json_plain.h"
#include "common/utf8.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUF_MIN_BYTES = 128
};

int buf_reserve(struct buf *buf, size_t extra)
{
    if (buf->failed)
        return -ENOMEM;
    if (buf->data && extra < buf->cap - buf->len)
        return 0;

    char *data = NULL;
    size_t cap = buf->cap ? buf->cap * 2 : BUF_MIN_BYTES;
    if (extra < SIZE_MAX / 2 - buf->len) {
        if (cap <= buf->len + extra)
            cap = buf->len + extra + 1;
        data = realloc(buf->data, cap);
    }
    if (!data) {
        buf->failed = true;
        return -ENOMEM;
    }
    data[buf->len] = '\0';
    buf->data = data;
    buf->cap = cap;
    return 0;
}

void buf_append(struct buf *buf, const void *bytes, size_t len)
{
    if (buf_reserve(buf, len) < 0)
        return;
    if (len)
        memcpy(buf->data + buf->len, bytes, len);
    buf->len += len;
    buf->data[buf->len] = '\0';
}

void buf_puts(struct buf *buf, const char *text)
{
    buf_append(buf, text, strlen(text));
}

void buf_putc(struct buf *buf, char c)
{
    buf_append(buf, &c, 1);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    size_t extra = strlen(format);
    while (buf_reserve(buf, extra) == 0) {
        va_list args;
        va_start(args, format);
        size_t room = buf->cap - buf->len;
        int len = vsnprintf(buf->data + buf->len, room, format, args);
        va_end(args);
        if (len >= 0 && (size_t)len < room) {
            buf->len += (size_t)len;
            return;
        }
        buf->data[buf->len] = '\0';
        buf->failed = len < 0;
        extra = (size_t)len;
    }
}

static void put_escape(struct buf *buf, unsigned char c)
{
    if (c == '"' || c == '\\')
        buf_append(buf, (char[]){'\\', (char)c}, 2);
    else if (c == '\n')
        buf_append(buf, "\\n", 2);
    else if (c < 0x20)
        buf_printf(buf, "\\u%04x", c);
    else
        buf_puts(buf, UTF8_REPLACEMENT);
}

void buf_put_json_string(struct buf *buf, const char *bytes, size_t len)
{
    buf_putc(buf, '"');
    for (const char *p = bytes, *end = len ? p + len : p; p < end;) {
        if (buf_reserve(buf, (size_t)(end - p)) < 0)
            return;
        char *to = buf->data + buf->len;
        json_copy_plain(&to, &p, end);
        buf->len = (size_t)(to - buf->data);
        *to = '\0';
        size_t whole = p < end && *p & 0x80 ? utf8_char_bytes(p, (size_t)(end - p)) : 0;
        if (whole)
            buf_append(buf, p, whole);
        else if (p < end)
            put_escape(buf, (unsigned char)*p++);
        p += whole;
    }
    buf_putc(buf, '"');
}

void buf_put_shell_word(struct buf *buf, const char *word)
{
    const char *at = word;
    while (*at && (isalnum((unsigned char)*at) || strchr("%+,-./:=@_", *at)))
        at++;
    if (*word && !*at) {
        buf_puts(buf, word);
        return;
    }
    buf_putc(buf, '\'');
    for (at = word; *at; at++) {
        if (*at == '\'')
            buf_puts(buf, "'\\''");
        else
            buf_putc(buf, *at);
    }
    buf_putc(buf, '\'');
}

void buf_put_shell_word_plainly(struct buf *buf, const char *word)
{
    if (strchr(word, '\'') && !strpbrk(word, "\"$`\\!"))
        buf_printf(buf, "\"%s\"", word);
    else
        buf_put_shell_word(buf, word);
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

void buf_consume(struct buf *buf, size_t len)
{
    if (!len)
        return;
    buf->len -= len;
    memmove(buf->data, buf->data + len, buf->len);
    buf->data[buf->len] = '\0';
}

void buf_clear(struct buf *buf)
{
    buf->len = 0;
    buf->failed = false;
    if (buf->data)
        buf->data[0] = '\0';
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}
