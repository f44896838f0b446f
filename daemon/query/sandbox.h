/* sandbox.h: a connection that can only read, with whole payloads. For query workers. */
#ifndef DAEMON_QUERY_SANDBOX_H
#define DAEMON_QUERY_SANDBOX_H

#include "daemon/query/words.h"
#include "daemon/store/blobs.h"

struct sandbox {
    struct db db;
    struct blobs *blobs;
    struct scope scope; /* of the current request */
    const char *denied; /* what the last refused statement tried */
};

/* On failure `db.message` says why. Needs sandbox_close() either way. */
bool sandbox_open(struct sandbox *sandbox, const char *path);
void sandbox_close(struct sandbox *sandbox);

/*
 * Prepares `sql`, which must be one read-only statement. The result is for shelf_put().
 * On failure returns NULL with `db.message` set, and `offset` at the fault or -1.
 */
sqlite3_stmt *sandbox_prepare(struct sandbox *sandbox, const char *sql, int *offset);

#endif
