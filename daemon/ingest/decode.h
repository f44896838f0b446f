/* decode.h: judges what a frame holds and makes the record for it. Does no I/O. */
#ifndef DAEMON_INGEST_DECODE_H
#define DAEMON_INGEST_DECODE_H

#include "daemon/base/record.h"
#include "daemon/ingest/frame.h"

/*
 * For a record, a declared loss or a refusal. Content that cannot be repaired turns `frame` into
 * a refusal, and the result is then its reject. The caller sets the stream and seq.
 */
struct record *frame_decode(struct frame *frame, int64_t now_us);

/* A reject with the start of `excerpt`, which may be any bytes. */
struct record *reject_new(const char *reason, struct span excerpt, int64_t now_us);

struct record *loss_new(struct span reason, int64_t count, int64_t now_us);

#endif
