/*
 * round.h: reads everything that clients had sent or spooled at one moment. Loop thread only.
 *
 * A sync needs that, and so does the decision that a gap is a loss. A round takes sockets first,
 * since they are the normal path, then the spool. Each source owes only what it held at the
 * start, so a round ends however busy the clients are.
 */
#ifndef DAEMON_INGEST_ROUND_H
#define DAEMON_INGEST_ROUND_H

#include "daemon/base/listener.h"
#include "daemon/ingest/conn.h"
#include "daemon/ingest/spool.h"

enum round_phase {
    ROUND_NONE,
    ROUND_SOCKETS,
    ROUND_SPOOL,
    ROUND_STUCK
};

struct round {
    struct conns *conns;
    struct spool *spool;
    struct listener *listener; /* NULL once the daemon stops accepting */
    enum round_phase phase;
    enum debt debt; /* of the current pass */
    int64_t number;
    int backlog_passes;
    int gap_passes;
};

/* Starts a round if one is wanted, and takes it one phase on. Returns whether it moved. */
bool round_advance(struct round *round);

/* Tries again after the spool could not be read. */
void round_retry(struct round *round);

#endif
