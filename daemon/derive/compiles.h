/* compiles.h: opens, closes and finds the rows of d_compiles. A failure is set on `db`. */
#ifndef DAEMON_DERIVE_COMPILES_H
#define DAEMON_DERIVE_COMPILES_H

#include "daemon/store/db.h"

#define COMPILE_STEP_COLUMNS                                                                       \
    "id, run_id, process_id, compile_id, phase, trust, time_us, source, name, file, line, step"

/* Whose compiles are meant. A compile id may be absent, and repeats within a process. */
struct compile_key {
    int64_t run_id;
    int64_t process_id;
    struct span compile_id;
};

/* Takes the current row of `step`, which has those columns. Returns the compile's id, or 0. */
int64_t compile_step(struct db *db, sqlite3_stmt *step);

/* The latest forward compile of the key, or its backward if that has begun and is wanted; or 0. */
int64_t compile_find(struct db *db, struct compile_key key, bool forward_only, int64_t least_trust);

#endif
