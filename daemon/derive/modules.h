/* modules.h: the functions and virtual tables that only derive steps may call. */
#ifndef DAEMON_DERIVE_MODULES_H
#define DAEMON_DERIVE_MODULES_H

#include "daemon/store/db.h"

/* Adds them to a connection that derives. A failure is set on `db`. */
void modules_register(struct db *db);

#endif
