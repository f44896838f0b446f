/*
 * profile.h: where one compile spent its time, and the records that say so.
 *
 * The spans are nested here and travel in small chunks, parents first, so that the collector
 * neither sorts them nor ever holds a whole trace.
 */
#ifndef CLIENT_NATIVE_PROFILE_H
#define CLIENT_NATIVE_PROFILE_H

#include "client/native/record.h"

#include <stddef.h>

/* sql/producers/native finds a parent's chunk by this number. */
#define PROFILE_CHUNK_SPANS 128
/* A longer name or detail is cut, and ends in " [cut]". It keeps a chunk within a record. */
#define PROFILE_MAX_TEXT_BYTES 6000

struct span_time {
    int64_t thread;
    int64_t start_us; /* from the profile's origin */
    int64_t duration_us;
};

struct span {
    struct span_time time;
    size_t name; /* offsets into the profile's strings, so they also give the order of adding */
    size_t detail;
};

/* Start from {0}. A failed allocation shows in what profile_send() returns. */
struct profile {
    struct buf spans; /* of struct span */
    struct buf strings;
    struct buf passes; /* totals with no place in time, as JSON: ["name",us],... */
    int64_t origin_us; /* UTC, or 0 if unknown */
    int64_t frontend_us;
    int64_t backend_us;
};

void profile_add(struct profile *profile, const char *name, const char *detail,
                 struct span_time time);

size_t profile_count(const struct profile *profile);
struct span *profile_span(const struct profile *profile, size_t index);
const char *profile_text(const struct profile *profile, size_t offset);

/* Sorts the spans by thread and time, with each before those that it holds. */
void profile_sort(struct profile *profile);

/* Sorts the spans, and sends a `profile` record and the `spans` records. Returns 0 or -errno. */
int profile_send(struct profile *profile, const struct record_sink *sink);

void profile_free(struct profile *profile);

#endif
