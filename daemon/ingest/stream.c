/*
 * stream.c: the order of a stream's records, and its life. Loop thread only.
 * A stream stays in memory while any record of it is with the writer, so its mark is always known.
 */
#include "daemon/ingest/stream.h"

#include "common/clock.h"
#include "common/json_scan.h"
#include "daemon/base/memory.h"
#include "daemon/ingest/decode.h"

#include <search.h>

/* Beyond this, a hello is stored at once and not held back for a first record. */
enum {
    HELD_HELLOS_MAX_BYTES = 4 << 20
};

/* A stream that brings less while retention is behind is no flood, whoever owns it. */
enum {
    FLOOD_LEAST_BYTES = 64 << 10
};

static int row_compare(const void *left, const void *right)
{
    const struct stream_row *a = left;
    const struct stream_row *b = right;
    return a->uid != b->uid ? (a->uid < b->uid ? -1 : 1) : strcmp(a->key, b->key);
}

static struct stream_row row_of(uid_t uid, const char *key)
{
    struct stream_row row = {.uid = uid};
    memcpy(row.key, key, strnlen(key, COMPILOG_STREAM_HEX));
    return row;
}

struct stream *stream_find(struct streams *streams, uid_t uid, const char *key)
{
    struct stream_row row = row_of(uid, key);
    struct stream **found = tfind(&row, &streams->by_key, row_compare);
    return found ? *found : NULL;
}

struct stream *stream_get(struct streams *streams, uid_t uid, const char *key, bool imported)
{
    struct stream *stream = *key ? stream_find(streams, uid, key) : NULL;
    if (stream)
        return stream;

    struct stream_row row = row_of(uid, key);
    struct mark mark = {0};
    if (*key && marks_read(streams->marks, &row, imported, &mark) < 0)
        return NULL;
    stream = memory_require(malloc(sizeof *stream));
    *stream = (struct stream){.row = row,
                              .streams = streams,
                              .accepted_seq = mark.seq,
                              .stored_seq = mark.seq,
                              .said_bye = mark.ended};
    if (*key)
        memory_require(tsearch(stream, &streams->by_key, row_compare));
    LIST_INSERT_HEAD(&streams->all, stream, link);
    return stream;
}

static void hello_drop(struct stream *stream)
{
    if (stream->hello)
        stream->streams->held_hello_bytes -= strlen(stream->hello);
    free(stream->hello);
    stream->hello = NULL;
}

static void stream_free(struct stream *stream)
{
    if (stream->row.key[0])
        tdelete(stream, &stream->streams->by_key, row_compare);
    LIST_REMOVE(stream, link);
    hello_drop(stream);
    free(stream);
}

static void record_queue(struct stream *stream, struct record *record)
{
    record->stream = &stream->row;
    record->may_pass = stream->streams->flow->turn_is_quiet && !stream->imported_state;
    record->may_wait = stream->spooled && !stream->wants_acks && record->type == RECORD_EVENT;
    record->wants_ack = stream->wants_acks;
    stream->in_flight++;
    if (stream->streams->held.count)
        stream->flood_bytes += record->cost;
    flow_push(stream->streams->flow, record);
}

static struct span sender_of(const struct stream *stream)
{
    return span_of(stream->sender.text[0] && !stream->imported_state ? stream->sender.text : NULL);
}

static void row_open(struct stream *stream, int64_t time_us)
{
    char *implied = stream->hello ? NULL : hello_implied(0).text;
    struct span text[] = {[TEXT_HELLO] = span_of(implied ? implied : stream->hello),
                          [TEXT_SENDER] = sender_of(stream)};
    struct record *open = record_new(RECORD_OPEN, text, 2);
    open->time_us = time_us;
    record_queue(stream, open);
    free(implied);
    hello_drop(stream);
    stream->open = true;
}

static struct record *row_close(struct stream *stream)
{
    struct span state = span_of(stream->imported_state ? stream->imported_state
                                : stream->said_bye     ? "exited"
                                                       : "lost");
    bool awaited = stream->may_live_on && !stream->said_bye;
    struct span text[] = {
        [TEXT_STATE] = state, [TEXT_SENDER] = awaited ? sender_of(stream) : span_of(NULL)};
    struct record *close = record_new(RECORD_CLOSE, text, 2);
    /* An imported process ended with its last record, not now. */
    close->time_us = stream->imported_state ? INT64_MIN : clock_wall_us();
    record_queue(stream, close);
    stream->open = false;
    return close;
}

