/* json_reader.c: a pull parser for JSON in memory. */
#include "client/native/json_reader.h"

#include "common/utf8.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void reader_fail(struct json_reader *reader, const char *fault)
{
    if (!reader->fault)
        reader->fault = reader->at < reader->end ? fault : "it ends early";
}

char reader_peek(struct json_reader *reader)
{
    while (!reader->fault && reader->at < reader->end) {
        if (!isspace((unsigned char)*reader->at))
            return *reader->at;
        reader->at++;
    }
    return '\0';
}

static bool take(struct json_reader *reader, char c)
{
    bool found = reader_peek(reader) == c;
    reader->at += found;
    return found;
}

void reader_enter(struct json_reader *reader, char bracket)
{
    if (!take(reader, bracket))
        reader_fail(reader, bracket == '[' ? "expected an array" : "expected an object");
    reader->opened = true;
}

static bool next_item(struct json_reader *reader, char closing)
{
    bool first = reader->opened;
    reader->opened = false;
    if (take(reader, closing))
        return false;
    if (!first && !take(reader, ','))
        reader_fail(reader, "expected a comma or a closing bracket");
    return !reader->fault;
}

bool reader_next_element(struct json_reader *reader)
{
    return next_item(reader, ']');
}

bool reader_next_member(struct json_reader *reader, struct buf *key)
{
    if (!next_item(reader, '}'))
        return false;
    if (reader_peek(reader) != '"' || !reader_string(reader, key) || !take(reader, ':'))
        reader_fail(reader, "expected a key and a colon");
    return !reader->fault;
}

/* Reads \uXXXX at `at`. */
static bool read_unit(const char *at, const char *end, unsigned *unit)
{
    char digits[5] = {0};
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return false;
    memcpy(digits, at + 2, 4);
    *unit = (unsigned)strtoul(digits, NULL, 16);
    return strspn(digits, "0123456789abcdefABCDEF") == 4;
}

/* Appends what the escape at `at` stands for, and returns its length. */
static size_t put_escape(struct buf *out, const char *at, const char *end)
{
    static const char letters[] = "bfnrt";
    static const char meanings[] = "\b\f\n\r\t";
    unsigned high = 0;
    unsigned low = 0;
    if (!read_unit(at, end, &high)) {
        const char *letter = memchr(letters, at[1], sizeof letters - 1);
        buf_append(out, letter ? &meanings[letter - letters] : &at[1], 1);
        return 2;
    }
    if (high >> 10U == 0x36 && read_unit(at + 6, end, &low) && low >> 10U == 0x37) {
        utf8_encode(out, 0x10000 + ((high & 0x3ffU) << 10U) + (low & 0x3ffU));
        return 12;
    }
    utf8_encode(out, high ? high : 0xfffd);
    return 6;
}

/* Steps over the string at the cursor. */
static void skip_string(struct json_reader *reader)
{
    const char *at = reader->at + 1;
    while (at < reader->end && *at != '"' && (unsigned char)*at >= ' ')
        at += *at == '\\' && at + 1 < reader->end ? 2 : 1;
    reader->at = at;
    if (at < reader->end && *at == '"')
        reader->at++;
    else
        reader_fail(reader, "a string is not closed");
}

bool reader_string(struct json_reader *reader, struct buf *out)
{
    buf_clear(out);
    if (reader_peek(reader) != '"') {
        reader_skip(reader);
        return false;
    }
    const char *at = reader->at + 1;
    skip_string(reader);
    if (reader->fault)
        return false;
    const char *end = reader->at - 1;
    while (at < end) {
        const char *escape = memchr(at, '\\', (size_t)(end - at));
        buf_append(out, at, (size_t)((escape ? escape : end) - at));
        at = escape ? escape + put_escape(out, escape, end) : end;
    }
    return true;
}

/* Steps over a number, true, false or null. */
static void skip_word(struct json_reader *reader)
{
    const char *start = reader->at;
    while (reader->at < reader->end && (isalnum((unsigned char)*reader->at) || *reader->at == '-' ||
                                        *reader->at == '+' || *reader->at == '.'))
        reader->at++;
    if (reader->at == start)
        reader_fail(reader, "expected a value");
}

bool reader_number(struct json_reader *reader, double *out)
{
    char digits[64] = {0};
    char first = reader_peek(reader);
    const char *start = reader->at;
    *out = 0;
    reader_skip(reader);
    size_t len = (size_t)(reader->at - start);
    if (reader->fault || len >= sizeof digits || (first != '-' && !isdigit((unsigned char)first)))
        return false;
    memcpy(digits, start, len);
    char *end = NULL;
    double value = strtod(digits, &end);
    if (*end)
        return false;
    *out = value;
    return true;
}

void reader_skip(struct json_reader *reader)
{
    size_t depth = 0;
    do {
        char c = reader_peek(reader);
        if (c == '"') {
            skip_string(reader);
        } else if (c == '[' || c == '{') {
            depth++;
            reader->at++;
        } else if (depth && (c == ']' || c == '}' || c == ',' || c == ':')) {
            depth -= c == ']' || c == '}';
            reader->at++;
        } else if (!reader->fault) {
            skip_word(reader);
        }
    } while (depth && !reader->fault);
}
