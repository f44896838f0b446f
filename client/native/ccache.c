/* ccache.c: a statistics log is "# FILE" and then one counter's name a line. ccache 4.4 added it.
 */
#include "client/native/ccache.h"

#include "client/native/files.h"
#include "common/str.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LOG_VARIABLE "CCACHE_STATSLOG"
enum {
    MAX_LOG_BYTES = 1 << 20
};

/* Counters that come with a result, and are not one. */
static const char *const side_counters[] = {"#",
                                            "local_storage_",
                                            "remote_storage_",
                                            "primary_storage_",
                                            "secondary_storage_",
                                            "cleanups_",
                                            "cache_size_",
                                            "direct_cache_miss",
                                            "preprocessed_cache_miss",
                                            "files_in_cache",
                                            NULL};

void ccache_watch(struct ccache *ccache)
{
    if (!file_in_memory(&ccache->log_path))
        return;
    const char *own = getenv(LOG_VARIABLE);
    buf_puts(&ccache->own_log_path, own ? own : "");
    setenv(LOG_VARIABLE, ccache->log_path.data, 1);
}

static bool is_side_counter(const char *name)
{
    for (size_t i = 0; side_counters[i]; i++)
        if (text_starts(name, side_counters[i]))
            return true;
    return !*name;
}

static const char *state_of(const char *counter)
{
    if (strstr(counter, "cache_hit"))
        return "hit";
    /* A failed compile was looked up, and not found, like any other miss. */
    static const char *const misses[] = {"cache_miss", "compile_failed", "recache", NULL};
    return text_in(counter, misses) ? "miss" : "bypass";
}

void ccache_parse(struct ccache *ccache, const char *log)
{
    while (*log) {
        char counter[sizeof ccache->reason] = {0};
        size_t len = strcspn(log, "\n");
        memcpy(counter, log, len < sizeof counter ? len : sizeof counter - 1);
        log += len + (log[len] == '\n');
        ccache->remote |= strcmp(counter, "remote_storage_hit") == 0 ||
                          strcmp(counter, "secondary_storage_hit") == 0;
        if (!ccache->state && !is_side_counter(counter)) {
            ccache->state = state_of(counter);
            memcpy(ccache->reason, counter, sizeof counter);
        }
    }
}

void ccache_collect(struct ccache *ccache)
{
    struct buf log = {0};
    if (ccache->log_path.len && file_read(ccache->log_path.data, MAX_LOG_BYTES, &log) == 0)
        ccache_parse(ccache, buf_text(&log));
    FILE *own = log.len && ccache->own_log_path.len ? fopen(ccache->own_log_path.data, "ae") : NULL;
    if (own) {
        (void)fwrite(log.data, 1, log.len, own);
        (void)fclose(own);
    }
    buf_free(&log);
}

void ccache_free(struct ccache *ccache)
{
    buf_free(&ccache->log_path);
    buf_free(&ccache->own_log_path);
}
