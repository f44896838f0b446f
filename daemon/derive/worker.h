/*
 * worker.h: the process that does a job which the writer must not wait for.
 *
 * It reads a struct worker_order from standard input, which is a socket, and answers there with
 * messages. Each is a byte of enum worker_message, its text, and a NUL.
 */
#ifndef DAEMON_DERIVE_WORKER_H
#define DAEMON_DERIVE_WORKER_H

#include "daemon/derive/job.h"

#include <limits.h>

#define DERIVE_WORKER_FLAG "--derive-worker"

struct worker_order {
    struct job job;
    int64_t work_limit;
    char database[PATH_MAX];
};

enum worker_message {
    WORKER_PIECE = 'P', /* SQL that makes the next of the job's changes */
    WORKER_DONE = 'D',
    WORKER_FAILED = 'F' /* the code, the script and the message, a line each */
};

/* Does not return. `files` holds the scripts, as for derive_new(). */
int derive_worker_main(const struct embedded_file *files);

#endif
