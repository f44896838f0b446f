/*
 * parts.h: stores a payload of more than RECORD_LARGE_BYTES as a list of blobs, each of which can
 * go ahead of the record in a transaction of its own. Writer thread only.
 */
#ifndef DAEMON_STORE_PARTS_H
#define DAEMON_STORE_PARTS_H

#include "daemon/store/blobs.h"

/* What is stored of one payload so far. Start from {0}. */
struct parts {
    size_t done_bytes;
    struct buf list;
};

/* Stores the next part, inside the caller's transaction. */
void parts_advance(struct parts *parts, struct blobs *blobs, struct span payload,
                   struct blob_use use);

/* Stores whatever is not stored. `*original_id` is 0 unless the payload needed repair. */
int64_t parts_finish(const struct parts *parts, struct blobs *blobs, struct span payload,
                     struct blob_use use, int64_t *original_id);

void parts_free(struct parts *parts);

#endif
