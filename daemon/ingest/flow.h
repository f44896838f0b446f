/*
 * flow.h: the bounded queue to the writer, and whose turn it is to fill it. Loop thread only.
 * While the queue is full only quiet connections are read, and those who wait are served in order.
 */
#ifndef DAEMON_INGEST_FLOW_H
#define DAEMON_INGEST_FLOW_H

#include "daemon/base/config.h"
#include "daemon/base/record.h"

#include <sys/queue.h>

enum {
    FLOW_SCRATCH_BYTES = 256 << 10
};

/* One read's worth of work for a connection or a spool file. */
struct turn {
    TAILQ_ENTRY(turn) link;
    bool waiting;
    bool held; /* back, until retention has caught up with it */
    void (*run)(void *owner);
    void *owner;
};

struct flow {
    const struct config *config;
    struct record_list outbox; /* not yet handed to the writer */
    int64_t queued_bytes;      /* pushed and not yet back */
    int64_t large_bytes;       /* of those, in large records */
    TAILQ_HEAD(, turn) turns;
    size_t turn_count;
    bool turn_is_quiet;
    char *scratch; /* FLOW_SCRATCH_BYTES, for whoever has the turn */
    /* Call it at the end of each event's work, to pass on what that work produced. */
    void (*settle)(void *context);
    void *context;
};

void flow_open(struct flow *flow, const struct config *config, void (*settle)(void *),
               void *context);
void flow_close(struct flow *flow);

bool flow_has_room(const struct flow *flow);

/* A little more, which only quiet connections may fill. */
bool flow_has_spare_room(const struct flow *flow);

/* Takes `record`, even when the queue is full: the bound holds between turns. */
void flow_push(struct flow *flow, struct record *record);

/* Frees a record that came back from the writer. */
void flow_retire(struct flow *flow, struct record *record);

void flow_schedule(struct flow *flow, struct turn *turn);
void flow_cancel(struct flow *flow, struct turn *turn);

/* Gives each that waits now one turn, for as long as there is room. */
void flow_run(struct flow *flow);

#endif
