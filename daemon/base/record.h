/*
 * record.h: what the loop hands to the writer, in order, and gets back once it is on disk.
 * The loop makes and frees records; in between only the writer touches them.
 */
#ifndef DAEMON_BASE_RECORD_H
#define DAEMON_BASE_RECORD_H

#include "common/buf.h"
#include "common/span.h"
#include "compilog_wire.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* What a batch adds to a stream and its run, written once at the batch's end. */
struct stream_tally {
    struct stream_row *next;
    bool listed;
    bool over_budget;
    int64_t mark;
    int64_t events;
    int64_t last_event_id;
    int64_t stored_bytes;
    int64_t earliest_us;
    int64_t latest_us;
    int64_t dropped;
    /* The stream's ids before the batch could change them, for a rollback. */
    int64_t first_id;
    int64_t first_run_id;
};

/* A stream as the store sees it. It outlives every record that points to it. */
struct stream_row {
    /* Fixed before the first record. */
    uid_t uid;
    char key[COMPILOG_STREAM_HEX + 1]; /* empty if the stream cannot resume */
    /* The writer's own. */
    int64_t submitted; /* bytes in its queue, under its lock */
    bool imported;
    int64_t id;
    int64_t run_id;
    struct stream_tally tally;
};

/* A longer payload is not repaired on the loop. The writer does that, and stores it, in parts. */
enum {
    RECORD_LARGE_BYTES = 4 << 20
};

enum record_type {
    RECORD_EVENT,
    RECORD_REJECT,
    RECORD_LOSS,
    RECORD_OPEN,
    RECORD_CLOSE,
    RECORD_BARRIER, /* comes back once all before it is committed */
    RECORD_SYNC,    /* comes back once all before it is derived too */
    RECORD_COMMAND,
};

enum record_text {
    TEXT_SOURCE,
    TEXT_KIND,
    TEXT_ORIGIN,
    TEXT_FLAW,
    TEXT_DATA,
    TEXT_PAYLOAD,
    TEXT_ORIGINAL_DATA,
    TEXT_ORIGINAL_PAYLOAD,
    TEXT_LONG_VALUES, /* struct json_range, unaligned */
    TEXT_COUNT,
    /* Other types use the first slots. */
    TEXT_REASON = 0,
    TEXT_EXCERPT = 1,
    TEXT_HELLO = 0,
    TEXT_STATE = 0,
    TEXT_FILE_NAME = 0,
    TEXT_SENDER = 1, /* of an open, or of a close that its sender may outlive */
};

struct record {
    struct record *next;
    struct stream_row *stream; /* NULL for a sync or a command */
    enum record_type type;
    bool has_number;
    bool has_reply; /* a command that has run */
    bool may_pass;  /* its stream is quiet, so it need not wait behind a flood */
    bool may_wait;  /* it is safe in the spool, and its sender waits for no ack */
    bool wants_ack;
    size_t cost; /* bytes of memory, for the queue's bound */
    int64_t seq; /* its place in the stream, or 0; of a sync, the last event that it waits for */
    int64_t time_us;
    int64_t number;  /* an event's thread, a loss's count, a close's exit code; else its owner's */
    json_t *message; /* owned: a command's request, then its reply */
    /* If set, the loop calls it when the record comes back. */
    void (*done)(struct record *record);
    void *owner;
    char *adopted; /* owned: the memory of a payload that was not copied */
    struct span text[TEXT_COUNT];
    char bytes[];
};

/* A first-in, first-out list. Start from {0}. */
struct record_list {
    struct record *head;
    struct record *tail;
};

/* Copies the first `count` spans of `text` into a new record. Each copy ends in a NUL. */
struct record *record_new(enum record_type type, const struct span *text, size_t count);
/* Takes over `home`, in which `payload` lies, and leaves it empty. */
void record_adopt_payload(struct record *record, struct span payload, struct buf *home);
void record_free(struct record *record);

void record_list_push(struct record_list *list, struct record *record);
struct record *record_list_pop(struct record_list *list);
/* Moves all of `from` to the end of `list`. */
void record_list_take(struct record_list *list, struct record_list *from);

#endif
