/*
 * work.h: counts the work that a thread does for SQL, in units of about a nanosecond.
 * The count depends on the input alone, so a limit on it gives the same result on any machine.
 */
#ifndef DAEMON_BASE_FUNCTIONS_WORK_H
#define DAEMON_BASE_FUNCTIONS_WORK_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    WORK_PER_WRITTEN_BYTE = 4 /* of a derived row */
};

/* Starts this thread's count anew. With a `limit` of 0 there is none. */
void work_start(int64_t limit);
int64_t work_done(void);

/* Counts `units`. False once the limit is passed: the caller then fails with SQLITE_INTERRUPT. */
bool work_charge(int64_t units);

/* The same for an SQL function, whose error it sets. */
bool work_charge_call(sqlite3_context *context, int64_t units);

#endif
