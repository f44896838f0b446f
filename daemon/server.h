/* server.h: the running daemon. */
#ifndef DAEMON_SERVER_H
#define DAEMON_SERVER_H

#include "daemon/base/config.h"
#include "daemon/place.h"

struct server_options {
    struct place_options place;
    struct config_origin config;
    int64_t idle_exit_us; /* 0 to run until told to stop */
};

/* Serves until it is stopped. Returns the exit status. */
int server_run(const struct server_options *options, const struct config *config);

#endif
