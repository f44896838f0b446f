/* sccache.c: see sccache.h. */
#include "client/native/sccache.h"

#include "client/native/files.h"
#include "common/str.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_STATS_BYTES = 1 << 20
};

static int64_t counter(const char *stats, const char *quoted_key)
{
    const char *found = strstr(stats, quoted_key);
    return found ? strtoll(found + strlen(quoted_key) + 1, NULL, 10) : 0;
}

/* Adds up {"counts":{"C/C++":2,"PTX":1}, over the languages of nvcc or else the others. */
static int64_t by_language(const char *stats, const char *quoted_key, bool cuda)
{
    const char *at = strstr(stats, quoted_key);
    at = at ? strstr(at, "\"counts\":{") : NULL;
    int64_t sum = 0;
    for (at = at ? at + strlen("\"counts\":{") : ""; *at == '"' && strstr(at, "\":");) {
        bool is_cudas = text_starts(at, "\"CU") || text_starts(at, "\"PTX");
        char *end;
        int64_t count = strtoll(strstr(at, "\":") + 2, &end, 10);
        sum += is_cudas == cuda ? count : 0;
        at = end + (*end == ',');
    }
    return sum;
}

static bool stats_read(const char *program, struct buf *stats)
{
    char *argv[] = {(char *)program, "--show-stats", "--stats-format", "json", NULL};
    struct buf path = {0};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    pid_t pid;
    bool ran =
        file_in_memory(&path) &&
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, path.data, O_WRONLY, 0) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
        posix_spawnp(&pid, program, &actions, NULL, argv, environ) == 0;
    if (ran)
        waitpid(pid, NULL, 0);
    ran = ran && file_read(path.data, MAX_STATS_BYTES, stats) == 0;
    posix_spawn_file_actions_destroy(&actions);
    buf_free(&path);
    return ran;
}

struct sccache_counts sccache_ask(const char *program, bool cuda)
{
    struct buf text = {0};
    const char *stats = stats_read(program, &text) ? buf_text(&text) : "";
    struct sccache_counts counts = {
        .known = strstr(stats, "\"cache_hits\"") != NULL,
        .hits = by_language(stats, "\"cache_hits\"", cuda),
        .misses = by_language(stats, "\"cache_misses\"", cuda),
        .bypasses = counter(stats, "\"requests_not_cacheable\"") +
                    counter(stats, "\"requests_unsupported_compiler\""),
        /* The whole of each nvcc call is counted as not cacheable. */
        .others = by_language(stats, "\"cache_errors\"", cuda) +
                  (cuda ? 0 : counter(stats, "\"non_cacheable_compilations\"")),
    };
    buf_free(&text);
    return counts;
}

const char *sccache_state(struct sccache_counts before, struct sccache_counts after)
{
    int64_t hits = after.hits - before.hits;
    int64_t misses = after.misses - before.misses;
    int64_t bypasses = after.bypasses - before.bypasses;
    if (!before.known || !after.known || after.others != before.others ||
        (hits != 0) + (misses != 0) + (bypasses != 0) != 1)
        return NULL;
    return hits > 0 ? "hit" : misses > 0 ? "miss" : bypasses > 0 ? "bypass" : NULL;
}
