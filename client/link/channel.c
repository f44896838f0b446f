/* channel.c: lines of JSON over a connected socket. */
#include "client/link/channel.h"

#include "client/link/line.h"
#include "common/clock.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 << 10
};

int descriptor_wait(int fd, short events, int64_t deadline_us)
{
    for (;;) {
        int64_t left_us = deadline_us - clock_steady_us();
        int64_t wait_ms = left_us > 0 ? left_us / US_PER_MS + 1 : 0;
        struct pollfd watch = {.fd = fd, .events = events};
        int ready = poll(&watch, 1, wait_ms < INT_MAX ? (int)wait_ms : INT_MAX);
        if (ready > 0)
            return 0;
        if (ready < 0 && errno != EINTR)
            return -errno;
        if (left_us <= 0)
            return -ETIMEDOUT;
    }
}

/* After a failed send or recv: 0 to try again. */
static int await_progress(const struct channel *channel, short events, int64_t deadline_us)
{
    if (errno == EAGAIN || errno == EINTR)
        return descriptor_wait(channel->fd, events, deadline_us);
    return errno == ECONNRESET ? -EPIPE : -errno;
}

ssize_t channel_offer(struct channel *channel, const void *bytes, size_t len, short events,
                      int64_t deadline_us)
{
    ssize_t sent = send(channel->fd, bytes, len, MSG_NOSIGNAL | MSG_DONTWAIT);
    return sent < 0 ? await_progress(channel, (short)(POLLOUT | events), deadline_us) : sent;
}

int channel_write(struct channel *channel, const void *bytes, size_t len, int64_t deadline_us)
{
    ssize_t sent = 0;
    for (size_t at = 0; at < len && sent >= 0; at += (size_t)sent)
        sent = channel_offer(channel, (const char *)bytes + at, len - at, 0, deadline_us);
    return sent < 0 ? (int)sent : 0;
}

int channel_send(struct channel *channel, json_t *message, int64_t deadline_us)
{
    struct buf line = {0};
    line_put(&line, message);
    buf_putc(&line, '\n');
    int err = line.failed ? -ENOMEM : channel_write(channel, line.data, line.len, deadline_us);
    buf_free(&line);
    return err;
}

static int fill(struct channel *channel, int64_t deadline_us)
{
    struct buf *input = &channel->input;
    buf_consume(input, channel->taken);
    channel->taken = 0;
    channel->scanned = input->len;
    if (buf_reserve(input, READ_BYTES) < 0)
        return -ENOMEM;

    ssize_t got = recv(channel->fd, input->data + input->len, READ_BYTES, MSG_DONTWAIT);
    if (got < 0)
        return await_progress(channel, POLLIN, deadline_us);
    input->len += (size_t)got;
    return got ? 0 : -EPIPE;
}

int channel_receive(struct channel *channel, int64_t deadline_us, json_t **out)
{
    const struct buf *input = &channel->input;
    const char *end;
    while (
        !(end = memchr(buf_text(input) + channel->scanned, '\n', input->len - channel->scanned))) {
        int err = fill(channel, deadline_us);
        if (err < 0)
            return err;
    }
    const char *line = input->data + channel->taken;
    channel->taken = channel->scanned = (size_t)(end + 1 - input->data);
    json_t *message = line_parse(line, (size_t)(end - line));
    if (!message)
        return -EPROTO;
    *out = message;
    return 0;
}

void channel_close(struct channel *channel)
{
    if (channel->fd >= 0)
        close(channel->fd);
    buf_free(&channel->input);
    *channel = (struct channel){.fd = -1};
}
