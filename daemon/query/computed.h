/* computed.h: the tables that a worker computes for each run, as sql/README.md describes. */
#ifndef DAEMON_QUERY_COMPUTED_H
#define DAEMON_QUERY_COMPUTED_H

#include "daemon/store/db.h"

/* Adds each table and view of the folders named computed. A failure is left in `db`. */
void computed_register(struct db *db);

/* Call it before each statement, which may see another state of the store. */
void computed_forget(void);

#endif
