/*
 * roll.c: turns are taken in order, and a source's first brings its hello. So the roll takes a turn
 * of its own behind them, and then waits for the commit. Loop thread only.
 */
#include "daemon/ingest/roll.h"

#include "daemon/base/memory.h"

/* A command passes records that cannot be stored, so it is sent only now. */
static void roll_committed(struct record *barrier)
{
    struct record *command = record_new(RECORD_COMMAND, NULL, 0);
    command->message = memory_require(json_pack("{ss}", "command", UPKEEP_ROLL_CALLED));
    flow_push(barrier->owner, command);
}

static void roll_turn(void *owner)
{
    struct roll *roll = owner;
    roll->started = !spool_is_failing(roll->spool);
    if (!roll->started)
        return;
    struct record *barrier = record_new(RECORD_BARRIER, NULL, 0);
    barrier->done = roll_committed;
    barrier->owner = roll->spool->streams->flow;
    flow_push(barrier->owner, barrier);
}

void roll_start(struct roll *roll, struct spool *spool, struct listener *listener)
{
    if (roll->started || spool->incomplete || spool->unlisted)
        return;
    *roll = (struct roll){spool, {.run = roll_turn, .owner = roll}, true};
    listener_drain(listener);
    flow_schedule(spool->streams->flow, &roll->turn);
}
