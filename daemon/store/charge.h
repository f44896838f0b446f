/* charge.h: what a row costs its run, so that the runs' charges add up to about the file. */
#ifndef DAEMON_STORE_CHARGE_H
#define DAEMON_STORE_CHARGE_H

#include <stdint.h>

enum {
    CHARGE_PAGE_BYTES = 4096,
    CHARGE_CELL_MOST_BYTES = 4061, /* by SQLite's file format; a longer row overflows */
    CHARGE_CELL_LEAST_BYTES = 489,
    CHARGE_EVENT_BYTES = 52,      /* an event's numbers and header, and its index entry */
    CHARGE_BLOB_BYTES = 24,       /* a blob's numbers and header */
    CHARGE_BLOB_INDEX_BYTES = 72, /* its hash, and a run's use of it, in their indexes */
};

/* A row's part of the pages that rows of its size would fill. One of 2.1 KB takes a whole page. */
static inline int64_t charge_row(int64_t bytes)
{
    int64_t cell = bytes;
    if (bytes > CHARGE_CELL_MOST_BYTES)
        cell = CHARGE_CELL_LEAST_BYTES + (bytes - CHARGE_CELL_LEAST_BYTES) % CHARGE_PAGE_BYTES;
    if (cell > CHARGE_CELL_MOST_BYTES)
        cell = CHARGE_CELL_LEAST_BYTES;
    int64_t pages = (bytes - cell + CHARGE_PAGE_BYTES - 1) / CHARGE_PAGE_BYTES;
    return pages * CHARGE_PAGE_BYTES + CHARGE_PAGE_BYTES / (CHARGE_CELL_MOST_BYTES / (cell | 1));
}

/* Given the bytes of the texts in its row. */
static inline int64_t charge_event(int64_t text_bytes)
{
    return charge_row(CHARGE_EVENT_BYTES + text_bytes);
}

static inline int64_t charge_blob(int64_t packed_bytes)
{
    return CHARGE_BLOB_INDEX_BYTES + charge_row(CHARGE_BLOB_BYTES + packed_bytes);
}

#endif
