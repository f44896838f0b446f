/* text.c: escapes, measures, formats and parses short texts. */
#include "common/text.h"

#include "common/clock.h"
#include "common/cursor.h"
#include "common/units.h"
#include "common/utf8.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <wchar.h>

enum {
    DISTANCE_MAX_BYTES = 128,
    NOT_UTF8 = 0x110000
};

/* Reads one character and returns its length. A byte that is not UTF-8 gives NOT_UTF8. */
static size_t decode(const char *text, size_t len, unsigned *code)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t size = bytes[0] < 0x80 ? 1 : utf8_char_bytes(text, len);
    *code = !size ? NOT_UTF8 : size == 1 ? bytes[0] : bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++)
        *code = *code << 6 | (bytes[i] & 0x3fU);
    return size ? size : 1;
}

static bool is_unsafe(unsigned code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == NOT_UTF8;
}

enum escaping {
    ESCAPE_ALL,
    ESCAPE_WITHIN_LINES,
    ESCAPE_JSON
};

static bool needs_escape(unsigned code, enum escaping escaping)
{
    if (code == '\n' || code == '\t')
        return escaping != ESCAPE_WITHIN_LINES;
    return is_unsafe(code) || (escaping == ESCAPE_JSON && (code == '"' || code == '\\'));
}

static void put_escape(struct buf *out, unsigned code, char first_byte, enum escaping escaping)
{
    static const char named[] = {
        ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', ['"'] = '"', ['\\'] = '\\'};
    if (code < sizeof named && named[code])
        buf_append(out, (char[]){'\\', named[code]}, 2);
    else if (escaping != ESCAPE_JSON && (code < 0x80 || code == NOT_UTF8))
        buf_printf(out, "\\x%02x", (unsigned char)first_byte);
    else
        buf_printf(out, "\\u%04x", code == NOT_UTF8 ? 0xfffd : code);
}

static bool is_blank(unsigned code)
{
    return code == ' ' || code == '\t' || code == 0xa0 || code == 0x1680 ||
           (code >= 0x2000 && code <= 0x200a) || code == 0x202f || code == 0x205f || code == 0x3000;
}

/* GitHub obeys a line that starts with "::". It, Azure and TeamCity obey the others anywhere. */
static bool commands_a_runner(struct cursor rest, bool starts_line)
{
    static const char *const anywhere[] = {"##[", "##vso[", "##teamcity[", NULL};
    return *rest.at == '#' ? cursor_any(rest, cursor_starts, anywhere)
                           : starts_line && cursor_starts(rest, "::");
}

static void put_escaped(struct buf *out, const char *text, size_t len, enum escaping escaping)
{
    size_t copied = 0;
    bool starts_line = escaping != ESCAPE_JSON;
    for (size_t at = 0, size; at < len; at += size) {
        size = 1;
        /* Most of any text, and nothing below applies to it. */
        if (!starts_line && text[at] > '#' && text[at] <= '~' && text[at] != '\\')
            continue;
        unsigned code;
        size = decode(text + at, len - at, &code);
        bool escapes = needs_escape(code, escaping) ||
                       commands_a_runner(cursor_of(text + at, len - at), starts_line);
        starts_line = !escapes && (code == '\n' || (starts_line && is_blank(code)));
        if (!escapes)
            continue;
        buf_append(out, text + copied, at - copied);
        put_escape(out, code, text[at], escaping);
        copied = at + size;
    }
    buf_append(out, text + copied, len - copied);
}

void text_put_safe(struct buf *out, const char *text, size_t len)
{
    put_escaped(out, text, len, ESCAPE_ALL);
}

void text_put_safe_lines(struct buf *out, const char *text, size_t len)
{
    put_escaped(out, text, len, ESCAPE_WITHIN_LINES);
}

void text_put_json_string(struct buf *out, const char *text, size_t len)
{
    buf_putc(out, '"');
    put_escaped(out, text, len, ESCAPE_JSON);
    buf_putc(out, '"');
}

static size_t code_columns(unsigned code)
{
    int columns = code < 0x80 ? 1 : wcwidth((wchar_t)code);
    return columns < 0 ? 1 : (size_t)columns;
}

size_t text_columns(const char *text, size_t len)
{
    size_t columns = 0;
    for (size_t at = 0; at < len;) {
        unsigned code;
        at += decode(text + at, len - at, &code);
        columns += code_columns(code);
    }
    return columns;
}

void text_put_clipped(struct buf *out, const char *text, size_t columns)
{
    size_t line = strcspn(text, "\n");
    struct buf safe = {0};
    text_put_safe(&safe, text, line);
    const char *shown = buf_text(&safe);
    bool whole = !(text[line] && text[line + 1]) && text_columns(shown, safe.len) <= columns;

    size_t kept = whole ? safe.len : 0;
    for (size_t used = strlen("..."); kept < safe.len;) {
        unsigned code;
        size_t size = decode(shown + kept, safe.len - kept, &code);
        used += code_columns(code);
        if (used > columns)
            break;
        kept += size;
    }
    buf_append(out, shown, kept);
    buf_puts(out, whole ? "" : "...");
    buf_free(&safe);
}

size_t text_distance(const char *a, const char *b)
{
    size_t a_len = strnlen(a, DISTANCE_MAX_BYTES);
    size_t b_len = strnlen(b, DISTANCE_MAX_BYTES);
    size_t row[DISTANCE_MAX_BYTES + 1] = {0};
    for (size_t j = 0; j <= b_len; j++)
        row[j] = j;
    for (size_t i = 0; i < a_len; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_len; j++) {
            size_t replace = diagonal + (strncasecmp(a + i, b + j, 1) != 0);
            diagonal = row[j + 1];
            size_t edit = (row[j] < diagonal ? row[j] : diagonal) + 1;
            row[j + 1] = replace < edit ? replace : edit;
        }
    }
    return row[b_len];
}

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* Whole units and what is left, such as "2m 05s". `value` counts the smaller unit. */
static struct short_text two_units(const char *sign, uint64_t value, unsigned per_large,
                                   const char units[2])
{
    struct short_text out;
    unsigned large = (unsigned)(value / per_large);
    unsigned small = (unsigned)(value % per_large);
    if (small)
        snprintf(out.text, sizeof out.text, "%s%u%c %02u%c", sign, large, units[0], small,
                 units[1]);
    else
        snprintf(out.text, sizeof out.text, "%s%u%c", sign, large, units[0]);
    return out;
}

