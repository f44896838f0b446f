/* relay.h: brings the fleet up to date with one collector. Fails as server.h does. */
#ifndef CLIENT_FORWARD_RELAY_H
#define CLIENT_FORWARD_RELAY_H

#include "client/forward/fleet.h"
#include "client/link/query.h"

/* Where the store stands. */
struct relay_head {
    char store[64];
    int64_t generation;
    int64_t revision;
    int64_t last_event_id;
    int64_t derived_event_id;
    int64_t forwarded_event_id; /* as last told to the collector; -1 for never */
};

/* Start from the first three members. After a failure, start again. */
struct relay {
    struct query_session *session;
    struct fleet *fleet;
    const char *node;

    struct relay_head head;
    struct relay_head unsettled; /* an earlier head, not all of whose events were derived */
    struct fleet_cursor cursor;
    int64_t rows; /* sent so far */
};

/* Sends what has changed. Returns 0, or -EAGAIN while the collector rebuilds its tables. */
int relay_round(struct relay *relay, struct buf *why);

/* Tells the collector that nothing forwards from it any more. */
int relay_release(struct query_session *session, struct buf *why);

#endif
