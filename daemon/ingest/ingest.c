/* ingest.c: joins the ingest modules to the event loop, and owns their timers. Loop thread only. */
#include "daemon/ingest/ingest.h"

#include "daemon/base/heap.h"
#include "daemon/base/memory.h"
#include "daemon/base/timer.h"
#include "daemon/ingest/roll.h"
#include "daemon/ingest/round.h"

#include <sys/inotify.h>
#include <unistd.h>

enum {
    SPARE_FDS = 256, /* for the spool, the database and queries */
    TICK_MS = 500,
    IDLE_TICK_SECONDS = 30,
    /* Lets a new client's socket bring its first records, and lets many changes share a sweep. */
    SWEEP_DELAY_MS = 20,
    SWEEP_REST_FACTOR = 4,
    RECHECK_MS = 5,
    SYNC_PATIENCE_SECONDS = 5,
    STOP_PATIENCE_SECONDS = 20,
    STOP_SPOOL_SECONDS = 2,
};

struct ingest {
    struct ingest_setup setup;
    struct flow flow;
    struct streams streams;
    struct conns conns;
    struct spool spool;
    struct round round;
    struct roll roll;
    struct event *collect;
    struct event *recheck; /* while floods are held, since their release is no news to the writer */
    struct event *work;
    struct event *sweep;
    struct event *tick;
    struct event *watch; /* NULL without inotify */
    bool ticks_slowly;
    bool sweep_is_urgent;
    int64_t failing_since_us;
    int64_t stop_by_us;
    int64_t stop_spool_by_us;
    bool swept_last;
};

static void sweep_arrange(struct ingest *ingest)
{
    struct streams *streams = &ingest->streams;
    int64_t rest_us = SWEEP_REST_FACTOR * ingest->spool.took_us;
    if (streams->wants_sweep_now && !ingest->sweep_is_urgent) {
        timer_start(ingest->sweep, rest_us);
        ingest->sweep_is_urgent = true;
    } else if (streams->wants_sweep) {
        timer_ensure(ingest->sweep, rest_us + SWEEP_DELAY_MS * US_PER_MS);
    }
    streams->wants_sweep = streams->wants_sweep_now = false;
}

static void stop_check(struct ingest *ingest)
{
    /* What is still in the spool can wait for the next daemon; what is in a socket cannot. */
    if (!conns_are_read(&ingest->conns))
        return;
    bool finished =
        !ingest->flow.queued_bytes && !ingest->flow.turn_count && ingest->round.phase == ROUND_NONE;
    if (finished && !ingest->swept_last) {
        ingest->swept_last = true;
        spool_sweep(&ingest->spool, SWEEP_CHANGES);
        timer_ensure(ingest->work, 0);
    } else if (finished || clock_steady_us() > ingest->stop_spool_by_us) {
        event_base_loopbreak(ingest->setup.base);
    }
}

/* A bounded step: what is left waits for the next wake-up, behind the sockets' own events. */
static void ingest_settle(void *context)
{
    struct ingest *ingest = context;
    bool moved = round_advance(&ingest->round);
    if (ingest->stop_by_us)
        stop_check(ingest);
    writer_submit(ingest->setup.writer, &ingest->flow.outbox);
    if (moved || (ingest->flow.turn_count && flow_has_room(&ingest->flow)))
        timer_ensure(ingest->work, 0);
    sweep_arrange(ingest);
    hazard_review(&ingest->streams.hazard, ingest->conns.budget.memory_bytes);
    if (ingest->ticks_slowly && !ingest_is_idle(ingest)) {
        ingest->ticks_slowly = false;
        timer_start(ingest->tick, TICK_MS * US_PER_MS);
    }
}

static void on_work(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct ingest *ingest = context;
    flow_run(&ingest->flow);
    ingest_settle(ingest);
}

static void on_sweep(evutil_socket_t fd, short what, void *context)
{
    struct ingest *ingest = context;
    ingest->sweep_is_urgent = false;
    spool_sweep(&ingest->spool, SWEEP_CHANGES);
    on_work(fd, what, ingest);
}

