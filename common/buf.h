/*
 * buf.h: a growable byte string. Needs libc alone.
 *
 * Start from {0}. A failed allocation sets `failed` and makes later appends do nothing, so a
 * caller builds the whole text and checks once. Once allocated, `data` ends in an uncounted NUL.
 */
#ifndef COMMON_BUF_H
#define COMMON_BUF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct buf {
    char *data;
    size_t len;
    size_t cap;
    bool failed;
};

/* Makes room for `extra` more bytes. Returns 0 or -ENOMEM. */
int buf_reserve(struct buf *buf, size_t extra);

void buf_append(struct buf *buf, const void *bytes, size_t len);
void buf_puts(struct buf *buf, const char *text);
void buf_putc(struct buf *buf, char c);
void buf_put_integer(struct buf *buf, int64_t integer);
void buf_printf(struct buf *buf, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Appends `bytes` as a quoted JSON string. Bytes that are not UTF-8 become U+FFFD. */
void buf_put_json_string(struct buf *buf, const char *bytes, size_t len);

/* Appends `word` so that a POSIX shell reads it back as one word. */
void buf_put_shell_word(struct buf *buf, const char *word);

/* The same for a reader: a word with single quotes gets double ones where that is safe. */
void buf_put_shell_word_plainly(struct buf *buf, const char *word);

/* The contents as a C string, "" when nothing was appended. */
const char *buf_text(const struct buf *buf);

/* Removes the first `len` bytes. */
void buf_consume(struct buf *buf, size_t len);

/* Empties the buffer and forgets a failure, but keeps the memory. */
void buf_clear(struct buf *buf);

/* Releases the memory. The buffer is empty and usable afterwards. */
void buf_free(struct buf *buf);

#endif
