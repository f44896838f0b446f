/* hazard.c: refuses frames that the daemon would not survive. Loop thread only. */
#include "daemon/ingest/hazard.h"

#include "daemon/base/log.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    PROBED_BYTES = 4 << 20,
    NOTED_BYTES = 16 << 20,
    SPARE_BYTES = 32 << 20, /* for everything else */
    STRIKES_MOST = 3
};

/* Not synced: it need only outlive the process. */
static void strikes_write(const struct hazard *hazard, struct strikes strikes)
{
    if (hazard->fd && pwrite(hazard->fd, &strikes, sizeof strikes, 0) < 0)
        log_write(LOG_DEBUG, "cannot note a large record in the lock file");
}

void hazard_open(struct hazard *hazard, int fd)
{
    *hazard = (struct hazard){.fd = fd};
    struct strikes strikes;
    if (pread(fd, &strikes, sizeof strikes, 0) != sizeof strikes || strikes.bytes < NOTED_BYTES)
        return;
    if (strikes.count < STRIKES_MOST) {
        hazard->earlier = strikes;
        return;
    }
    hazard->fatal_bytes = strikes.bytes;
    strikes_write(hazard, hazard->earlier);
    log_write(LOG_WARNING,
              "the collector died %d times in a row while it held a record of %zu bytes or more, "
              "and refuses such records until it is restarted. Give it more memory",
              STRIKES_MOST, hazard->fatal_bytes);
}

void hazard_close(struct hazard *hazard)
{
    if (hazard->armed_bytes || hazard->earlier.count)
        strikes_write(hazard, (struct strikes){0});
}

bool hazard_has_room(struct frame *frame, size_t bytes)
{
    if (bytes < PROBED_BYTES)
        return true;
    /* It counts against the limits, and takes no page. */
    bytes += SPARE_BYTES;
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room != MAP_FAILED)
        return munmap(room, bytes) == 0;
    return frame_refuse(frame, "a record of %zu bytes needs more memory than the collector can get",
                        frame->bytes);
}

void hazard_arm(struct hazard *hazard, size_t frame_bytes)
{
    if (frame_bytes < NOTED_BYTES || frame_bytes <= hazard->armed_bytes)
        return;
    hazard->armed_bytes = frame_bytes;
    struct strikes earlier = hazard->earlier;
    bool is_least = !earlier.count || frame_bytes < earlier.bytes;
    strikes_write(hazard,
                  (struct strikes){earlier.count + 1, is_least ? frame_bytes : earlier.bytes});
}

/* The record's copy, and for what is not stored in parts its compressed form and SQLite's row. */
static size_t storing_bytes(size_t frame_bytes)
{
    return frame_bytes +
           2 * (frame_bytes < COMPILOG_MAX_DATA_BYTES ? frame_bytes : COMPILOG_MAX_DATA_BYTES);
}

void hazard_judge(struct hazard *hazard, struct frame *frame)
{
    bool partial = frame->type == FRAME_PARTIAL;
    if (!partial && frame->type != FRAME_RECORD)
        return;
    if (hazard->fatal_bytes && frame->bytes >= hazard->fatal_bytes)
        frame_refuse(frame,
                     "a record of %zu bytes: the collector died %d times on one of its size, "
                     "perhaps for lack of memory",
                     frame->bytes, STRIKES_MOST);
    else if (hazard_has_room(frame, storing_bytes(frame->bytes) + (partial ? frame->bytes : 0)))
        hazard_arm(hazard, frame->bytes);
    if (partial && frame->type == FRAME_REFUSED)
        frame_skip_bodies(frame);
}

static void record_committed(struct record *record)
{
    struct hazard *hazard = record->owner;
    if (--hazard->in_flight)
        return;
    if (hazard->sent_bytes >= hazard->earlier.bytes)
        hazard->earlier = (struct strikes){0};
    hazard->sent_bytes = 0;
    /* Before the ack, after which no kill may count against the record. */
    hazard_review(hazard, 0);
}

void hazard_follow(struct hazard *hazard, struct record *record, size_t frame_bytes)
{
    if (frame_bytes < NOTED_BYTES || record->type != RECORD_EVENT)
        return;
    record->done = record_committed;
    record->owner = hazard;
    hazard->in_flight++;
    if (frame_bytes > hazard->sent_bytes)
        hazard->sent_bytes = frame_bytes;
}

void hazard_review(struct hazard *hazard, int64_t partial_bytes)
{
    if (!hazard->armed_bytes || hazard->in_flight || partial_bytes >= NOTED_BYTES)
        return;
    hazard->armed_bytes = 0;
    strikes_write(hazard, hazard->earlier);
}
