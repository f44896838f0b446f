/*
 * functions.h: SQL functions for the derive scripts and for queries. None knows a producer.
 * sql/README.md says where they may be used, and docs/views.md what each one gives.
 */
#ifndef DAEMON_BASE_FUNCTIONS_FUNCTIONS_H
#define DAEMON_BASE_FUNCTIONS_FUNCTIONS_H

#include "daemon/base/span.h"

#include <sqlite3.h>
#include <xxhash.h>

/* Adds every function to `db`, which then owns their state. Returns an SQLite result code. */
int functions_register(sqlite3 *db);

/* What the SQL function digest() gives. */
XXH128_canonical_t digest_of(struct span text);

#endif
