/*
 * roll.h: tells retention, once after the start, that every stream with a spool file or a waiting
 * connection has been opened. Until then it cannot know which runs are live. Loop thread only.
 */
#ifndef DAEMON_INGEST_ROLL_H
#define DAEMON_INGEST_ROLL_H

#include "daemon/base/listener.h"
#include "daemon/ingest/spool.h"

/* Start from {0}. */
struct roll {
    struct spool *spool;
    struct turn turn;
    bool started;
};

/* Call it after each sweep of the spool. It waits for one that saw everything. */
void roll_start(struct roll *roll, struct spool *spool, struct listener *listener);

#endif