struct short_text text_duration(int64_t us)
{
    const char *sign = us < 0 ? "-" : "";
    uint64_t size = magnitude(us);
    uint64_t seconds = (size + US_PER_SECOND / 2) / US_PER_SECOND;
    uint64_t minutes = (seconds + 30) / 60;
    if (minutes >= UINT64_C(24) * 60)
        return two_units(sign, (minutes + 30) / 60, 24, "dh");
    if (seconds >= 3600)
        return two_units(sign, minutes, 60, "hm");
    if (size >= 59950000)
        return two_units(sign, seconds, 60, "ms");

    struct short_text out;
    bool in_seconds = size >= 999500;
    double value = (double)size / (in_seconds ? 1e6 : 1e3);
    int decimals = (value < 99.95) + (value < 9.995);
    if (size < 1000)
        snprintf(out.text, sizeof out.text, "%d us", (int)us);
    else
        snprintf(out.text, sizeof out.text, "%s%.*f %s", sign, decimals, value,
                 in_seconds ? "s" : "ms");
    return out;
}

struct short_text text_size(int64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double value = (double)magnitude(bytes);
    int unit = 0;
    for (; value >= 999.5 && unit < 6; unit++)
        value /= 1000;
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%s%.*f %s", bytes < 0 ? "-" : "", unit && value < 9.95,
             value, units[unit]);
    return out;
}

struct short_text text_count(int64_t count)
{
    char digits[24];
    int len = snprintf(digits, sizeof digits, "%" PRIu64, magnitude(count));
    struct short_text out = {""};
    char *at = out.text;
    if (count < 0)
        *at++ = '-';
    for (int i = 0; i < len; i++) {
        if (i && (len - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return out;
}

struct short_text text_time(int64_t utc_us)
{
    struct short_text out = {""};
    time_t seconds = (time_t)(utc_us / US_PER_SECOND);
    struct tm local;
    if (localtime_r(&seconds, &local))
        strftime(out.text, sizeof out.text, "%Y-%m-%d %H:%M:%S", &local);
    return out;
}

struct short_text text_real(double value)
{
    struct short_text out;
    size_t len = 0;
    for (int digits = 15; digits <= 17; digits++) {
        len = (size_t)snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        if (strtod(out.text, NULL) == value)
            break;
    }
    if (strspn(out.text, "-0123456789") == len)
        snprintf(out.text + len, sizeof out.text - len, ".0");
    return out;
}

bool text_parse_integer(const char *text, int64_t *out)
{
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (errno || *end || !isdigit((unsigned char)text[*text == '-']))
        return false;
    *out = value;
    return true;
}

void text_put_function(struct buf *out, const char *name, const char *wraps)
{
    buf_puts(out, name ? name : "an unnamed function");
    if (wraps)
        buf_printf(out, " around %s", wraps);
}

bool text_parse_duration(const char *text, int64_t *out_us)
{
    return units_parse(units_of_time, text, US_PER_SECOND, out_us);
}

bool text_parse_size(const char *text, int64_t *out)
{
    return units_parse(units_of_size, text, 1, out);
}
