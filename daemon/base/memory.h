/*
 * memory.h: what the daemon does when it cannot allocate.
 *
 * Clients' bytes are bounded before they are held, so a failure means that the machine is out
 * of memory. Exiting is then the safe answer: it is a crash like any other, which loses nothing
 * that was acked or spooled.
 */
#ifndef DAEMON_BASE_MEMORY_H
#define DAEMON_BASE_MEMORY_H

#include "common/buf.h"
#include "common/span.h"
#include "daemon/base/log.h"

#include <stdlib.h>

static inline void *memory_require(void *allocation)
{
    if (!allocation) {
        log_write(LOG_CRIT, "out of memory");
        _Exit(EXIT_FAILURE);
    }
    return allocation;
}

/* The contents of a buffer that must have been built whole. */
static inline struct span memory_span(struct buf *buf)
{
    buf_reserve(buf, 0);
    return (struct span){memory_require(buf->failed ? NULL : buf->data), buf->len};
}

#endif
