/* line_diff.h: compares two texts line by line. No I/O. */
#ifndef CLIENT_ANSWER_LINE_DIFF_H
#define CLIENT_ANSWER_LINE_DIFF_H

#include "common/buf.h"

#include <stddef.h>

/* Beyond this many lines added and removed, all that lies between the first and last is replaced.
 */
#define LINE_DIFF_MAX_EDITS 2000

/*
 * Appends the hunks of a unified diff, with `context` unchanged lines around each change. Appends
 * nothing if the texts have the same lines.
 */
void line_diff(struct buf *out, const char *old_text, const char *new_text, size_t context);

#endif
