/* json_scan.c: checks and repairs JSON in one pass. Any thread; does no I/O. */
#include "common/json_scan.h"

#include "common/json_plain.h"
#include "common/utf8.h"
#include "compilog_wire.h"

#include <math.h>
#include <stdlib.h>

static bool scan_value(struct json_scan *scan, int depth);

static bool scan_fail(struct json_scan *scan, const char *error)
{
    scan->error = scan->p == scan->end ? "it ends too early" : error;
    return false;
}

/* The next byte after any white space, or 0 at the end. */
static inline char scan_peek(struct json_scan *scan)
{
    for (; scan->p < scan->end; scan->p++) {
        char c = *scan->p;
        if (c > ' ' || (c != ' ' && c != '\n' && c != '\t' && c != '\r'))
            return c;
    }
    return 0;
}

/* Puts `with` in place of the next `len` bytes. */
static void scan_replace(struct json_scan *scan, size_t len, const char *with)
{
    scan->needs_repair = true;
    if (scan->repaired) {
        buf_append(scan->repaired, scan->copied, (size_t)(scan->p - scan->copied));
        buf_puts(scan->repaired, with);
        scan->copied = scan->p + len;
    }
    scan->p += len;
}

/* Turns the token from `start` to here into a string. */
static void scan_quote(struct json_scan *scan, const char *start)
{
    const char *end = scan->p;
    scan->p = start;
    scan_replace(scan, 0, "\"");
    scan->p = end;
    scan_replace(scan, 0, "\"");
}

