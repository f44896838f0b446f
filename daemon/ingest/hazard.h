/*
 * hazard.h: keeps a large record from killing the daemon at every start. Loop thread only.
 *
 * A frame that an allocation of its size shows to be too large is refused unread. A control group
 * kills without refusing any allocation, so the daemon also notes in a file when it has a large
 * frame in hand. After three such deaths in a row, the next daemon refuses frames of that size.
 */
#ifndef DAEMON_INGEST_HAZARD_H
#define DAEMON_INGEST_HAZARD_H

#include "daemon/base/record.h"
#include "daemon/ingest/frame.h"

struct strikes {
    uint64_t count;
    uint64_t bytes; /* of the smallest frame among them */
};

/* {0} keeps no notes. */
struct hazard {
    int fd;
    struct strikes earlier;
    size_t fatal_bytes; /* frames of this size are refused, unless it is 0 */
    size_t armed_bytes; /* of the largest frame in hand */
    size_t sent_bytes;  /* of the largest that is with the writer */
    size_t in_flight;
};

/* Borrows `fd`, a file that only one daemon at a time uses. */
void hazard_open(struct hazard *hazard, int fd);

/* Notes that this daemon did not die. */
void hazard_close(struct hazard *hazard);

/* Call it for each parsed frame, whole or partial. It may turn the frame into a refusal. */
void hazard_judge(struct hazard *hazard, struct frame *frame);

/* Call it before reading more of a frame of that size. */
void hazard_arm(struct hazard *hazard, size_t frame_bytes);

/* Keeps the note until `record`, which was made of such a frame, is committed. */
void hazard_follow(struct hazard *hazard, struct record *record, size_t frame_bytes);

/* Takes the note back unless a large frame is in hand, as `partial_bytes` in memory may be. */
void hazard_review(struct hazard *hazard, int64_t partial_bytes);

/* Whether `bytes` more can be allocated. If not, it refuses the frame. */
bool hazard_has_room(struct frame *frame, size_t bytes);

#endif
