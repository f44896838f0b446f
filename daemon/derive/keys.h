/* keys.h: the SQL function store_key(), which sql/README.md describes. */
#ifndef DAEMON_DERIVE_KEYS_H
#define DAEMON_DERIVE_KEYS_H

#include "daemon/store/db.h"

/* Returns an SQLite result code. */
int keys_register(struct db *db);

#endif
