/* server.h: serves the page, and the data behind it, on a loopback port. */
#ifndef CLIENT_WEB_SERVER_H
#define CLIENT_WEB_SERVER_H

#include "client/link/collector.h"

#include <stdint.h>

struct web_server;

/* Listens on 127.0.0.1; a `port` of 0 takes a free one. Borrows `collector`. Gives 0 or -errno. */
int web_server_open(const struct collector *collector, uint16_t port, struct web_server **out);
void web_server_close(struct web_server *server);

uint16_t web_server_port(const struct web_server *server);

/* What every request for data must carry. */
const char *web_server_token(const struct web_server *server);

/* Stands in for the token where others can see it: this user may trade it for the token, once. */
const char *web_server_ticket(const struct web_server *server);

/* Serves until SIGINT, SIGTERM or SIGHUP. Returns 0 or -errno. */
int web_server_run(struct web_server *server);

#endif
