/* ahead.c: see ahead.h. */
#include "client/link/ahead.h"

#include "common/memory.h"

#include <stdlib.h>
#include <sys/socket.h>

/* A deadline that has passed, so that nothing here waits. */
#define AT_ONCE 0

struct ahead {
    struct ahead *next;
    struct channel channel;
    json_t *request;
};

void ahead_send(struct ahead **list, struct channel channel, json_t *request)
{
    /* Its answer, of two lines, shows that a worker has come. */
    static const char probe[] = "{\"sql\":\"SELECT 1 WHERE 0\"}\n";
    struct ahead *ahead = memory_zeroed(1, sizeof *ahead);
    *ahead = (struct ahead){*list, channel, request};
    *list = ahead;
    if (channel_write(&ahead->channel, probe, sizeof probe - 1, AT_ONCE) < 0 ||
        channel_send(&ahead->channel, request, AT_ONCE) < 0)
        channel_close(&ahead->channel);
    else
        shutdown(ahead->channel.fd, SHUT_WR); /* The worker is free once it has answered. */
}

static bool has_line_with(struct channel *channel, const char *key)
{
    json_t *line = NULL;
    bool has = channel_receive(channel, AT_ONCE, &line) == 0 && json_object_get(line, key);
    json_decref(line);
    return has;
}

static void drop_first(struct ahead **list)
{
    struct ahead *ahead = *list;
    *list = ahead->next;
    channel_close(&ahead->channel);
    json_decref(ahead->request);
    free(ahead);
}

bool ahead_take(struct ahead **list, const json_t *request, struct channel *out)
{
    while (*list && !json_equal((*list)->request, request))
        list = &(*list)->next;
    if (!*list)
        return false;
    struct channel *channel = &(*list)->channel;
    bool begun = has_line_with(channel, "columns") && has_line_with(channel, "done");
    if (begun) {
        *out = *channel;
        *channel = (struct channel){.fd = -1};
    }
    drop_first(list);
    return begun;
}

void ahead_drop_all(struct ahead **list)
{
    while (*list)
        drop_first(list);
}
