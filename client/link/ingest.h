/*
 * ingest.h: one connection to the ingest socket, for a sender that may wait.
 *
 * Replies are read whenever a call waits, so neither side can block the other. Calls return 0 or
 * -errno, and -EPIPE when the collector has closed the connection.
 */
#ifndef CLIENT_LINK_INGEST_H
#define CLIENT_LINK_INGEST_H

#include "common/buf.h"

#include <stddef.h>
#include <stdint.h>

struct ingest;

/* `seq` and `frame` are 0 where the reply has none, as when the collector cannot store. */
typedef void ingest_refusal_fn(void *context, const char *reason, int64_t seq, int64_t frame);

int ingest_open(const char *socket_path, ingest_refusal_fn *refused, void *context,
                struct ingest **out);
void ingest_close(struct ingest *ingest);

int ingest_write(struct ingest *ingest, const void *bytes, size_t len);

/* Writes a hello line and waits for the last seq that the collector has of the stream. */
int ingest_hello(struct ingest *ingest, const char *line, int64_t *mark);

/* The highest ack read so far. */
int64_t ingest_acked(const struct ingest *ingest);

/* Waits until `seq` is on disk. The hello must have asked for acks. */
int ingest_wait_ack(struct ingest *ingest, int64_t seq);

/* Waits until everything is stored and derived. `refused` counts this connection's refusals. */
int ingest_sync(struct ingest *ingest, int64_t *refused);

/* Tells the collector that no more will be written. */
void ingest_end_input(struct ingest *ingest);

/* Ends the input, and reads replies until the collector closes the connection. */
int ingest_drain(struct ingest *ingest);

/* Appends `,"key":value`, unless the value is NULL or 0. */
void frame_put_text(struct buf *out, const char *key, const char *value);
void frame_put_integer(struct buf *out, const char *key, int64_t value);

#endif
