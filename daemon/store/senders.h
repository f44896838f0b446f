/*
 * senders.h: the streams that were cut off from the collector, and whose senders may live on.
 * Writer only. Their rows say lost, but retention takes their runs for live ones.
 */
#ifndef DAEMON_STORE_SENDERS_H
#define DAEMON_STORE_SENDERS_H

#include "daemon/store/db.h"

/* Ends and awaits the streams that the last daemon left connected, in a transaction of its own. */
bool senders_orphan(struct db *db);

/*
 * Stops waiting for those whose process is gone, inside the caller's transaction. Only once the
 * spool has shown who else lives.
 */
void senders_review(struct db *db, int64_t now_us);

#endif
