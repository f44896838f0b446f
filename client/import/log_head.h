/*
 * log_head.h: the prefix that PyTorch puts on a line of a trace or a text log.
 *
 *     V0116 10:00:00.123000 812 torch/_dynamo/utils.py:23] [0/1_1] [__graph_breaks] text
 *     [2024-01-16 10:00:00,123] [0/1] torch._dynamo.symbolic_convert.__graph_breaks: [DEBUG] text
 */
#ifndef CLIENT_IMPORT_LOG_HEAD_H
#define CLIENT_IMPORT_LOG_HEAD_H

#include "client/import/log_clock.h"
#include "common/cursor.h"

/* The cursors point into the line, and are empty for parts that it lacks. */
struct log_head {
    struct cursor whole; /* from the first byte of the prefix to the last */
    char level;
    struct log_stamp stamp;
    int64_t pid;    /* or 0 */
    int64_t thread; /* which stood in the pid's place until the middle of 2024 */
    struct cursor origin;
    struct cursor logger;
    struct cursor compile_id;
    int64_t attempt;
    struct cursor artifact;
    struct cursor message;
};

/* Whether `line` starts with such a prefix. */
bool log_head_parse(struct cursor line, struct log_head *head);

/* Whether it holds one anywhere, as after a progress bar or a launcher's prefix. */
bool log_head_find(struct cursor line, struct log_head *head);

/* Takes "2024-01-16T10:00:00.123" or "2024-01-16 10:00:00,123". */
bool log_head_take_date(struct cursor *cursor, struct log_stamp *stamp);

/* Whether the line is a record of TORCH_TRACE, which text that merely quotes JSON is not. */
bool log_head_is_trace(const struct log_head *head);

#endif
