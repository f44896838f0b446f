/* json_plain.h: the bytes that a JSON string holds as they are. Needs libc alone. */
#ifndef COMMON_JSON_PLAIN_H
#define COMMON_JSON_PLAIN_H

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#define ARE(bytes, c) _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c))
#define ARE_UNUSUAL(bytes) _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')) /* controls, and not ASCII */
#endif

/* Passes printable ASCII other than a quote or backslash, many bytes at a time. */
static inline const char *json_skip_plain(const char *p, const char *end)
{
#ifdef __SSE2__
    for (; end - p >= 16; p += 16) {
        __m128i bytes = _mm_loadu_si128((const void *)p);
        int stops = _mm_movemask_epi8(ARE_UNUSUAL(bytes) | ARE(bytes, '"') | ARE(bytes, '\\'));
        if (stops)
            return p + __builtin_ctz((unsigned)stops);
    }
#elif __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    const uint64_t ones = UINT64_MAX / 255;
    for (uint64_t word; end - p >= 8; p += 8) {
        memcpy(&word, p, sizeof word);
        uint64_t stops = (word | (word - ones * ' ') | ((word ^ ones * '"') - ones) |
                          ((word ^ ones * '\\') - ones)) &
                         ones * 0x80;
        if (stops)
            return p + __builtin_ctzll(stops) / 8;
    }
#endif
    while (p < end && (signed char)*p >= ' ' && *p != '"' && *p != '\\')
        p++;
    return p;
}

/* Copies what that passes, and moves both places on. `*to` has room for all up to `end`. */
static inline void json_copy_plain(char **to, const char **p, const char *end)
{
    for (size_t len = 16; len == 16; *to += len, *p += len) {
        /* A copy of a fixed size is one instruction. */
        if (end - *p >= 16) {
            len = (size_t)(json_skip_plain(*p, *p + 16) - *p);
            memcpy(*to, *p, 16);
        } else {
            len = (size_t)(json_skip_plain(*p, end) - *p);
            memcpy(*to, *p, len);
        }
    }
}

#endif
