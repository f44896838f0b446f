/* listener.c: accepts connections. Those that must wait stay in the kernel's backlog, unharmed. */
#include "daemon/base/listener.h"

#include "daemon/base/memory.h"
#include "daemon/base/timer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    ACCEPTS_PER_WAKE = 64,
    BACKLOG_MOST = 65536,
    PAUSE_MS = 50
};

struct listener {
    int fd;
    int spare_fds;
    bool paused;
    struct event *readable;
    struct event *resume;
    listener_callback *accepted;
    void *context;
};

/* The kernel hands out the lowest free number, which therefore shows how many are in use. */
static bool descriptors_suffice(const struct listener *listener)
{
    struct rlimit limit;
    int lowest = fcntl(listener->fd, F_DUPFD_CLOEXEC, 0);
    if (lowest < 0)
        return false;
    close(lowest);
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return true;
    rlim_t spare = (rlim_t)listener->spare_fds;
    return (rlim_t)lowest <
           limit.rlim_cur - (spare < limit.rlim_cur / 4 ? spare : limit.rlim_cur / 4);
}

static void listener_pause(struct listener *listener, int cause)
{
    if (!listener->paused)
        log_write(LOG_WARNING, "new connections must wait: %s", strerror(cause));
    listener->paused = true;
    event_del(listener->readable);
    timer_start(listener->resume, PAUSE_MS * US_PER_MS);
}

static void accept_some(struct listener *listener, int most)
{
    for (int i = 0; i < most; i++) {
        if (!descriptors_suffice(listener)) {
            listener_pause(listener, EMFILE);
            return;
        }
        int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0 && (errno == EINTR || errno == ECONNABORTED))
            continue;
        if (fd < 0) {
            if (errno == EAGAIN)
                listener->paused = false;
            else
                listener_pause(listener, errno);
            return;
        }
        struct ucred peer;
        socklen_t len = sizeof peer;
        if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) == 0)
            listener->accepted(listener->context, fd, &peer);
        else
            close(fd);
    }
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    accept_some(context, ACCEPTS_PER_WAKE);
}

static void on_resume(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    event_add(((struct listener *)context)->readable, NULL);
}

struct listener *listener_new(struct event_base *base, int fd, int spare_fds,
                              listener_callback *accepted, void *context)
{
    struct listener *listener = memory_require(malloc(sizeof *listener));
    *listener = (struct listener){
        .fd = fd,
        .spare_fds = spare_fds,
        .readable =
            memory_require(event_new(base, fd, EV_READ | EV_PERSIST, on_readable, listener)),
        .resume = memory_require(evtimer_new(base, on_resume, listener)),
        .accepted = accepted,
        .context = context,
    };
    event_add(listener->readable, NULL);
    return listener;
}

void listener_drain(struct listener *listener)
{
    if (listener)
        accept_some(listener, BACKLOG_MOST);
}

void listener_free(struct listener *listener)
{
    if (!listener)
        return;
    event_free(listener->readable);
    event_free(listener->resume);
    close(listener->fd);
    free(listener);
}
