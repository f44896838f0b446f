/* messages.h: reads a compiler's messages on their way to the user. Does no I/O. */
#ifndef CLIENT_NATIVE_MESSAGES_H
#define CLIENT_NATIVE_MESSAGES_H

#include "client/native/diagnostics.h"
#include "client/native/nvcc.h"
#include "client/native/time_report.h"

/* The rest of a longer line reaches the user, but is not read. */
#define MESSAGES_MAX_LINE_BYTES (64UL << 10)

/* Start from {0}, and set `diagnostics.sink` and `hide_report`. */
struct messages {
    struct diagnostics diagnostics;
    struct time_report report;
    struct nvcc_kernel kernel;
    bool hide_report; /* it was we who asked gcc for it */

    struct buf line;
    struct buf plain;
    bool line_overflowed;
    bool blank_held; /* gcc prints a blank line above its report */
};

/* Reads `bytes`, and appends to `shown` what the user is to see. */
void messages_feed(struct messages *messages, const char *bytes, size_t len, struct buf *shown);

/* Reads a last line that has no end, and appends whatever was held back. */
void messages_finish(struct messages *messages, struct buf *shown);

void messages_free(struct messages *messages);

#endif
