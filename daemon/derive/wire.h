/*
 * wire.h: what passes between the writer and the extractor, which are the same program.
 *
 * The writer sends orders, and gets frames. A frame holds records, each a head, its source and
 * then its facts. A fact is its signature, such as "d_marks(name line#)", and a value for each
 * name.
 */
#ifndef DAEMON_DERIVE_WIRE_H
#define DAEMON_DERIVE_WIRE_H

#include "common/buf.h"
#include "common/span.h"

#include <limits.h>
#include <sqlite3.h>
#include <stdint.h>

enum {
    WIRE_ORDERS_FD = 0,
    WIRE_FRAMES_FD = 1,
    WIRE_SHARED_FD = 3,
    WIRE_EXIT_TOO_SLOW = 3,
    WIRE_MOST_VALUES = 32 /* of a fact */
};

/* Memory that both map. */
struct wire_shared {
    _Atomic int64_t event_id; /* in the extractor's hands, or 0: whom to blame if it dies */
    int64_t skipped_id;       /* one that it must not read */
    char database[PATH_MAX];
    char fault[320]; /* why it gave up, if no record is to blame */
};

/* Asks for the events after one id and up to another. */
struct wire_order {
    int64_t after;
    int64_t upto;
};

struct wire_frame {
    size_t bytes; /* that follow */
    int64_t upto; /* the last event that it covers */
};

struct wire_record {
    size_t bytes; /* that follow */
    int64_t id;
    int64_t run_id;
    int64_t stream_id;
    int64_t time_us;
    int64_t thread; /* 0 if unknown */
    bool has_thread;
};

struct value {
    int type; /* SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT, SQLITE_BLOB, or 0 for NULL */
    union {
        int64_t integer;
        double real;
        size_t len;
    };
    const char *text; /* ends in a NUL */
};

static inline struct value value_of_integer(int64_t integer)
{
    return (struct value){SQLITE_INTEGER, .integer = integer};
}

/* For the id of a row that may be absent: 0 is NULL. */
static inline struct value value_of_id(int64_t id)
{
    return id ? value_of_integer(id) : (struct value){0};
}

static inline struct value value_of_text(const char *text)
{
    return text ? (struct value){SQLITE_TEXT, .len = strlen(text), .text = text}
                : (struct value){0};
}

static inline void wire_put(struct buf *out, struct value value)
{
    char head[1 + sizeof value.integer] = {(char)value.type};
    memcpy(head + 1, &value.integer, sizeof value.integer);
    buf_append(out, head, value.type ? sizeof head : 1);
    if (value.text)
        buf_append(out, value.text, value.len + 1);
}

/* Moves `at` past the value, whose text stays where it is. */
static inline struct value wire_take(const char **at)
{
    struct value value = {.type = *(*at)++};
    if (!value.type)
        return value;
    memcpy(&value.integer, *at, sizeof value.integer);
    *at += sizeof value.integer;
    if (value.type >= SQLITE_TEXT) {
        value.text = *at;
        *at += value.len + 1;
    }
    return value;
}

#endif
