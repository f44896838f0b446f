/*
 * cursor.h: matches the start of a run of bytes, for the parsers of log prefixes.
 * Each cursor_take* call moves on only when it succeeds.
 */
#ifndef COMMON_CURSOR_H
#define COMMON_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const char *at;
    const char *end;
};

static inline size_t cursor_len(struct cursor cursor)
{
    return (size_t)(cursor.end - cursor.at);
}

static inline bool cursor_starts(struct cursor cursor, const char *text)
{
    return cursor_len(cursor) >= strlen(text) && memcmp(cursor.at, text, strlen(text)) == 0;
}

static inline bool cursor_take(struct cursor *cursor, const char *text)
{
    if (!cursor_starts(*cursor, text))
        return false;
    cursor->at += strlen(text);
    return true;
}

/* Moves to just after the next `text`. On a short line, memmem() spends its time on setting up. */
static inline bool cursor_take_through(struct cursor *cursor, const char *text)
{
    for (struct cursor rest = *cursor; (rest.at = memchr(rest.at, *text, cursor_len(rest)));
         rest.at++)
        if (cursor_take(&rest, text)) {
            *cursor = rest;
            return true;
        }
    return false;
}

/* Takes the longest run of bytes from `set`, which may be empty. */
static inline struct cursor cursor_take_any(struct cursor *cursor, const char *set)
{
    const char *start = cursor->at;
    while (cursor->at < cursor->end && *cursor->at && strchr(set, *cursor->at))
        cursor->at++;
    return (struct cursor){start, cursor->at};
}

/* Takes a decimal number of `min` to `max` digits, where `max` is at most 18. */
static inline bool cursor_take_number(struct cursor *cursor, size_t min, size_t max, int64_t *out)
{
    size_t count = 0;
    int64_t number = 0;
    for (; count < max && count < cursor_len(*cursor); count++) {
        char digit = cursor->at[count];
        if (digit < '0' || digit > '9')
            break;
        number = number * 10 + (digit - '0');
    }
    if (count < min)
        return false;
    cursor->at += count;
    *out = number;
    return true;
}

/* Takes the digits after a decimal point, as microseconds. */
static inline int cursor_take_micros(struct cursor *cursor)
{
    struct cursor digits = cursor_take_any(cursor, "0123456789");
    int micros = 0;
    for (size_t i = 0; i < 6; i++)
        micros = micros * 10 + (i < cursor_len(digits) ? digits.at[i] - '0' : 0);
    return micros;
}

static inline struct cursor cursor_of(const char *text, size_t len)
{
    return (struct cursor){text, text + len};
}

static inline bool cursor_is(struct cursor cursor, const char *text)
{
    return cursor_take(&cursor, text) && !cursor_len(cursor);
}

static inline bool cursor_ends(struct cursor cursor, const char *text)
{
    size_t len = strlen(text);
    return cursor_len(cursor) >= len && memcmp(cursor.end - len, text, len) == 0;
}

static inline bool cursor_holds(struct cursor cursor, const char *text)
{
    return cursor_take_through(&cursor, text);
}

/* Whether `test`, which is one of those above, passes for any of `texts`. They end with NULL. */
static inline bool cursor_any(struct cursor cursor, bool (*test)(struct cursor, const char *),
                              const char *const *texts)
{
    while (*texts && !test(cursor, *texts))
        texts++;
    return *texts != NULL;
}

/* Takes `text` and what precedes it, and gives the latter. */
static inline bool cursor_take_until(struct cursor *cursor, const char *text, struct cursor *before)
{
    const char *start = cursor->at;
    if (!cursor_take_through(cursor, text))
        return false;
    *before = (struct cursor){start, cursor->at - strlen(text)};
    return true;
}

/* Takes a line, or all that is left, and gives it without its newline. */
static inline struct cursor cursor_take_line(struct cursor *cursor)
{
    struct cursor line = *cursor;
    if (!cursor_take_until(cursor, "\n", &line))
        cursor->at = cursor->end;
    return line;
}

/* Without the white space at its end. */
static inline struct cursor cursor_trimmed(struct cursor cursor)
{
    while (cursor.end > cursor.at && cursor.end[-1] && strchr(" \t\r\n", cursor.end[-1]))
        cursor.end--;
    return cursor;
}

#endif
