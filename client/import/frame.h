/* frame.h: writes the lines of the ingest protocol for an import. */
#ifndef CLIENT_IMPORT_FRAME_H
#define CLIENT_IMPORT_FRAME_H

#include "client/import/format.h"
#include "client/link/ingest.h"

/* Appends the hello's members that describe a process of the file `file_name`. */
void frame_put_process(struct buf *out, const struct import_process *process,
                       const char *file_name);

/* Appends the line that opens a counted frame. The data and the payload are the caller's to add. */
void frame_put_head(struct buf *out, const struct import_record *record, int64_t seq);

#endif
