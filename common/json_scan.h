/*
 * json_scan.h: checks and repairs JSON in one pass, without building a tree.
 *
 * It accepts strict JSON and what Python's json module writes besides. Repaired text is strict,
 * and both jansson and SQLite read it whole. docs/reference/protocol.md lists the repairs.
 */
#ifndef COMMON_JSON_SCAN_H
#define COMMON_JSON_SCAN_H

#include "common/buf.h"
#include "common/span.h"

#include <stdbool.h>
#include <stdint.h>

/* Strings and arrays from this size are stored once, apart from the data that holds them. */
enum {
    JSON_LONG_VALUE_BYTES = 4096
};

struct json_range {
    uint32_t offset;
    uint32_t len;
};

struct json_scan {
    const char *start;
    const char *p; /* after a failure, the place of the fault */
    const char *end;
    const char *error;
    bool needs_repair;
    /* If set, json_scan_document() appends the repaired text. */
    struct buf *repaired;
    /* If set, it appends a struct json_range for each long value that no long array holds. */
    struct buf *long_values;
    const char *copied;
};

struct json_scan json_scan_of(struct span text);

/* Reads one value with nothing but white space around it. */
bool json_scan_document(struct json_scan *scan);

/*
 * Steps to the value of an object's next member. `key` is absent for the first, and then includes
 * its quotes. False once past the object, or with `error` set.
 */
bool json_scan_key(struct json_scan *scan, struct span *key);

/* The same for an array: steps to its next item. */
bool json_scan_item(struct json_scan *scan, bool is_first);

/* Passes the next value, `depth` containers down. `needs_repair` then speaks of it alone. */
bool json_scan_value(struct json_scan *scan, int depth, struct span *value);

/* Whether there was no fault, and only white space is left. */
bool json_scan_finish(struct json_scan *scan);

/* Appends the repaired form of `text`. False if it is not JSON. */
bool json_repair(struct buf *out, struct span text);

/* Appends the bytes that a scanned string stands for, lone surrogates and NULs included. */
void json_unescape(struct buf *out, struct span string);

/* Reads a scanned value that is a whole number within 64 bits. */
bool json_to_integer(struct span value, int64_t *out);

#endif
