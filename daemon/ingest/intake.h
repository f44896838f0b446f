/*
 * intake.h: a connection's unparsed bytes. Loop thread only.
 * Whole frames are parsed in a shared scratch buffer; only what is left over is kept.
 */
#ifndef DAEMON_INGEST_INTAKE_H
#define DAEMON_INGEST_INTAKE_H

#include "daemon/ingest/budget.h"
#include "daemon/ingest/spill.h"

struct intake {
    int fd;
    struct budget *budget;
    struct claim claim;
    struct spill spill; /* comes before `held` */
    struct buf held;
    size_t needed_bytes; /* of the unfinished frame, if known */
    bool is_whole;       /* `held` starts with a frame that had to wait, so nothing is read */
    bool at_end;
    bool failed; /* its frame could not be held in memory, or read back from the spill */
    uint64_t read_bytes;
};

/* False if it must wait for the budget, which then schedules its turn. */
bool intake_may_read(struct intake *intake);

/* Reads once. Returns the bytes to parse, which are absent if they cannot yet hold a frame. */
struct span intake_read(struct intake *intake);

/* Keeps what is left of `input` after `used` bytes. */
void intake_keep(struct intake *intake, struct span input, size_t used);

/* How many bytes the socket holds that could finish a frame. */
size_t intake_unread(const struct intake *intake);

/* Forgets all that it holds. */
void intake_drop(struct intake *intake);

#endif