void stream_greet(struct stream *stream, struct hello *hello)
{
    /* A copy has nothing to tell of a process that is connected here. */
    if (hello->imported && stream->open && !stream->imported_state) {
        free(hello->text);
        return;
    }
    stream->greeted = true;
    stream->spooled |= hello->spooled;
    stream->tallies = hello->tallies;
    stream->wants_acks = hello->acks;
    stream->may_live_on = hello->reconnects && !hello->spooled;
    stream->imported_state = hello->imported ? hello->imported_state : NULL;
    hello_drop(stream);
    if (stream->open && !hello->counts) {
        free(hello->text);
        return;
    }
    stream->hello = hello->text;
    stream->streams->held_hello_bytes += strlen(hello->text);
    bool waits = stream->said_bye || (hello->imported && !hello->supervisor);
    if (hello->counts || !waits || stream->streams->held_hello_bytes > HELD_HELLOS_MAX_BYTES)
        row_open(stream, clock_wall_us());
}

void stream_push(struct stream *stream, struct record *record)
{
    if (!stream->open && record->type != RECORD_BARRIER)
        row_open(stream, stream->imported_state ? record->time_us : clock_wall_us());
    record_queue(stream, record);
}

static void gap_skip(struct stream *stream, int64_t seq)
{
    int64_t missing = seq - 1 - stream->accepted_seq - stream->unnumbered;
    if (missing > 0) {
        struct record *loss = loss_new(span_of("neither the socket nor the spool brought them"),
                                       missing, clock_wall_us());
        loss->seq = seq - 1;
        stream_push(stream, loss);
    }
    stream->accepted_seq = seq - 1;
    stream->unnumbered = 0;
}

static bool source_is_alone(const struct source *source)
{
    const struct source *other;
    LIST_FOREACH (other, &source->stream->sources, in_stream)
        if (other != source && !other->ended)
            return false;
    return true;
}

/* Whether `source` may go on with `seq`. If not, it is blocked, and the gap is looked into. */
static bool seq_reach(struct source *source, int64_t seq)
{
    struct stream *stream = source->stream;
    if (seq <= stream->accepted_seq + 1 || stream->imported_state)
        return true;
    if (!source->is_spool && !stream->spooled && source_is_alone(source)) {
        gap_skip(stream, seq);
        return true;
    }
    source->wanted_seq = seq;
    if (source->is_spool || !stream->spooled)
        stream->streams->wants_round = true;
    else
        stream->wants_spool = stream->streams->wants_sweep_now = true;
    return false;
}

static enum offer bye_offer(struct source *source, struct frame *frame)
{
    struct stream *stream = source->stream;
    int64_t last_seq = -1;
    int64_t time_us = INT64_MIN;
    int64_t exit_code = INT64_MIN;
    /* A wrong detail is no reason to call the process lost. */
    struct frame probe = *frame;
    frame_integer(&probe, FIELD_TIME_US, INT64_MIN, &time_us);
    frame_integer(&probe, FIELD_EXIT_CODE, INT64_MIN, &exit_code);
    frame_integer(&probe, FIELD_LAST_SEQ, 0, &last_seq);
    if (stream->greeted && !seq_reach(source, last_seq + 1))
        return OFFER_BLOCKED;

    stream->said_bye = true;
    stream->complete = last_seq >= 0;
    if (stream->open) {
        struct record *close = row_close(stream);
        if (time_us != INT64_MIN)
            close->time_us = time_us;
        close->number = exit_code;
        close->has_number = exit_code != INT64_MIN;
    }
    return OFFER_TAKEN;
}

/* The place that a frame takes, or 0. A line too broken to show its seq takes no other's. */
static int64_t seq_of(struct source *source, struct frame *frame)
{
    struct stream *stream = source->stream;
    if (!frame->seq && source->is_spool)
        frame_refuse(frame, "a record in the spool needs a seq");
    if (frame->type != FRAME_REFUSED)
        stream->counts_lines = !frame->seq;
    if (frame->seq)
        return frame->seq;
    return stream->counts_lines || !stream->greeted ? stream->accepted_seq + 1 : 0;
}

enum offer stream_offer(struct source *source, struct frame *frame, int64_t now_us)
{
    struct stream *stream = source->stream;
    source->wanted_seq = 0;
    stream->socket_active |= !source->is_spool;
    if (frame->type == FRAME_BYE)
        return bye_offer(source, frame);
    if (frame->type == FRAME_HELLO)
        frame_refuse(frame, "a hello must be the first line");

    int64_t seq = seq_of(source, frame);
    if (seq && stream->greeted && seq <= stream->accepted_seq)
        return OFFER_RESEND;
    if (stream->greeted && !seq_reach(source, seq))
        return OFFER_BLOCKED;

    struct record *record = frame_decode(frame, now_us);
    hazard_follow(&stream->streams->hazard, record, frame->bytes);
    record->seq = frame->seq = seq;
    stream->unnumbered = seq ? 0 : stream->unnumbered + 1;
    if (seq)
        stream->accepted_seq = seq;
    if (stream->greeted && !source->is_spool)
        stream->said_bye = stream->complete = false;
    stream_push(stream, record);

