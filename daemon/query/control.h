/* control.h: the query socket: reads each client's command and routes it. Loop thread only. */
#ifndef DAEMON_QUERY_CONTROL_H
#define DAEMON_QUERY_CONTROL_H

#include "daemon/base/record.h"
#include "daemon/query/pool.h"

struct control;

struct control_setup {
    struct event_base *base;
    struct pool *pool;
    int listen_fd; /* taken */
    void *context;
    json_t *(*status)(void *context);
    void (*submit)(void *context, struct record *command);
    void (*stop)(void *context);
};

struct control *control_new(const struct control_setup *setup);

/* Also closes the clients, which is how those that asked for a stop learn that it is done. */
void control_free(struct control *control);

void control_stop_accepting(struct control *control);

/* How many clients it has ever had, and whether any is connected or being answered. */
uint64_t control_visits(const struct control *control);
bool control_is_idle(const struct control *control);

#endif
