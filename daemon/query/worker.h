/*
 * worker.h: a query worker, the process that answers one session at a time.
 *
 * SQLite cannot stop one long function call, and its memory limit is process-wide, so queries
 * run outside the daemon, where a deadline can simply end the process. A session cannot write, so
 * it leaves nothing behind but plans and cached pages, which make the next one quicker.
 */
#ifndef DAEMON_QUERY_WORKER_H
#define DAEMON_QUERY_WORKER_H

#include <signal.h>

/*
 * compilogd WORKER_FLAG DATABASE TIMEOUT_US MAX_TIMEOUT_US MEMORY_BYTES. Its stdin is a socket, on
 * which it gets each client as handover.h has it, and writes a byte when it is ready for another.
 */
#define WORKER_FLAG "--query-worker"
enum {
    WORKER_ARGUMENTS = 6
};

/* Ends the statement in progress, if there is one, because it holds the WAL. */
#define WORKER_CANCEL_SIGNAL SIGUSR1

int worker_main(char **argv);

#endif