    struct streams *streams = stream->streams;
    struct path_counts *path = source->is_spool ? &streams->by_spool : &streams->by_socket;
    path->records++;
    path->bytes += (int64_t)frame->bytes;
    return frame->type == FRAME_REFUSED ? OFFER_REFUSED : OFFER_TAKEN;
}

void stream_wake(struct stream *stream)
{
    struct source *source;
    LIST_FOREACH (source, &stream->sources, in_stream) {
        if (source->wanted_seq && source->wanted_seq <= stream->accepted_seq + 1) {
            source->wanted_seq = 0;
            flow_schedule(stream->streams->flow, &source->turn);
        }
    }
}

void stream_give_up_gap(struct stream *stream)
{
    int64_t nearest = INT64_MAX;
    const struct source *source;
    LIST_FOREACH (source, &stream->sources, in_stream)
        if (source->wanted_seq && source->wanted_seq < nearest)
            nearest = source->wanted_seq;
    if (nearest != INT64_MAX && nearest > stream->accepted_seq)
        gap_skip(stream, nearest);
    stream_wake(stream);
}

bool stream_is_connected(const struct stream *stream)
{
    const struct source *source;
    LIST_FOREACH (source, &stream->sources, in_stream)
        if (!source->is_spool && !source->ended)
            return true;
    return false;
}

void stream_settle(struct stream *stream)
{
    const struct source *source;
    LIST_FOREACH (source, &stream->sources, in_stream)
        if (!source->ended)
            return;
    if (stream->awaits_sweep)
        return;
    if (stream->open)
        row_close(stream);
    if (LIST_EMPTY(&stream->sources) && !stream->in_flight && !stream->listed_committed)
        stream_free(stream);
}

bool source_is_held(struct source *source)
{
    const struct stream *stream = source->stream;
    if (!stream || stream->flood_bytes < FLOOD_LEAST_BYTES)
        return false;
    const struct held_users *held = &stream->streams->held;
    for (size_t i = 0; i < held->count; i++)
        source->turn.held |= held->uids[i] == stream->row.uid;
    return source->turn.held;
}

void streams_hold(struct streams *streams, const struct held_users *users)
{
    bool same = users->count == streams->held.count &&
                memcmp(users->uids, streams->held.uids, users->count * sizeof(uid_t)) == 0;
    if (same)
        return;
    streams->held = *users;
    struct stream *stream;
    struct source *source;
    LIST_FOREACH (stream, &streams->all, link) {
        if (!users->count)
            stream->flood_bytes = 0;
        LIST_FOREACH (source, &stream->sources, in_stream) {
            if (source->turn.held && !source->ended)
                flow_schedule(streams->flow, &source->turn);
            source->turn.held = false;
        }
    }
}

void source_attach(struct source *source, struct stream *stream)
{
    source->stream = stream;
    LIST_INSERT_HEAD(&stream->sources, source, in_stream);
}

void source_detach(struct streams *streams, struct source *source)
{
    flow_cancel(streams->flow, &source->turn);
    source_set_debt(streams, source, DEBT_NONE);
    if (source->stream)
        LIST_REMOVE(source, in_stream);
    source->stream = NULL;
}

void source_set_debt(struct streams *streams, struct source *source, enum debt debt)
{
    if (debt && !source->debt)
        LIST_INSERT_HEAD(&streams->debtors, source, in_debtors);
    else if (!debt && source->debt)
        LIST_REMOVE(source, in_debtors);
    source->debt = debt;
}

void streams_note_stored(struct streams *streams, const struct record *record)
{
    struct stream *stream = (struct stream *)record->stream;
    stream->in_flight--;
    if (record->seq)
        stream->stored_seq = record->seq;
    if (!stream->listed_committed) {
        stream->listed_committed = true;
        stream->next_committed = streams->committed;
        streams->committed = stream;
    }
}

void streams_announce_stored(struct streams *streams)
{
    while (streams->committed) {
        struct stream *stream = streams->committed;
        streams->committed = stream->next_committed;
        for (struct source *next, *source = LIST_FIRST(&stream->sources); source; source = next) {
            next = LIST_NEXT(source, in_stream);
            if (source->committed)
                source->committed(source->turn.owner);
        }
        stream->listed_committed = false;
        stream_settle(stream);
    }
}

void streams_close(struct streams *streams)
{
    for (struct stream *next, *stream = LIST_FIRST(&streams->all); stream; stream = next) {
        next = LIST_NEXT(stream, link);
        stream_free(stream);
    }
}
