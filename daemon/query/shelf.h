/* shelf.h: a worker's prepared statements. Most take longer to plan than to run. */
#ifndef DAEMON_QUERY_SHELF_H
#define DAEMON_QUERY_SHELF_H

#include <sqlite3.h>

/* A statement that was put back under that text, which is now the caller's, or NULL. */
sqlite3_stmt *shelf_take(const char *sql);

/* Takes `statement`, which may be NULL, and resets it. The longest unused makes room. */
void shelf_put(const char *sql, sqlite3_stmt *statement);

void shelf_clear(void);

#endif
