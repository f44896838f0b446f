/* ccache.h: learns what ccache did with one call, from a statistics log of that call's own. */
#ifndef CLIENT_NATIVE_CCACHE_H
#define CLIENT_NATIVE_CCACHE_H

#include "common/buf.h"

#include <stdbool.h>

/* Start from {0}. */
struct ccache {
    const char *state; /* "hit", "miss" or "bypass"; NULL if ccache did not say */
    char reason[64];   /* ccache's name for the result, such as direct_cache_hit */
    bool remote;

    struct buf log_path;
    struct buf own_log_path; /* the user's */
};

/* Points CCACHE_STATSLOG at a file in memory, which nothing has to clean up. */
void ccache_watch(struct ccache *ccache);

/* Reads the result, and appends it to the log that the user had named. */
void ccache_collect(struct ccache *ccache);

/* Sets the result from the text of a log. Does no I/O. */
void ccache_parse(struct ccache *ccache, const char *log);

void ccache_free(struct ccache *ccache);

#endif
