/* flow.c: the queue's bound and the order of turns. Loop thread only. */
#include "daemon/ingest/flow.h"

#include "daemon/base/memory.h"

void flow_open(struct flow *flow, const struct config *config, void (*settle)(void *),
               void *context)
{
    *flow = (struct flow){.config = config, .settle = settle, .context = context};
    flow->scratch = memory_require(malloc(FLOW_SCRATCH_BYTES));
    TAILQ_INIT(&flow->turns);
}

void flow_close(struct flow *flow)
{
    while (flow->outbox.head)
        record_free(record_list_pop(&flow->outbox));
    free(flow->scratch);
}

bool flow_has_room(const struct flow *flow)
{
    return flow->queued_bytes < flow->config->queue_bytes;
}

bool flow_has_spare_room(const struct flow *flow)
{
    return flow->queued_bytes - flow->large_bytes - flow->config->queue_bytes <
           flow->config->queue_bytes / 2;
}

void flow_push(struct flow *flow, struct record *record)
{
    flow->queued_bytes += (int64_t)record->cost;
    flow->large_bytes += record->cost > RECORD_LARGE_BYTES ? (int64_t)record->cost : 0;
    record_list_push(&flow->outbox, record);
}

void flow_retire(struct flow *flow, struct record *record)
{
    flow->queued_bytes -= (int64_t)record->cost;
    flow->large_bytes -= record->cost > RECORD_LARGE_BYTES ? (int64_t)record->cost : 0;
    record_free(record);
}

void flow_schedule(struct flow *flow, struct turn *turn)
{
    if (turn->waiting)
        return;
    turn->waiting = true;
    flow->turn_count++;
    TAILQ_INSERT_TAIL(&flow->turns, turn, link);
}

void flow_cancel(struct flow *flow, struct turn *turn)
{
    if (!turn->waiting)
        return;
    turn->waiting = false;
    flow->turn_count--;
    TAILQ_REMOVE(&flow->turns, turn, link);
}

void flow_run(struct flow *flow)
{
    for (size_t left = flow->turn_count; left && flow->turn_count && flow_has_room(flow); left--) {
        struct turn *turn = TAILQ_FIRST(&flow->turns);
        flow_cancel(flow, turn);
        turn->run(turn->owner);
    }
}