static void on_collect(evutil_socket_t fd, short what, void *context)
{
    struct ingest *ingest = context;
    struct record_list stored = {0};
    writer_collect(ingest->setup.writer, &stored);
    for (struct record *record; (record = record_list_pop(&stored));) {
        if (record->stream)
            streams_note_stored(&ingest->streams, record);
        if (record->done)
            record->done(record);
        flow_retire(&ingest->flow, record);
    }
    streams_announce_stored(&ingest->streams);

    struct store_stats stats;
    writer_stats(ingest->setup.writer, &stats);
    ingest->setup.stored(ingest->setup.context, &stats);
    /* A stopping writer does no retention. */
    streams_hold(&ingest->streams,
                 ingest->stop_by_us ? &(struct held_users){0} : &stats.upkeep.held);
    if (ingest->streams.held.count)
        timer_ensure(ingest->recheck, RECHECK_MS * US_PER_MS);
    on_work(fd, what, ingest);
}

/* A short fault passes unnoticed by clients. A lasting one is told to those who wait on it. */
static void failure_report(struct ingest *ingest)
{
    struct store_stats stats;
    writer_stats(ingest->setup.writer, &stats);
    const char *problem = stats.problem;
    if (!*problem && ingest->round.phase == ROUND_STUCK)
        problem = ingest->spool.dir.problem;

    int64_t now_us = clock_steady_us();
    if (!*problem || !ingest->failing_since_us)
        ingest->failing_since_us = *problem ? now_us : 0;
    else if (now_us - ingest->failing_since_us > SYNC_PATIENCE_SECONDS * US_PER_SECOND)
        conns_answer_syncs(&ingest->conns, INT64_MAX, problem);
    if (ingest->stop_by_us && (now_us > ingest->stop_by_us || *stats.problem))
        event_base_loopbreak(ingest->setup.base);
}

/* A connection that the spool has not unblocked by now needs a round to judge its gap. */
static void gaps_notice(struct streams *streams)
{
    const struct stream *stream;
    const struct source *source;
    LIST_FOREACH (stream, &streams->all, link)
        LIST_FOREACH (source, &stream->sources, in_stream)
            streams->wants_round |= source->wanted_seq && !stream->socket_active;
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
    struct ingest *ingest = context;
    failure_report(ingest);
    conns_evict_stalled(&ingest->conns);
    gaps_notice(&ingest->streams);
    spool_sweep(&ingest->spool, SWEEP_IDLE);
    round_retry(&ingest->round);
    roll_start(&ingest->roll, &ingest->spool, ingest->round.listener);

    ingest->ticks_slowly = ingest->watch && ingest_is_idle(ingest) && !ingest->spool.unlisted;
    if (ingest->ticks_slowly)
        heap_gather();
    timer_start(ingest->tick, ingest->ticks_slowly ? IDLE_TICK_SECONDS * US_PER_SECOND
                                                   : TICK_MS * US_PER_MS + ingest->spool.took_us);
    on_work(fd, what, ingest);
}

static void on_watch(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct ingest *ingest = context;
    if (read(fd, ingest->flow.scratch, FLOW_SCRATCH_BYTES) > 0)
        ingest->streams.wants_sweep = true;
    ingest_settle(ingest);
}

static void on_accept(void *context, int fd, const struct ucred *peer)
{
    struct ingest *ingest = context;
    conns_accept(&ingest->conns, fd, peer);
    timer_ensure(ingest->work, 0);
}

static struct event *event_start(struct ingest *ingest, int fd, event_callback_fn callback)
{
    short what = fd < 0 ? 0 : EV_READ | EV_PERSIST;
    struct event *event = memory_require(event_new(ingest->setup.base, fd, what, callback, ingest));
    if (fd >= 0)
        event_add(event, NULL);
    return event;
}

