/*
 * control.c: the first line of each connection to the query socket. Loop thread only.
 * The socket's mode admits readers; what changes the store needs the daemon's uid or root.
 */
#include "daemon/query/control.h"

#include "daemon/base/listener.h"
#include "daemon/base/memory.h"
#include "daemon/base/timer.h"

#include <errno.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    COMMAND_MAX_BYTES = 4096,
    PATIENCE_SECONDS = 10,
    CLIENTS_MOST = 128,
    SPARE_FDS = 8
};

struct client {
    LIST_ENTRY(client) link;
    struct control *control;
    int fd;
    uid_t uid;
    bool stays; /* open until the daemon is done */
    struct event *event;
    struct buf text; /* the command, then the reply */
};

struct control {
    struct control_setup setup;
    struct listener *listener;
    LIST_HEAD(, client) clients;
    size_t count;
    uint64_t visits;
};

static void client_free(struct client *client)
{
    LIST_REMOVE(client, link);
    client->control->count--;
    event_free(client->event);
    if (client->fd >= 0)
        close(client->fd);
    buf_free(&client->text);
    free(client);
}

static void client_await(struct client *client, short what, event_callback_fn callback)
{
    event_assign(client->event, client->control->setup.base, client->fd, what, callback, client);
    timer_start(client->event, PATIENCE_SECONDS * US_PER_SECOND);
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
    struct client *client = context;
    ssize_t sent = send(fd, client->text.data, client->text.len, MSG_NOSIGNAL);
    if (sent > 0)
        buf_consume(&client->text, (size_t)sent);
    if (client->text.len && what == EV_WRITE && (sent >= 0 || errno == EAGAIN))
        client_await(client, EV_WRITE, on_writable);
    else if (!client->stays)
        client_free(client);
}

/* Takes `reply`. The client may be gone afterwards. */
static void client_reply(struct client *client, json_t *reply)
{
    char *line = json_dumps(reply, JSON_COMPACT | JSON_REAL_PRECISION(12));
    buf_clear(&client->text);
    buf_printf(&client->text, "%s\n", line ? line : "{\"error\":\"the reply is not text\"}");
    memory_span(&client->text);
    free(line);
    json_decref(reply);
    on_writable(client->fd, EV_WRITE, client);
}

static void client_refuse(struct client *client, const char *reason)
{
    client_reply(client, json_pack("{ss}", "error", reason));
}

static void command_sql(struct client *client, json_t *request)
{
    (void)request;
    pool_serve(client->control->setup.pool, client->fd);
    client->fd = -1;
    client_free(client);
}

static void command_status(struct client *client, json_t *request)
{
    (void)request;
    const struct control_setup *setup = &client->control->setup;
    client_reply(client, setup->status(setup->context));
}

static void command_stop(struct client *client, json_t *request)
{
    (void)request;
    const struct control_setup *setup = &client->control->setup;
    client->stays = true;
    client_reply(client, json_pack("{sb si}", "stopping", true, "pid", (int)getpid()));
    setup->stop(setup->context);
}

static void command_done(struct record *command)
{
    client_reply(command->owner, json_incref(command->message));
}

static void command_for_writer(struct client *client, json_t *request)
{
    struct record *command = record_new(RECORD_COMMAND, NULL, 0);
    /* A copy, because the writer's thread will free it. */
    command->message = memory_require(json_deep_copy(request));
    command->done = command_done;
    command->owner = client;
    client->control->setup.submit(client->control->setup.context, command);
}

static const struct command {
    const char *name;
    bool privileged;
    void (*run)(struct client *client, json_t *request);
} commands[] = {
    {"sql", false, command_sql},
    {"status", false, command_status},
    {"stop", true, command_stop},
    {"prune", true, command_for_writer},
    {"pin", true, command_for_writer},
    {"rebuild", true, command_for_writer},
    {"forwarded", true, command_for_writer},
    {NULL, false, NULL},
};

static void command_run(struct client *client)
{
    json_t *request = json_loadb(buf_text(&client->text), client->text.len, 0, NULL);
    const char *name = json_string_value(json_object_get(request, "command"));
    const struct command *command = commands;
    while (name && command->name && strcmp(command->name, name) != 0)
        command++;

    if (!name)
        client_refuse(client, "the first line must name a command, as {\"command\":\"sql\"} does");
    else if (!command->name)
        client_refuse(client, "this collector has no such command");
    else if (command->privileged && client->uid != 0 && client->uid != geteuid())
        client_refuse(client,
                      "permission denied: only root and the collector's own user may do this");
    else
        command->run(client, request);
    json_decref(request);
}

/* Takes nothing past the first newline, since the rest is a worker's to read. */
static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct client *client = context;
    char peeked[COMMAND_MAX_BYTES];
    ssize_t got = what & EV_READ ? recv(fd, peeked, sizeof peeked, MSG_PEEK) : 0;
    const char *newline = got > 0 ? memchr(peeked, '\n', (size_t)got) : NULL;
    if (got > 0)
        got = recv(fd, peeked, newline ? (size_t)(newline - peeked) + 1 : (size_t)got, 0);
    if (got > 0)
        buf_append(&client->text, peeked, (size_t)got);

    if (client->text.len > COMMAND_MAX_BYTES)
        client_refuse(client, "the command exceeds the limit of 4096 bytes");
    else if (newline || (got == 0 && client->text.len))
        command_run(client);
    else if (got > 0 || (got < 0 && errno == EAGAIN))
        client_await(client, EV_READ, on_readable);
    else
        client_free(client);
}

static void on_accept(void *context, int fd, const struct ucred *peer)
{
    struct control *control = context;
    struct client *client = memory_require(malloc(sizeof *client));
    *client = (struct client){.control = control, .fd = fd, .uid = peer->uid};
    client->event = memory_require(event_new(control->setup.base, fd, 0, on_readable, client));
    LIST_INSERT_HEAD(&control->clients, client, link);
    control->visits++;
    if (++control->count > CLIENTS_MOST)
        client_refuse(client, "too many clients: the query socket's limit is 128 commands at once");
    else
        on_readable(fd, EV_READ, client);
}

struct control *control_new(const struct control_setup *setup)
{
    struct control *control = memory_require(calloc(1, sizeof *control));
    control->setup = *setup;
    control->listener = listener_new(setup->base, setup->listen_fd, SPARE_FDS, on_accept, control);
    return control;
}

void control_stop_accepting(struct control *control)
{
    listener_free(control->listener);
    control->listener = NULL;
}

uint64_t control_visits(const struct control *control)
{
    return control->visits;
}

bool control_is_idle(const struct control *control)
{
    return !control->count && !pool_count(control->setup.pool);
}

void control_free(struct control *control)
{
    if (!control)
        return;
    listener_free(control->listener);
    for (struct client *next, *client = LIST_FIRST(&control->clients); client; client = next) {
        next = LIST_NEXT(client, link);
        client_free(client);
    }
    free(control);
}
