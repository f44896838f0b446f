/* trace_file.h: knows where clang will write a compile's time trace, and whether it is new. */
#ifndef CLIENT_CC_TRACE_FILE_H
#define CLIENT_CC_TRACE_FILE_H

#include "client/native/invocation.h"
#include "client/native/time_trace.h"

#include <sys/stat.h>

#define TRACE_FILE_MAX_BYTES (1UL << 30)

/* Start from {0}. */
struct trace_file {
    struct buf path;
    bool existed;
    struct stat before;
    bool ours;          /* it was we who asked for it, so it is removed afterwards */
    struct buf scratch; /* a directory of ours that stands in for TMPDIR */
};

/* Before the compile: notes what is there already, if the command's own flags ask for a trace. */
void trace_file_expect(struct trace_file *file, const struct invocation *invocation);

/* The same, for a flag that we would add. Returns false where adding it could do harm. */
bool trace_file_request(struct trace_file *file, const struct invocation *invocation);

/*
 * After the compile, which began at `start_us`: reads the trace, and removes it if it is ours.
 * Returns 0, -ENOENT if this compile wrote none, or another -errno.
 */
int trace_file_collect(struct trace_file *file, int64_t start_us, struct time_trace *trace);

void trace_file_free(struct trace_file *file);

#endif
