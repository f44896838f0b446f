/*
 * apart.h: has a worker process do a job, and takes its changes over in small transactions.
 * Writer only. No call waits for more than a few milliseconds.
 */
#ifndef DAEMON_DERIVE_APART_H
#define DAEMON_DERIVE_APART_H

#include "daemon/derive/job.h"

struct apart;

enum apart_state {
    APART_RUNNING,
    APART_DONE,   /* all its pieces are stored */
    APART_FAILED, /* with the job's own failure */
    APART_DIED,
    APART_VOID /* through no fault of the job; there may be an error on the connection */
};

/* Returns NULL with an error on `db`. Nothing else may be derived until apart_free(). */
struct apart *apart_start(struct db *db, const struct job *job, int64_t work_limit);

/* Stores at most one piece. `failure` is filled in for APART_FAILED and APART_DIED. */
enum apart_state apart_poll(struct apart *apart, struct job_failure *failure);

/* Ends the worker, if it still runs. */
void apart_free(struct apart *apart);

/*
 * Applies the next stored piece, inside the caller's transaction. The last one marks the job as
 * done. Pieces of a job that did not finish are discarded instead.
 */
void apart_apply(struct db *db);

#endif
