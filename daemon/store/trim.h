/* trim.h: makes a run smaller by its oldest rows, in steps that fit between commits. Writer only.
 */
#ifndef DAEMON_STORE_TRIM_H
#define DAEMON_STORE_TRIM_H

#include "daemon/store/derive.h"

enum trim_result {
    TRIM_DONE,  /* it is small enough, or has been pinned or removed */
    TRIM_MORE,  /* call again */
    TRIM_WAITS, /* its oldest records have yet to be derived */
    TRIM_SPENT, /* it is too large, and has nothing left that can go */
};

/* One step towards `kept_bytes`, in a transaction of its own. Adds to `records` those that went. */
enum trim_result trim_step(struct db *db, struct derive *derive, int64_t run_id, int64_t kept_bytes,
                           int64_t *records);

#endif
