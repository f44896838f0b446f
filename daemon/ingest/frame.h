/*
 * frame.h: splits a byte stream into frames. It knows nothing of sockets or files, so both use it.
 * Framing is strict; what a frame holds is judged later, in decode.h.
 */
#ifndef DAEMON_INGEST_FRAME_H
#define DAEMON_INGEST_FRAME_H

#include "common/buf.h"
#include "common/span.h"

#include <stdbool.h>
#include <stdint.h>

enum frame_type {
    FRAME_PARTIAL, /* more bytes are needed: `bytes` in all, or 0 if that is not yet known */
    FRAME_NOTHING, /* a blank line, or the rest of a refused frame */
    FRAME_RECORD,
    FRAME_HELLO,
    FRAME_BYE,
    FRAME_LOST,
    FRAME_SYNC,
    FRAME_REFUSED,
};

enum frame_field {
    FIELD_SEQ,
    FIELD_KIND,
    FIELD_SOURCE,
    FIELD_TIME_US,
    FIELD_DATA,
    FIELD_DATA_BYTES,
    FIELD_PAYLOAD,
    FIELD_PAYLOAD_BYTES,
    FIELD_THREAD,
    FIELD_ORIGIN,
    FIELD_FLAW,
    FIELD_HELLO,
    FIELD_BYE,
    FIELD_LAST_SEQ,
    FIELD_EXIT_CODE,
    FIELD_LOST,
    FIELD_REASON,
    FIELD_SYNC,
    FIELD_COUNT,
};

enum {
    FRAME_ERROR_BYTES = 160
};

/* Borrows from the parsed bytes. */
struct frame {
    enum frame_type type;
    size_t bytes;
    size_t line_bytes;               /* of a partial frame whose `bytes` are known */
    int64_t seq;                     /* 0 if absent or unreadable */
    struct span line;                /* absent while skipping */
    struct span fields[FIELD_COUNT]; /* JSON text; absent if null */
    bool data_needs_repair;          /* of FIELD_DATA */
    struct span counted_data;
    struct span counted_payload;
    struct buf *home; /* if set, a buffer that ends with this frame and that its record may take */
    uint64_t then_skip_bytes;
    bool then_skip_line;
    char error[FRAME_ERROR_BYTES];
};

/* Start from {0}. */
struct frame_parser {
    size_t searched;     /* leading bytes known to hold no newline */
    uint64_t skip_bytes; /* of a refused body */
    bool skip_line;
    int64_t lines;
};

/*
 * Reads the frame at the start of `input`, which is not empty. It gives the same answer until
 * frame_consume(). With `at_end`, no more input will come, and the answer is never partial.
 */
void frame_parse(struct frame_parser *parser, struct span input, bool at_end, struct frame *frame);

/* Moves the parser past `frame`. The caller drops `frame->bytes` bytes of its input. */
void frame_consume(struct frame_parser *parser, const struct frame *frame);

/* Turns `frame` into a refusal. The first reason stands. Returns false. */
bool frame_refuse(struct frame *frame, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Has a frame that was partial, and is now refused, end with its line. The rest is skipped. */
void frame_skip_bodies(struct frame *frame);

/* Reads an integer field, leaving `out` alone if it is absent. Refuses the frame otherwise. */
bool frame_integer(struct frame *frame, enum frame_field field, int64_t least, int64_t *out);

const char *frame_field_name(enum frame_field field);

#endif
