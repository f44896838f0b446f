/* notify.c: the daemon's side of sd_notify(3). */
#include "daemon/notify.h"

#include "common/clock.h"
#include "daemon/base/memory.h"

#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <systemd/sd-daemon.h>

enum {
    STATUS_EVERY_SECONDS = 5,
    EXTEND_EVERY_SECONDS = 5,
    EXTEND_BY_SECONDS = 30
};

struct startup {
    pthread_t thread;
    sem_t over;
};

static void *startup_extend(void *context)
{
    struct startup *startup = context;
    struct timespec until;
    do {
        sd_notifyf(false, "EXTEND_TIMEOUT_USEC=%" PRId64 "\nSTATUS=Opening the database",
                   EXTEND_BY_SECONDS * US_PER_SECOND);
        until = (struct timespec){.tv_sec = time(NULL) + EXTEND_EVERY_SECONDS};
    } while (sem_timedwait(&startup->over, &until) < 0);
    return NULL;
}

struct startup *startup_begin(void)
{
    if (!getenv("NOTIFY_SOCKET"))
        return NULL;
    struct startup *startup = memory_require(malloc(sizeof *startup));
    sem_init(&startup->over, 0, 0);
    if (pthread_create(&startup->thread, NULL, startup_extend, startup) == 0)
        return startup;
    free(startup);
    return NULL;
}

void startup_end(struct startup *startup)
{
    if (!startup)
        return;
    sem_post(&startup->over);
    pthread_join(startup->thread, NULL);
    free(startup);
}

static int64_t watchdog_us(void)
{
    uint64_t us = 0;
    return sd_watchdog_enabled(false, &us) > 0 ? (int64_t)us : 0;
}

int64_t notify_interval_us(void)
{
    if (!getenv("NOTIFY_SOCKET"))
        return 0;
    int64_t third_us = watchdog_us() / 3;
    int64_t usual_us = STATUS_EVERY_SECONDS * US_PER_SECOND;
    return third_us && third_us < usual_us ? third_us : usual_us;
}

void notify_alive(const char *status, int64_t writer_busy_us)
{
    if (watchdog_us() && writer_busy_us > watchdog_us() / 2) {
        log_write(LOG_WARNING, "the writer has been stuck for %" PRId64 " s",
                  writer_busy_us / US_PER_SECOND);
        sd_notify(false, "STATUS=The writer is stuck");
        return;
    }
    sd_notifyf(false, "%sSTATUS=%s", watchdog_us() ? "WATCHDOG=1\n" : "", status);
}

void notify_ready(void)
{
    sd_notify(false, "READY=1");
}

void notify_reloading(void)
{
    sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRId64, clock_steady_us());
}

void notify_stopping(void)
{
    sd_notify(false, "STOPPING=1\nSTATUS=Committing what was sent");
}
