/* listener.h: accepts connections, and waits when descriptors run short. Loop thread only. */
#ifndef DAEMON_BASE_LISTENER_H
#define DAEMON_BASE_LISTENER_H

#include <event2/event.h>
#include <sys/socket.h>

/* Takes `fd`, which is non-blocking. `peer` comes from the kernel. */
typedef void listener_callback(void *context, int fd, const struct ucred *peer);

struct listener;

/* Takes the listening `fd`. It leaves `spare_fds` descriptors for other work. */
struct listener *listener_new(struct event_base *base, int fd, int spare_fds,
                              listener_callback *accepted, void *context);
void listener_free(struct listener *listener);

/* Accepts all that are waiting now. */
void listener_drain(struct listener *listener);

#endif
