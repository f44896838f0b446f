/* retain.h: removes runs and payloads, in steps small enough to fit between commits. Writer only.
 */
#ifndef DAEMON_STORE_RETAIN_H
#define DAEMON_STORE_RETAIN_H

#include "daemon/base/config.h"
#include "daemon/store/derive.h"

#include <jansson.h>

struct retain_request {
    struct retention_limits limits;
    int64_t run_id; /* if not 0, remove this run alone */
    bool dry_run;
    bool routine; /* the configured limits, which also decide when a live run is full */
};

/*
 * Marks the runs that must go, which hides them at once. Returns a new array that describes
 * them, or NULL with `db->message` set.
 */
json_t *retain_plan(struct db *db, const struct retain_request *request);

/* Deletes a little of what is marked, or shrinks the file a little. False when nothing is left. */
bool retain_step(struct db *db, struct derive *derive);

#endif
