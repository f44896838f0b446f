/* ahead.h: a statement that another worker runs while its session asks other things. */
#ifndef CLIENT_LINK_AHEAD_H
#define CLIENT_LINK_AHEAD_H

#include "client/link/channel.h"

struct ahead;

/* Sends `request` on a connection of its own, and adds it to `*list`. Takes both arguments. */
void ahead_send(struct ahead **list, struct channel channel, json_t *request);

/*
 * Removes an equal request from `*list`. Returns whether a worker has begun on it, and then sets
 * `*out` to the channel with its answer. One that still waits for a worker is given up, since it
 * may be waiting for the session's own.
 */
bool ahead_take(struct ahead **list, const json_t *request, struct channel *out);

void ahead_drop_all(struct ahead **list);

#endif
