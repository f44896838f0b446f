/* slice.h: chooses the events to derive next. */
#ifndef DAEMON_DERIVE_SLICE_H
#define DAEMON_DERIVE_SLICE_H

#include "daemon/derive/scripts.h"

enum {
    SLICE_MAX_EVENTS = 2048
};

/* The slice after the watermark, with at most `max_events` that some step reads. It may have 0. */
struct job slice_choose(struct db *db, const struct scripts *scripts, int64_t max_events);

#endif
