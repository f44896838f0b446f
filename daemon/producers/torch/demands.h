/*
 * demands.h: what a compile's guards demand of a call, in a form that the writer can compare.
 *
 * The extractor tells it as lines of fields between tabs: a source as PyTorch names it, an aspect,
 * and then, for each aspect:
 *   type     the class
 *   object   the id
 *   len      the length
 *   keys     the keys of a dictionary, between commas
 *   value    the value, and the cause of a recompile if it changes
 *   state    the same for a global setting, whose name is the source
 *   tensor   the class, dtype, device, requires_grad, sizes and strides. A dynamic one is None.
 * Two more aspects demand nothing, and tell what a dynamic size or number was in the compiled call:
 *   seen     the value
 *   same     another source that it equals
 */
#ifndef DAEMON_PRODUCERS_TORCH_DEMANDS_H
#define DAEMON_PRODUCERS_TORCH_DEMANDS_H

#include "common/buf.h"
#include "common/span.h"

#include <sqlite3.h>

enum {
    DEMAND_FIELDS = 6,
    DEMANDS_MOST = 50000
};

struct demand {
    const char *source;
    const char *aspect;
    const char *fields[DEMAND_FIELDS]; /* "" where the line has none */
};

/* In order of source and aspect. */
struct demands {
    struct buf text;
    struct demand *all;
    size_t count;
};

/* The SQL function pack_demands(lines), which sorts and compresses them. */
void demands_pack(sqlite3_context *context, int argc, sqlite3_value **argv);

/* Anything but that function's result gives no demands. */
struct demands demands_unpack(sqlite3_value *packed);
void demands_free(struct demands *demands);

/* With a NULL aspect, any demand on the source or on a part of it. NULL if there is none. */
const struct demand *demand_find(const struct demands *demands, const char *source,
                                 const char *aspect);

/* Whether `source` is `whole`, or an attribute or item of it. */
bool source_is_within(const char *source, const char *whole);

/* Where a dictionary's order matters, a value is dict.__getitem__(D, list(dict.keys(D))[N]). */
#define ORDERED_VALUE "dict.__getitem__("
#define ORDERED_KEY ", list(dict.keys("

/* Appends L['self']._modules['norm'] as self.norm, and kwargs['mask'] as mask. */
void source_put_as_written(struct buf *out, const char *source);

#endif
