/*
 * work.h: counts the work that a thread does for SQL, in units of about a nanosecond.
 * The count follows the input, not the clock, so a limit gives the same result on a busy machine.
 */
#ifndef DAEMON_BASE_FUNCTIONS_WORK_H
#define DAEMON_BASE_FUNCTIONS_WORK_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    WORK_PER_WRITTEN_BYTE = 4 /* of a derived row */
};

/* Makes SQLite's large allocations count. Call once, before any other use of SQLite. */
void work_count_allocations(void);

/*
 * Starts this thread's count anew, and interrupts the connection's statements once it passes
 * `limit`, or the thread has used `cpu_us`. Either may be 0, for no limit.
 */
void work_watch(sqlite3 *db, int64_t limit, int64_t cpu_us);

/* Lifts the limits. The count stays. */
void work_unwatch(sqlite3 *db);
int64_t work_done(void);

/* Counts `units`. False once the limit is passed: the caller then fails with SQLITE_INTERRUPT. */
bool work_charge(int64_t units);

/* The same for an SQL function, whose error it sets. */
bool work_charge_call(sqlite3_context *context, int64_t units);

#endif
