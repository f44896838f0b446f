/*
 * json_reader.h: walks JSON text in place, for the launcher, which has no jansson, and for traces
 * too large to hold as a tree. After a fault every call does nothing, so callers check once.
 */
#ifndef CLIENT_NATIVE_JSON_READER_H
#define CLIENT_NATIVE_JSON_READER_H

#include "common/buf.h"

#include <stdbool.h>

/* Start with `at` and `end` set, and the rest zero. */
struct json_reader {
    const char *at;
    const char *end;
    const char *fault; /* what was wrong at `at` */
    bool opened;       /* the last thing read was a bracket, so no comma is due */
};

/* The first byte of the next token, or NUL at the end and after a fault. */
char reader_peek(struct json_reader *reader);

/* Steps into the array or the object that `bracket` opens. */
void reader_enter(struct json_reader *reader, char bracket);

/* Steps to the next element's value. Returns false after the last. */
bool reader_next_element(struct json_reader *reader);
bool reader_next_member(struct json_reader *reader, struct buf *key);

/* Each reads one value. If that is of another type, `out` is left empty or 0, with false. */
bool reader_string(struct json_reader *reader, struct buf *out);
bool reader_number(struct json_reader *reader, double *out);

/* Passes over one value, checking no more than its strings and the count of its brackets. */
void reader_skip(struct json_reader *reader);

void reader_fail(struct json_reader *reader, const char *fault);

#endif
