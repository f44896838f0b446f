/* channel.h: lines of JSON over a connected socket. Never raises SIGPIPE. */
#ifndef CLIENT_LINK_CHANNEL_H
#define CLIENT_LINK_CHANNEL_H

#include "common/buf.h"

#include <jansson.h>
#include <stdint.h>
#include <sys/types.h>

/* A deadline is a reading of clock_steady_us(), or this. */
#define NO_DEADLINE INT64_MAX

/* Start from {.fd = fd}, or -1 for none. The channel owns the descriptor. */
struct channel {
    int fd;
    struct buf input;
    size_t taken;   /* bytes of `input` that were handed out */
    size_t scanned; /* bytes of `input` that hold no further newline */
};

/* These return 0 or -errno: -ETIMEDOUT at the deadline, and -EPIPE once the peer has closed. */
int channel_write(struct channel *channel, const void *bytes, size_t len, int64_t deadline_us);
int channel_send(struct channel *channel, json_t *message, int64_t deadline_us);
/* The caller owns `*out`. A line that is not JSON gives -EPROTO. */
int channel_receive(struct channel *channel, int64_t deadline_us, json_t **out);

/* Returns how many bytes it wrote. If none fit, it waits for room or for the poll `events`. */
ssize_t channel_offer(struct channel *channel, const void *bytes, size_t len, short events,
                      int64_t deadline_us);

/* Leaves the channel with no descriptor, ready for another. */
void channel_close(struct channel *channel);

/* Waits for poll events on any descriptor. Returns 0 or -errno. */
int descriptor_wait(int fd, short events, int64_t deadline_us);

#endif
