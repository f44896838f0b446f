/* worker.h: the process that does a job of deriving which the writer must not wait for. */
#ifndef DAEMON_DERIVE_WORKER_H
#define DAEMON_DERIVE_WORKER_H

#include "common/embedded.h"

#define DERIVE_WORKER_FLAG "--derive-worker"

/* Returns the exit status. `files` holds the scripts, as for derive_new(). */
int derive_worker_main(const struct embedded_file *files);

#endif
