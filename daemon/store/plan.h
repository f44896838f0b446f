/* plan.h: decides which runs retention removes. It touches no database. */
#ifndef DAEMON_STORE_PLAN_H
#define DAEMON_STORE_PLAN_H

#include "daemon/base/config.h"

#include <stddef.h>

enum run_fate {
    FATE_KEEP,
    FATE_FULL, /* live, and its owner's live runs alone exceed the budget: it takes no more */
    FATE_AGE,
    FATE_SIZE,
    FATE_ASKED,
};

struct planned_run {
    int64_t id;
    int64_t uid;
    int64_t stored_bytes;
    int64_t touched_us;
    bool pinned;
    bool was_full;
    bool live;
    bool unforwarded;
    enum run_fate fate;
};

/* Sets each run's fate. `runs` is sorted by uid, then oldest first. `used_bytes` is the file's. */
void plan_make(struct planned_run *runs, size_t count, const struct retention_limits *limits,
               int64_t used_bytes, int64_t now_us);

#endif
