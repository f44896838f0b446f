/* scripts.h: the files in the derive/ folders of sql/, on one connection. */
#ifndef DAEMON_DERIVE_SCRIPTS_H
#define DAEMON_DERIVE_SCRIPTS_H

#include "daemon/derive/job.h"

#define SCRIPTS_FOLDER "/derive/"

struct scripts;

struct scripts *scripts_new(struct db *db, const struct embedded_file *files);
void scripts_free(struct scripts *scripts);

/* A bit for each folder whose steps read such records. */
uint64_t scripts_readers(const struct scripts *scripts, struct span source, struct span kind);

/* Makes the d_* tables, inside the caller's transaction. */
void scripts_create_tables(struct scripts *scripts);

/* Makes the temporary tables if they are absent. Outside any transaction, before a job. */
void scripts_wake(struct scripts *scripts);

/* Frees the prepared statements and the temporary tables. */
void scripts_rest(struct scripts *scripts);

/*
 * Runs the job inside the caller's transaction. If a script fails, the error stays on the
 * connection and `failure` describes it. Passing a limit is SQLITE_INTERRUPT or SQLITE_TOOBIG.
 */
void scripts_run(struct scripts *scripts, const struct job *job, struct job_limits limits,
                 struct job_failure *failure);

#endif
