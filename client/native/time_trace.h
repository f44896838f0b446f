/* time_trace.h: reads the JSON that clang's -ftime-trace writes. Does no I/O. */
#ifndef CLIENT_NATIVE_TIME_TRACE_H
#define CLIENT_NATIVE_TIME_TRACE_H

#include "client/native/profile.h"

#include <stdbool.h>

/* Start from {0}. */
struct time_trace {
    struct profile profile;
    struct buf source;   /* the file compiled, if the trace names it */
    struct buf compiler; /* likewise */
    int64_t pid;
    bool foreign;              /* another tool's timeline, which may embed traces of clang's */
    int64_t start_us;          /* of the first span, from the profile's origin */
    int64_t duration_us;       /* from there to the end of the last */
    int64_t total_frontend_us; /* clang's own sums, which include the spans too short to list */
    int64_t total_backend_us;
    const char *fault; /* why it could not be read */
    size_t fault_offset;
};

/* Whether a file that starts with `head` is a clang time trace, whole or damaged. */
bool time_trace_detect(const char *head, size_t len);

/* Returns 0, or -EBADMSG with `fault` set. Free the trace either way. */
int time_trace_parse(const char *bytes, size_t len, struct time_trace *trace);

void time_trace_free(struct time_trace *trace);

#endif
