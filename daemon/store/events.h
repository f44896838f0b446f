/* events.h: inserts events, many rows a statement. Writer thread only. */
#ifndef DAEMON_STORE_EVENTS_H
#define DAEMON_STORE_EVENTS_H

#include "daemon/base/record.h"
#include "daemon/store/blobs.h"

struct events;

struct events *events_new(struct db *db, struct blobs *blobs);
void events_free(struct events *events);

/*
 * Adds `record` as event `id`, and charges its stream's tally for the bytes. The record is
 * borrowed until events_flush(), which must come before the commit or after a failure.
 */
void events_add(struct events *events, const struct record *record, int64_t id);
void events_flush(struct events *events);

#endif
