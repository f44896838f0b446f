/*
 * functions.h: SQL functions for the derive scripts and for queries. None knows a producer.
 * sql/README.md says where they may be used, and docs/views.md what each one gives.
 */
#ifndef DAEMON_BASE_FUNCTIONS_FUNCTIONS_H
#define DAEMON_BASE_FUNCTIONS_FUNCTIONS_H

#include <sqlite3.h>

/* Adds every function to `db`, which then owns their state. Returns an SQLite result code. */
int functions_register(sqlite3 *db);

#endif
