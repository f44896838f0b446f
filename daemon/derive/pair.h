/* pair.h: the SQL function pair_steps(). sql/model/derive/temp/pairing.sql gives its contract. */
#ifndef DAEMON_DERIVE_PAIR_H
#define DAEMON_DERIVE_PAIR_H

#include "daemon/store/db.h"

/* Returns an SQLite code. The function borrows `db` for as long as the connection lasts. */
int pair_register(struct db *db);

#endif
