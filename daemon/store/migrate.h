/* migrate.h: opens the database for writing, and brings its schema up to this version. */
#ifndef DAEMON_STORE_MIGRATE_H
#define DAEMON_STORE_MIGRATE_H

#include "daemon/store/db.h"

/*
 * Opens or creates `path` and applies the migrations that it lacks, each in one transaction.
 * A damaged, foreign or newer file is left untouched, and `db->message` gives advice.
 */
bool migrate_open(struct db *db, const char *path);

/* Replaces the public views if one of them has changed. */
bool migrate_views(struct db *db);

/* A hash of the names and contents of the embedded files under `prefix`. */
int64_t migrate_hash(const struct embedded_file *files, const char *folder);

#endif