/* The value of a \uXXXX escape at `p`, or -1. */
static int escape_unit(const char *p, const char *end)
{
    if (end - p < 6 || p[0] != '\\' || p[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < 6; i++) {
        int lower = p[i] | 0x20;
        if (p[i] >= '0' && p[i] <= '9')
            unit = unit * 16 + p[i] - '0';
        else if (lower >= 'a' && lower <= 'f')
            unit = unit * 16 + lower - 'a' + 10;
        else
            return -1;
    }
    return unit;
}

static bool is_surrogate_pair(int high, int low)
{
    return high >= 0xd800 && high < 0xdc00 && low >= 0xdc00 && low < 0xe000;
}

static char short_escape_value(char letter)
{
    static const char values[128] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                     ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    return (char)((unsigned char)letter < 128 ? values[(unsigned char)letter] : 0);
}

static bool scan_unit_escape(struct json_scan *scan)
{
    int unit = escape_unit(scan->p, scan->end);
    if (unit < 0)
        return scan_fail(scan, "a string has an unknown escape");
    if (is_surrogate_pair(unit, escape_unit(scan->p + 6, scan->end)))
        scan->p += 12;
    else if (unit == 0 || (unit >= 0xd800 && unit < 0xe000))
        scan_replace(scan, 6, "\\ufffd");
    else
        scan->p += 6;
    return true;
}

#ifdef __SSE2__
/* Generated code has an escape every few words. This passes \n, \" and \\ without a branch. */
static const char *skip_escapes(const char *p, const char *end)
{
    const uint64_t evens = UINT64_MAX / 3;
    for (; end - p >= 64; p += 64) {
        uint64_t slashes = 0, quotes = 0, letters = 0, unusual = 0;
#pragma GCC unroll 4
        for (int at = 0; at < 64; at += 16) {
            __m128i bytes = _mm_loadu_si128((const void *)(p + at));
            slashes |= (uint64_t)_mm_movemask_epi8(ARE(bytes, '\\')) << at;
            quotes |= (uint64_t)_mm_movemask_epi8(ARE(bytes, '"')) << at;
            letters |= (uint64_t)_mm_movemask_epi8(ARE(bytes, 'n')) << at;
            unusual |= (uint64_t)_mm_movemask_epi8(ARE_UNUSUAL(bytes)) << at;
        }
        /* In a run of backslashes every other one escapes. A carry clears the runs that it starts.
         */
        uint64_t even_runs = slashes & ~(slashes + (slashes & ~(slashes << 1) & evens));
        uint64_t escapes = (even_runs & evens) | (slashes & ~even_runs & ~evens);
        uint64_t stops =
            unusual | (quotes & ~(escapes << 1)) | (escapes & ~((slashes | quotes | letters) >> 1));
        if (stops)
            return p + __builtin_ctzll(stops);
    }
    return p;
}
#else
#define skip_escapes(p, end) (p)
#endif

static inline const char *skip_ordinary(const char *p, const char *end)
{
    for (;; p = skip_escapes(p + 2, end)) {
        p = json_skip_plain(p, end);
        if (end - p < 2 || *p != '\\' || !short_escape_value(p[1]))
            return p;
    }
}

static void scan_unusual_byte(struct json_scan *scan)
{
    static const char hex[] = "0123456789abcdef";
    unsigned char c = (unsigned char)*scan->p;
    size_t len = c >= 0x80 ? utf8_char_bytes(scan->p, (size_t)(scan->end - scan->p)) : 0;
    if (len)
        scan->p += len;
    else if (c == 0 || c >= 0x80)
        scan_replace(scan, 1, UTF8_REPLACEMENT);
    else
        scan_replace(scan, 1, (char[]){'\\', 'u', '0', '0', hex[c >> 4], hex[c & 15], 0});
}

static bool scan_string(struct json_scan *scan)
{
    scan->p++;
    for (;;) {
        scan->p = skip_ordinary(scan->p, scan->end);
        if (scan->p == scan->end)
            return scan_fail(scan, NULL);
        if (*scan->p == '"') {
            scan->p++;
            return true;
        }
        if (*scan->p != '\\')
            scan_unusual_byte(scan);
        else if (!scan_unit_escape(scan))
            return false;
    }
}

static bool scan_byte(struct json_scan *scan, char c)
{
    bool found = scan->p < scan->end && *scan->p == c;
    scan->p += found;
    return found;
}

static size_t scan_digits(struct json_scan *scan)
{
    const char *start = scan->p;
    const char *p = start;
    while (p < scan->end && *p >= '0' && *p <= '9')
        p++;
    scan->p = p;
    return (size_t)(p - start);
}

static bool scan_word(struct json_scan *scan, const char *word)
{
    size_t len = strlen(word);
    if ((size_t)(scan->end - scan->p) < len || memcmp(scan->p, word, len) != 0)
        return false;
    scan->p += len;
    return true;
}

static bool real_overflows(const char *start, const char *end)
{
    char *text = strndup(start, (size_t)(end - start));
    bool overflows = !text || isinf(strtod(text, NULL));
    free(text);
    return overflows;
}

static bool scan_number(struct json_scan *scan)
{
    const char *start = scan->p;
    scan_byte(scan, '-');
    size_t digits = scan_byte(scan, '0') ? 1 : scan_digits(scan);
    if (!digits) {
        if (!scan_word(scan, "Infinity") && !scan_word(scan, "NaN"))
            return scan_fail(scan, "a value was expected");
        scan_quote(scan, start);
        return true;
    }

    bool fraction = scan_byte(scan, '.');
    if (fraction && !scan_digits(scan))
        return scan_fail(scan, "a digit was expected");
    size_t exponent_digits = 0;
    if (scan_byte(scan, 'e') || scan_byte(scan, 'E')) {
        if (!scan_byte(scan, '+'))
            scan_byte(scan, '-');
        exponent_digits = scan_digits(scan);
        if (!exponent_digits)
            return scan_fail(scan, "a digit was expected");
    }

    int64_t integer;
    struct span text = {start, (size_t)(scan->p - start)};
    if (fraction || exponent_digits
            ? (exponent_digits > 2 || digits > 200) && real_overflows(start, scan->p)
            : digits > 18 && !json_to_integer(text, &integer))
        scan_quote(scan, start);
    return true;
}

static bool scan_key(struct json_scan *scan, struct span *key)
{
    if (scan_peek(scan) != '"')
        return scan_fail(scan, "a key in double quotes was expected");
    key->data = scan->p;
    if (!scan_string(scan))
        return false;
    key->len = (size_t)(scan->p - key->data);
    if (scan_peek(scan) != ':')
        return scan_fail(scan, "a colon was expected");
    scan->p++;
    return true;
}

/* The depth is bounded by COMPILOG_MAX_NESTING. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool scan_container(struct json_scan *scan, int depth, char close)
{
    if (depth >= COMPILOG_MAX_NESTING)
        return scan_fail(scan, "nesting exceeds the limit of 512");
    scan->p++;
    if (scan_peek(scan) != close) {
        do {
            struct span key;
            if ((close == '}' && !scan_key(scan, &key)) || !scan_value(scan, depth + 1))
                return false;
            scan_peek(scan);
        } while (scan_byte(scan, ','));
    }
    return scan_byte(scan, close) || scan_fail(scan, "a comma or a closing bracket was expected");
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool scan_value(struct json_scan *scan, int depth)
{
    char first = scan_peek(scan);
    if (first == '{')
        return scan_container(scan, depth, '}');
    if (first != '"' && first != '[') {
        if (first < 'a')
            return scan_number(scan);
        return scan_word(scan, "null") || scan_word(scan, "true") || scan_word(scan, "false") ||
               scan_fail(scan, "a value was expected");
    }

    const char *start = scan->p;
    size_t listed = scan->long_values ? scan->long_values->len : 0;
    if (!(first == '"' ? scan_string(scan) : scan_container(scan, depth, ']')))
        return false;
    if (scan->long_values && scan->p - start >= JSON_LONG_VALUE_BYTES) {
        struct json_range range = {(uint32_t)(start - scan->start), (uint32_t)(scan->p - start)};
        scan->long_values->len = listed;
        buf_append(scan->long_values, &range, sizeof range);
    }
    return true;
}

bool json_scan_finish(struct json_scan *scan)
{
    if (scan->error)
        return false;
    scan_peek(scan);
    return scan->p == scan->end || scan_fail(scan, "text follows the value");
}

struct json_scan json_scan_of(struct span text)
{
    return (struct json_scan){
        .start = text.data, .p = text.data, .end = text.data + text.len, .copied = text.data};
}

bool json_scan_document(struct json_scan *scan)
{
    if (!scan_value(scan, 0) || !json_scan_finish(scan))
        return false;
    if (scan->repaired)
        buf_append(scan->repaired, scan->copied, (size_t)(scan->end - scan->copied));
    return true;
}

static bool scan_separator(struct json_scan *scan, bool is_first, const char brackets[2])
{
    scan_peek(scan);
    if (is_first && !scan_byte(scan, brackets[0]))
        return scan_fail(scan, "an object was expected");
    scan_peek(scan);
    if (scan_byte(scan, brackets[1]))
        return false;
    return is_first || scan_byte(scan, ',') ||
           scan_fail(scan, "a comma or a closing bracket was expected");
}

bool json_scan_item(struct json_scan *scan, bool is_first)
{
    return scan_separator(scan, is_first, "[]");
}

bool json_scan_key(struct json_scan *scan, struct span *key)
{
    if (!scan_separator(scan, !key->data, "{}") || !scan_key(scan, key))
        return false;
    scan_peek(scan);
    return true;
}

bool json_scan_value(struct json_scan *scan, int depth, struct span *value)
{
    scan_peek(scan);
    scan->needs_repair = false;
    value->data = scan->p;
    if (!scan_value(scan, depth))
        return false;
    value->len = (size_t)(scan->p - value->data);
    return true;
}

bool json_repair(struct buf *out, struct span text)
{
    struct json_scan scan = json_scan_of(text);
    scan.repaired = out;
    return json_scan_document(&scan);
}

/* Takes whole blocks, up to the first \u. `out` has room for all. Returns how far it came. */
static const char *blocks_unescape(struct buf *out, const char *p, const char *end)
{
    char *to = out->data + out->len;
    for (bool goes_on = true; goes_on && end - p > 2 * JSON_BLOCK_BYTES;) {
        int copied = 0;
        int len = JSON_BLOCK_BYTES;
        for (uint64_t stops = json_block_stops(p); stops; stops &= stops - 1) {
            int at = __builtin_ctzll(stops);
            if (p[at] != '\\')
                continue;
            if (p[at + 1] == 'u') {
                len = at;
                goes_on = false;
                break;
            }
            memcpy(to, p + copied, JSON_BLOCK_BYTES);
            to += at - copied;
            *to++ = short_escape_value(p[at + 1]);
            copied = at + 2;
            stops &= ~(UINT64_C(2) << at);
        }
        len = len > copied ? len : copied;
        memcpy(to, p + copied, JSON_BLOCK_BYTES);
        to += len - copied;
        p += len;
    }
    out->len = (size_t)(to - out->data);
    return p;
}

void json_unescape(struct buf *out, struct span string)
{
    const char *p = string.data + 1;
    const char *end = string.data + string.len - 1;
    if (buf_reserve(out, string.len) < 0)
        return;
    for (const char *escape;
         p = blocks_unescape(out, p, end), (escape = memchr(p, '\\', (size_t)(end - p)));) {
        buf_append(out, p, (size_t)(escape - p));
        int unit = escape_unit(escape, end);
        p = escape + (unit < 0 ? 2 : 6);
        if (unit < 0) {
            buf_putc(out, short_escape_value(escape[1]));
            continue;
        }
        int low = escape_unit(p, end);
        if (is_surrogate_pair(unit, low)) {
            unit = 0x10000 + (unit - 0xd800) * 0x400 + (low - 0xdc00);
            p += 6;
        }
        utf8_encode(out, (unsigned)unit);
    }
    buf_append(out, p, (size_t)(end - p));
}

bool json_to_integer(struct span value, int64_t *out)
{
    bool negative = value.len && value.data[0] == '-';
    /* Counted downwards, since INT64_MIN has no positive twin. */
    int64_t sum = 0;
    for (size_t i = negative; i < value.len; i++) {
        int digit = value.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_sub_overflow(sum, digit, &sum))
            return false;
    }
    if (value.len == negative || (!negative && sum == INT64_MIN))
        return false;
    *out = negative ? sum : -sum;
    return true;
}
