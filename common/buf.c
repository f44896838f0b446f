/* buf.c: a growable byte string. */
#include "common/buf.h"

#include "common/utf8.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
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
        buf_puts(buf, "\\n");
    else if (c < 0x20)
        buf_printf(buf, "\\u%04x", c);
    else
        buf_puts(buf, UTF8_REPLACEMENT);
}

/* Whether eight bytes are all ASCII that needs no escape. */
static bool are_plain(const char *bytes)
{
    const uint64_t ones = UINT64_MAX / 255;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    uint64_t borrows =
        (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
    return !((word | borrows) & ones * 0x80);
}

void buf_put_json_string(struct buf *buf, const char *bytes, size_t len)
{
    size_t copied = 0;
    buf_putc(buf, '"');
    for (size_t i = 0; i < len;) {
        while (len - i > sizeof(uint64_t) && are_plain(bytes + i))
            i += sizeof(uint64_t);
        unsigned char c = (unsigned char)bytes[i];
        size_t plain =
            c < 0x80 ? c >= 0x20 && c != '"' && c != '\\' : utf8_char_bytes(bytes + i, len - i);
        if (plain) {
            i += plain;
            continue;
        }
        buf_append(buf, bytes + copied, i - copied);
        put_escape(buf, c);
        copied = ++i;
    }
    if (copied < len)
        buf_append(buf, bytes + copied, len - copied);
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
