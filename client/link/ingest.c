/* ingest.c: writes frames to the ingest socket and reads the replies. */
#include "client/link/ingest.h"

#include "client/link/channel.h"
#include "common/unix_socket.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

struct ingest {
    struct channel channel;
    ingest_refusal_fn *refused;
    void *context;
    bool greeted;
    bool synced;
    int64_t mark;
    int64_t acked;
    int64_t refusals;
};

int ingest_open(const char *socket_path, ingest_refusal_fn *refused, void *context,
                struct ingest **out)
{
    struct ingest *ingest = calloc(1, sizeof *ingest);
    if (!ingest)
        return -ENOMEM;
    int fd = unix_socket_connect(socket_path, 0);
    if (fd < 0) {
        free(ingest);
        return fd;
    }
    *ingest = (struct ingest){.channel.fd = fd, .refused = refused, .context = context};
    *out = ingest;
    return 0;
}

void ingest_close(struct ingest *ingest)
{
    if (!ingest)
        return;
    channel_close(&ingest->channel);
    free(ingest);
}

static int64_t integer_of(const json_t *reply, const char *key)
{
    return json_integer_value(json_object_get(reply, key));
}

/* A sync that is answered with an error gives -EIO. */
static int read_reply(struct ingest *ingest, int64_t deadline_us)
{
    json_t *reply = NULL;
    int err = channel_receive(&ingest->channel, deadline_us, &reply);
    const char *reason = json_string_value(json_object_get(reply, "error"));
    if (reason) {
        err = json_object_get(reply, "sync") ? -EIO : 0;
        ingest->refused(ingest->context, reason, integer_of(reply, "seq"),
                        integer_of(reply, "frame"));
    } else if (json_object_get(reply, "ack")) {
        ingest->acked = integer_of(reply, "ack");
    } else if (json_object_get(reply, "hello")) {
        ingest->greeted = true;
        ingest->mark = ingest->acked = integer_of(reply, "seq");
    } else if (json_object_get(reply, "synced")) {
        ingest->synced = true;
        ingest->refusals = integer_of(reply, "refused");
    }
    json_decref(reply);
    return err;
}

int ingest_write(struct ingest *ingest, const void *bytes, size_t len)
{
    for (size_t at = 0; at < len;) {
        /* Replies come first: one may say why the connection is about to close. */
        ssize_t done = read_reply(ingest, 0);
        if (done == -ETIMEDOUT)
            done = channel_offer(&ingest->channel, (const char *)bytes + at, len - at, POLLIN,
                                 NO_DEADLINE);
        if (done == -EPIPE)
            ingest_drain(ingest);
        if (done < 0)
            return (int)done;
        at += (size_t)done;
    }
    return 0;
}

static int ask(struct ingest *ingest, const char *line, bool *answered)
{
    *answered = false;
    int err = ingest_write(ingest, line, strlen(line));
    while (!err && !*answered)
        err = read_reply(ingest, NO_DEADLINE);
    return err;
}

int ingest_hello(struct ingest *ingest, const char *line, int64_t *mark)
{
    int err = ask(ingest, line, &ingest->greeted);
    if (!err)
        *mark = ingest->mark;
    return err;
}

int64_t ingest_acked(const struct ingest *ingest)
{
    return ingest->acked;
}

int ingest_wait_ack(struct ingest *ingest, int64_t seq)
{
    int err = 0;
    while (!err && ingest->acked < seq)
        err = read_reply(ingest, NO_DEADLINE);
    return err;
}

int ingest_sync(struct ingest *ingest, int64_t *refused)
{
    int err = ask(ingest, "{\"sync\":1}\n", &ingest->synced);
    if (!err)
        *refused = ingest->refusals;
    return err;
}

void ingest_end_input(struct ingest *ingest)
{
    shutdown(ingest->channel.fd, SHUT_WR);
}

int ingest_drain(struct ingest *ingest)
{
    int err = 0;
    ingest_end_input(ingest);
    while (!err)
        err = read_reply(ingest, NO_DEADLINE);
    return err == -EPIPE ? 0 : err;
}

void frame_put_text(struct buf *out, const char *key, const char *value)
{
    if (!value)
        return;
    buf_puts(out, ",\"");
    buf_puts(out, key);
    buf_puts(out, "\":");
    buf_put_json_string(out, value, strlen(value));
}

void frame_put_integer(struct buf *out, const char *key, int64_t value)
{
    if (value)
        buf_printf(out, ",\"%s\":%" PRId64, key, value);
}
