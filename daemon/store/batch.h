/* batch.h: stores a list of records in one durable transaction. Writer thread only. */
#ifndef DAEMON_STORE_BATCH_H
#define DAEMON_STORE_BATCH_H

#include "daemon/store/derive.h"
#include "daemon/store/events.h"

struct batch_totals {
    int64_t events;
    int64_t rejects;
    int64_t losses;
    int64_t stored_bytes;
};

/*
 * Stores the records from `first` on, with their streams' marks, and adds to `totals`. On failure
 * nothing was stored, and after db_reset() the same list may be tried again.
 */
bool batch_store(struct db *db, struct events *events, struct derive *derive,
                 const struct record *first, struct batch_totals *totals);

#endif
