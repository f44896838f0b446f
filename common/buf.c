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

void buf_put_integer(struct buf *buf, int64_t integer)
{
    char digits[20];
    size_t start = sizeof digits;
    uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    do
        digits[--start] = (char)('0' + rest % 10);
    while (rest /= 10);
    if (integer < 0)
        digits[--start] = '-';
    buf_append(buf, digits + start, sizeof digits - start);
}

static const char escape_letters[256] = {['"'] = '"', ['\\'] = '\\', ['\n'] = 'n'};

/* Takes whole blocks, up to a byte that is not plain and has no letter. Returns how far it came. */
static const char *blocks_escape(struct buf *buf, const char *p, const char *end)
{
    for (int len = JSON_BLOCK_BYTES; len == JSON_BLOCK_BYTES && end - p >= 2 * JSON_BLOCK_BYTES &&
                                     buf_reserve(buf, (size_t)3 * JSON_BLOCK_BYTES) == 0;
         p += len) {
        char *to = buf->data + buf->len;
        int copied = 0;
        for (uint64_t stops = json_block_stops(p); stops; stops &= stops - 1) {
            int at = __builtin_ctzll(stops);
            char letter = escape_letters[(unsigned char)p[at]];
            if (!letter) {
                len = at;
                break;
            }
            memcpy(to, p + copied, JSON_BLOCK_BYTES);
            to += at - copied;
            *to++ = '\\';
            *to++ = letter;
            copied = at + 1;
        }
        memcpy(to, p + copied, JSON_BLOCK_BYTES);
        buf->len = (size_t)(to + len - copied - buf->data);
        buf->data[buf->len] = '\0';
    }
    return p;
}

/* For a byte that is not plain. Returns how many it has taken. */
static size_t unplain_put(struct buf *buf, const char *p, const char *end)
{
    unsigned char c = (unsigned char)*p;
    size_t whole = c >= 0x80 ? utf8_char_bytes(p, (size_t)(end - p)) : 0;
    if (whole)
        buf_append(buf, p, whole);
    else if (escape_letters[c])
        buf_append(buf, (char[]){'\\', escape_letters[c]}, 2);
    else if (c < 0x20)
        buf_printf(buf, "\\u%04x", c);
    else
        buf_puts(buf, UTF8_REPLACEMENT);
    return whole ? whole : 1;
}

void buf_put_json_string(struct buf *buf, const char *bytes, size_t len)
{
    buf_putc(buf, '"');
    for (const char *p = bytes, *end = len ? p + len : p; p < end;) {
        const char *plain = *p & 0x80 ? p : blocks_escape(buf, p, end);
        p = json_skip_plain(plain, end);
        buf_append(buf, plain, (size_t)(p - plain));
        if (p < end)
            p += unplain_put(buf, p, end);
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
