/*
 * sccache.h: learns whether a call hit. Its client is not told, so this reads the server's counters
 * before and after. Whatever else ran meanwhile, this call is among what they counted.
 */
#ifndef CLIENT_NATIVE_SCCACHE_H
#define CLIENT_NATIVE_SCCACHE_H

#include <stdbool.h>
#include <stdint.h>

struct sccache_counts {
    bool known;
    int64_t hits;
    int64_t misses;
    int64_t bypasses;
    int64_t others;
};

/* Runs `program`. With `cuda` it counts the parts that sccache splits an nvcc call into. */
struct sccache_counts sccache_ask(const char *program, bool cuda);

/* "hit", "miss" or "bypass" if all that was counted in between agrees, or else NULL. */
const char *sccache_state(struct sccache_counts before, struct sccache_counts after);

#endif
