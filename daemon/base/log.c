/* log.c: the daemon's log, on stderr, with priorities when that is the journal. */
#include "daemon/base/log.h"

#include "common/clock.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LOG_LINE_BYTES = 1024,
    LOG_BURST_LINES = 30,
    LOG_BURST_SECONDS = 60
};

struct burst {
    int64_t started_us;
    unsigned lines;
    unsigned long held;
};

static struct {
    pthread_mutex_t lock;
    int level;
    struct burst bursts[LOG_DEBUG + 1];
} logger = {.lock = PTHREAD_MUTEX_INITIALIZER, .level = LOG_INFO};

void log_set_level(int level)
{
    pthread_mutex_lock(&logger.lock);
    logger.level = level;
    pthread_mutex_unlock(&logger.lock);
}

/* Children inherit JOURNAL_STREAM, so it counts only if it still names stderr. */
static bool stderr_is_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat st;
    if (!stream || fstat(fileno(stderr), &st) < 0)
        return false;
    char own[48];
    snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)st.st_dev, (uintmax_t)st.st_ino);
    return strcmp(stream, own) == 0;
}

static void line_print(int level, const char *text)
{
    if (stderr_is_journal())
        fprintf(stderr, "<%d>%s\n", level, text);
    else
        fprintf(stderr, "compilogd: %s%s\n", level == LOG_WARNING ? "warning: " : "", text);
}

static bool burst_admit(struct burst *burst, int level)
{
    int64_t now_us = clock_steady_us();
    if (now_us - burst->started_us > LOG_BURST_SECONDS * US_PER_SECOND) {
        if (burst->held) {
            char text[64];
            snprintf(text, sizeof text, "%lu more lines were held back", burst->held);
            line_print(level, text);
        }
        *burst = (struct burst){.started_us = now_us};
    }
    if (burst->lines == LOG_BURST_LINES) {
        burst->held++;
        return false;
    }
    burst->lines++;
    return true;
}

void log_write(int level, const char *format, ...)
{
    pthread_mutex_lock(&logger.lock);
    if (level <= logger.level && burst_admit(&logger.bursts[level], level)) {
        char text[LOG_LINE_BYTES];
        va_list args;
        va_start(args, format);
        vsnprintf(text, sizeof text, format, args);
        va_end(args);
        for (char *p = text; *p; p++)
            if ((unsigned char)*p < 0x20 || *p == 0x7f)
                *p = ' ';
        line_print(level, text);
    }
    pthread_mutex_unlock(&logger.lock);
}
