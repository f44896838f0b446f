/* replay.h: writes a change to a row as SQL, by which another connection makes the same change. */
#ifndef DAEMON_DERIVE_REPLAY_H
#define DAEMON_DERIVE_REPLAY_H

#include "common/buf.h"
#include "daemon/derive/job.h"
#include "daemon/derive/shapes.h"

/* From a preupdate hook. False if the new row is larger than JOB_ROW_BYTES. */
bool replay_write(struct buf *out, sqlite3 *handle, const struct shape *table, int operation);

/* What notes that the job is done, and its work. */
void replay_write_mark(struct buf *out, const struct job *job, int64_t work);

#endif
