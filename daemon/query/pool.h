/* pool.h: gives each SQL session a worker, a bounded number at a time. Loop thread only. */
#ifndef DAEMON_QUERY_POOL_H
#define DAEMON_QUERY_POOL_H

#include "daemon/base/config.h"

#include <event2/event.h>

struct pool;

struct pool *pool_new(struct event_base *base, const struct config *config, const char *database);

/* Ends the workers. */
void pool_free(struct pool *pool);

/* Takes the client's `fd`. */
void pool_serve(struct pool *pool, int fd);

/* Ends the statements in progress, because they keep the WAL from being emptied. */
void pool_cancel_statements(struct pool *pool);

int64_t pool_count(const struct pool *pool);

#endif