/* Tells of clients that cannot reach the socket. Without it, the tick never slows down. */
static void watch_start(struct ingest *ingest)
{
    int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (fd >= 0 && inotify_add_watch(fd, ingest->setup.spool_path, IN_MOVED_TO) >= 0)
        ingest->watch = event_start(ingest, fd, on_watch);
    else if (fd >= 0)
        close(fd);
}

struct ingest *ingest_new(const struct ingest_setup *setup)
{
    struct ingest *ingest = memory_require(calloc(1, sizeof *ingest));
    int err = spool_open(&ingest->spool, setup->spool_path, &ingest->streams);
    if (err < 0) {
        log_write(LOG_ERR, "cannot open the spool %s: %s", setup->spool_path, strerror(-err));
        close(setup->listen_fd);
        free(ingest);
        return NULL;
    }
    ingest->setup = *setup;
    flow_open(&ingest->flow, setup->config, ingest_settle, ingest);
    ingest->streams = (struct streams){.flow = &ingest->flow, .marks = setup->marks};
    hazard_open(&ingest->streams.hazard, setup->lock_fd);
    conns_open(&ingest->conns, setup->base, &ingest->streams, setup->state_path);
    ingest->round = (struct round){
        .conns = &ingest->conns,
        .spool = &ingest->spool,
        .listener = listener_new(setup->base, setup->listen_fd, SPARE_FDS, on_accept, ingest),
    };
    ingest->collect = event_start(ingest, writer_fd(setup->writer), on_collect);
    ingest->recheck = event_start(ingest, -1, on_collect);
    ingest->work = event_start(ingest, -1, on_work);
    ingest->sweep = event_start(ingest, -1, on_sweep);
    ingest->tick = event_start(ingest, -1, on_tick);
    watch_start(ingest);
    timer_start(ingest->tick, 0);
    return ingest;
}

void ingest_free(struct ingest *ingest)
{
    if (!ingest)
        return;
    listener_free(ingest->round.listener);
    conns_close(&ingest->conns);
    spool_close(&ingest->spool);
    streams_close(&ingest->streams);
    hazard_close(&ingest->streams.hazard);
    flow_close(&ingest->flow);
    if (ingest->watch) {
        int fd = event_get_fd(ingest->watch);
        event_free(ingest->watch);
        close(fd);
    }
    event_free(ingest->collect);
    event_free(ingest->recheck);
    event_free(ingest->work);
    event_free(ingest->sweep);
    event_free(ingest->tick);
    free(ingest);
}

void ingest_submit(struct ingest *ingest, struct record *record)
{
    flow_push(&ingest->flow, record);
    ingest_settle(ingest);
}

struct ingest_stats ingest_stats(struct ingest *ingest)
{
    spool_sweep(&ingest->spool, SWEEP_CHANGES);
    ingest_settle(ingest);
    return (struct ingest_stats){
        .connections = ingest->conns.budget.connections,
        .by_socket = ingest->streams.by_socket,
        .by_spool = ingest->streams.by_spool,
        .queue_bytes = ingest->flow.queued_bytes,
        .spool_files = ingest->spool.files,
        .spool_file_bytes = ingest->spool.bytes,
        .problem = spool_problem(&ingest->spool),
    };
}

bool ingest_is_idle(const struct ingest *ingest)
{
    return LIST_EMPTY(&ingest->conns.all) && LIST_EMPTY(&ingest->streams.all) &&
           !ingest->flow.queued_bytes;
}

void ingest_stop(struct ingest *ingest, bool take_backlog)
{
    if (take_backlog)
        listener_drain(ingest->round.listener);
    listener_free(ingest->round.listener);
    ingest->round.listener = NULL;
    conns_shut(&ingest->conns);
    ingest->stop_by_us = clock_steady_us() + STOP_PATIENCE_SECONDS * US_PER_SECOND;
    ingest->stop_spool_by_us = clock_steady_us() + STOP_SPOOL_SECONDS * US_PER_SECOND;
    ingest_settle(ingest);
}
