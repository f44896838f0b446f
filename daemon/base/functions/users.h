/* users.h: is_users(), for functions.c. */
#ifndef DAEMON_BASE_FUNCTIONS_USERS_H
#define DAEMON_BASE_FUNCTIONS_USERS_H

#include <sqlite3.h>

/* Returns an SQLite result code. */
int users_register(sqlite3 *db);

#endif
