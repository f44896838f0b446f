/*
 * lookout.c: a daemon whose files are gone can be reached by nobody, and stores where nobody will
 * read. It ends, so that the next command starts a sound one. Loop thread only.
 */
#include "daemon/lookout.h"

#include "daemon/base/memory.h"
#include "daemon/base/timer.h"

#include <sys/inotify.h>
#include <unistd.h>

/* inotify tells at once of all but a moved parent, and may be used up. */
enum {
    WATCHED_EVERY_SECONDS = 10,
    UNWATCHED_EVERY_SECONDS = 1
};

struct lookout {
    const struct place *place;
    struct event *stop;
    struct event *event;
    int fd;
};

static void on_change(evutil_socket_t fd, short what, void *context)
{
    struct lookout *lookout = context;
    char changes[4096];
    if ((what & EV_READ) && read(fd, changes, sizeof changes) < 0)
        return;
    const char *path = place_find_lost(lookout->place);
    if (!path)
        return;
    log_write(LOG_WARNING, "stopping, since this was removed, moved or replaced: %s", path);
    event_del(lookout->event);
    event_active(lookout->stop, EV_TIMEOUT, 1);
}

struct lookout *lookout_new(struct event_base *base, const struct place *place, struct event *stop)
{
    struct lookout *lookout = memory_require(malloc(sizeof *lookout));
    *lookout = (struct lookout){place, stop, .fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK)};
    bool watches =
        inotify_add_watch(lookout->fd, place->state, IN_DELETE | IN_MOVE | IN_MOVE_SELF) >= 0;
    short what = watches ? EV_READ | EV_PERSIST : EV_PERSIST;
    lookout->event =
        memory_require(event_new(base, watches ? lookout->fd : -1, what, on_change, lookout));
    timer_start(lookout->event,
                (watches ? WATCHED_EVERY_SECONDS : UNWATCHED_EVERY_SECONDS) * US_PER_SECOND);
    /* A start can take long. */
    on_change(-1, 0, lookout);
    return lookout;
}

void lookout_free(struct lookout *lookout)
{
    if (!lookout)
        return;
    event_free(lookout->event);
    if (lookout->fd >= 0)
        close(lookout->fd);
    free(lookout);
}
