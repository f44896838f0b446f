/* json_plain.h: the bytes that a JSON string holds as they are. Needs libc alone. */
#ifndef COMMON_JSON_PLAIN_H
#define COMMON_JSON_PLAIN_H

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#define ARE(bytes, c) _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c))
#define ARE_UNUSUAL(bytes) _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')) /* controls, and not ASCII */
#define STOPS_IN(bytes) _mm_movemask_epi8(ARE_UNUSUAL(bytes) | ARE(bytes, '"') | ARE(bytes, '\\'))
#endif

/* Passes printable ASCII other than a quote or backslash, many bytes at a time. */
static inline const char *json_skip_plain(const char *p, const char *end)
{
#ifdef __SSE2__
    for (; end - p >= 16; p += 16) {
        int stops = STOPS_IN(_mm_loadu_si128((const void *)p));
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

/* A copy of this fixed size is an instruction or two, so a block is copied whole and then cut. */
enum {
    JSON_BLOCK_BYTES = 32
};

/* A bit for each byte of a block at which that would stop. */
static inline uint64_t json_block_stops(const char *block)
{
    uint64_t stops = 0;
#ifdef __SSE2__
    for (int at = 0; at < JSON_BLOCK_BYTES; at += 16)
        stops |= (uint64_t)STOPS_IN(_mm_loadu_si128((const void *)(block + at))) << at;
#else
    const char *end = block + JSON_BLOCK_BYTES;
    for (const char *p = block; (p = json_skip_plain(p, end)) < end; p++)
        stops |= UINT64_C(1) << (p - block);
#endif
    return stops;
}

#endif
