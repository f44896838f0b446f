/* linear.h: instr, replace and the trims, for functions.c. */
#ifndef DAEMON_BASE_FUNCTIONS_LINEAR_H
#define DAEMON_BASE_FUNCTIONS_LINEAR_H

#include <sqlite3.h>

/* Returns an SQLite result code. */
int linear_register(sqlite3 *db);

#endif
