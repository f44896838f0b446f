/* fields.h: the virtual table module json_fields, for derive scripts. See sql/README.md. */
#ifndef DAEMON_BASE_FUNCTIONS_FIELDS_H
#define DAEMON_BASE_FUNCTIONS_FIELDS_H

#include <sqlite3.h>

/* Returns an SQLite result code. */
int fields_register(sqlite3 *db);

#endif
