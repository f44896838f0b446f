/* events.c: turns event records into rows of raw_events. Writer thread only. */
#include "daemon/store/events.h"

#include "common/json_scan.h"
#include "daemon/base/memory.h"
#include "daemon/store/charge.h"
#include "daemon/store/parts.h"

#include <inttypes.h>

/* One statement for many rows keeps SQLite's cursors at the end of the table and its index. */
enum {
    ROWS_PER_STATEMENT = 32
};
enum {
    KNOWN_VALUES = 251
};
#define ROW_PLACEHOLDERS "(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)"

struct row {
    const struct record *record;
    int64_t id;
    int64_t payload_blob;
    int64_t original_data_blob;
    int64_t original_payload_blob;
    struct buf lifts;
    struct buf lifted_data;
};

/* A long value of this batch. Most come again soon, and then only their last use is noted. */
struct known {
    struct span bytes;
    int64_t blob_id;
    struct blob_use use;
    bool is_repeated;
};

struct events {
    struct db *db;
    struct blobs *blobs;
    sqlite3_stmt *insert_one;
    sqlite3_stmt *insert_many;
    const struct record *staged;
    struct parts parts; /* of that record */
    size_t count;
    struct row rows[ROWS_PER_STATEMENT];
    struct known known[KNOWN_VALUES];
};

static sqlite3_stmt *insert_prepare(struct db *db, size_t rows)
{
    struct buf sql = {0};
    struct span head = db_sql("events_add");
    buf_append(&sql, head.data, head.len);
    for (size_t i = 0; i < rows; i++)
        buf_puts(&sql, i ? "," ROW_PLACEHOLDERS : ROW_PLACEHOLDERS);
    sqlite3_stmt *statement = NULL;
    db_check(db, sqlite3_prepare_v3(db->handle, memory_span(&sql).data, -1,
                                    SQLITE_PREPARE_PERSISTENT, &statement, NULL));
    buf_free(&sql);
    return statement;
}

struct events *events_new(struct db *db, struct blobs *blobs)
{
    struct events *events = memory_require(calloc(1, sizeof *events));
    events->db = db;
    events->blobs = blobs;
    events->insert_one = insert_prepare(db, 1);
    events->insert_many = insert_prepare(db, ROWS_PER_STATEMENT);
    return events;
}

void events_free(struct events *events)
{
    if (!events)
        return;
    sqlite3_finalize(events->insert_one);
    sqlite3_finalize(events->insert_many);
    parts_free(&events->parts);
    free(events);
}

static void bind_text(sqlite3_stmt *statement, int index, struct span text)
{
    if (text.data)
        sqlite3_bind_text(statement, index, text.data, (int)text.len, SQLITE_STATIC);
}

static void bind_blob_id(sqlite3_stmt *statement, int index, int64_t id)
{
    if (id)
        sqlite3_bind_int64(statement, index, id);
}

static struct span row_data(const struct row *row)
{
    return row->lifts.len ? (struct span){row->lifted_data.data, row->lifted_data.len}
                          : row->record->text[TEXT_DATA];
}

/* In the column order of events_add. What is left unbound is NULL. */
static int row_bind(sqlite3_stmt *statement, int index, const struct row *row)
{
    const struct record *record = row->record;
    /* Ids are consecutive, and SQLite appends faster when it counts on by itself. */
    if (++index == 1)
        sqlite3_bind_int64(statement, index, row->id);
    sqlite3_bind_int64(statement, ++index, record->stream->run_id);
    sqlite3_bind_int64(statement, ++index, record->stream->id);
    sqlite3_bind_int64(statement, ++index, record->seq);
    sqlite3_bind_int64(statement, ++index, record->time_us);
    bind_text(statement, ++index, record->text[TEXT_SOURCE]);
    bind_text(statement, ++index, record->text[TEXT_KIND]);
    ++index;
    if (record->has_number)
        sqlite3_bind_int64(statement, index, record->number);
    bind_text(statement, ++index, record->text[TEXT_ORIGIN]);
    bind_text(statement, ++index, record->text[TEXT_FLAW]);
    bind_blob_id(statement, ++index, row->payload_blob);
    bind_blob_id(statement, ++index, row->original_data_blob);
    bind_blob_id(statement, ++index, row->original_payload_blob);
    bind_text(statement, ++index, (struct span){row->lifts.data, row->lifts.len});
    bind_text(statement, ++index, row_data(row));
    bind_text(statement, ++index, row->payload_blob ? span_of(NULL) : record->text[TEXT_PAYLOAD]);
    return index;
}

static void rows_insert(struct db *db, sqlite3_stmt *statement, const struct row *rows,
                        size_t count)
{
    int index = 0;
    for (size_t i = 0; i < count; i++)
        index = row_bind(statement, index, &rows[i]);
    db_row(db, statement);
    sqlite3_clear_bindings(statement);
}

void events_flush(struct events *events)
{
    if (events->count == ROWS_PER_STATEMENT)
        rows_insert(events->db, events->insert_many, events->rows, events->count);
    else
        for (size_t i = 0; i < events->count; i++)
            rows_insert(events->db, events->insert_one, &events->rows[i], 1);

    for (size_t i = 0; i < events->count; i++) {
        if (events->rows[i].lifts.data) {
            buf_free(&events->rows[i].lifts);
            buf_free(&events->rows[i].lifted_data);
        }
    }
    events->count = 0;
}

static struct blob_use use_of(const struct row *row, bool is_payload)
{
    struct stream_row *stream = row->record->stream;
    return (struct blob_use){stream->run_id, row->id, row->record->text[TEXT_KIND], is_payload,
                             &stream->tally.stored_bytes};
}

static void known_forget(struct events *events, struct known *known)
{
    if (known->is_repeated)
        blobs_reuse(events->blobs, known->blob_id, known->use);
    *known = (struct known){0};
}

void events_finish(struct events *events)
{
    events_flush(events);
    for (size_t i = 0; i < KNOWN_VALUES; i++)
        known_forget(events, &events->known[i]);
}

static int64_t blob_of(struct events *events, const struct row *row, struct span bytes,
                       bool is_payload)
{
    if (!bytes.data)
        return 0;
    struct blob_use use = use_of(row, is_payload);
    struct known *known = &events->known[(bytes.len + (size_t)use.run_id * 37) % KNOWN_VALUES];
    if (known->use.run_id == use.run_id && known->use.is_payload == is_payload && known->blob_id &&
        known->bytes.len == bytes.len && memcmp(known->bytes.data, bytes.data, bytes.len) == 0) {
        *known = (struct known){bytes, known->blob_id, use, true};
    } else {
        known_forget(events, known);
        *known = (struct known){bytes, blobs_put(events->blobs, bytes, use), use};
    }
    return known->blob_id;
}

/* The payload as it was sent, if it is one for parts.c. */
static struct span large_payload(const struct record *record)
{
    const struct span *text = record->text;
    struct span sent =
        text[text[TEXT_ORIGINAL_PAYLOAD].data ? TEXT_ORIGINAL_PAYLOAD : TEXT_PAYLOAD];
    return record->type == RECORD_EVENT && sent.len > RECORD_LARGE_BYTES ? sent : span_of(NULL);
}

void events_unstage(struct events *events, const struct record *stored)
{
    for (; events->staged && stored; stored = stored->next) {
        if (stored == events->staged) {
            parts_free(&events->parts);
            events->staged = NULL;
        }
    }
}

bool events_stage(struct events *events, const struct record *record)
{
    struct db *db = events->db;
    struct span payload = large_payload(record);
    if (events->staged != record)
        parts_free(&events->parts);
    events->staged = record;
    if (events->parts.done_bytes == payload.len ||
        db_run(db, "run_is_over_budget", "i", record->stream->run_id))
        return false;

    int64_t bytes = 0;
    db_begin(db, false);
    struct row row = {.record = record, .id = db_run(db, "meta_get", "s", "last_event_id") + 1};
    struct blob_use use = use_of(&row, true);
    use.stored_bytes = &bytes;
    parts_advance(&events->parts, events->blobs, payload, use);
    db_run(db, "run_grow", "ii", use.run_id, bytes);
    if (!db_commit(db))
        parts_free(&events->parts);
    return !db->error;
}

static void payload_store(struct events *events, struct row *row)
{
    const struct span *text = row->record->text;
    struct span large = large_payload(row->record);
    if (large.data) {
        const struct parts *parts =
            row->record == events->staged ? &events->parts : &(struct parts){0};
        row->payload_blob = parts_finish(parts, events->blobs, large, use_of(row, true),
                                         &row->original_payload_blob);
        return;
    }
    if (text[TEXT_PAYLOAD].len >= BLOB_MIN_PAYLOAD_BYTES)
        row->payload_blob = blob_of(events, row, text[TEXT_PAYLOAD], true);
    row->original_payload_blob = blob_of(events, row, text[TEXT_ORIGINAL_PAYLOAD], true);
}

/* The offsets tell our marks from any that the sender wrote itself. */
static void long_values_lift(struct events *events, struct row *row)
{
    struct span data = row->record->text[TEXT_DATA];
    struct span ranges = row->record->text[TEXT_LONG_VALUES];
    size_t copied = 0;
    for (size_t at = 0; at < ranges.len; at += sizeof(struct json_range)) {
        struct json_range range;
        memcpy(&range, ranges.data + at, sizeof range);
        struct span value = {data.data + range.offset, range.len};
        buf_append(&row->lifted_data, data.data + copied, range.offset - copied);
        buf_printf(&row->lifts, "%c%zu", at ? ',' : '[', row->lifted_data.len);
        buf_printf(&row->lifted_data, BLOB_MARK "%" PRId64 "}", blob_of(events, row, value, false));
        copied = (size_t)range.offset + range.len;
    }
    buf_append(&row->lifted_data, data.data + copied, data.len - copied);
    buf_putc(&row->lifts, ']');
    memory_span(&row->lifts);
    memory_span(&row->lifted_data);
}

void events_add(struct events *events, const struct record *record, int64_t id)
{
    const struct span *text = record->text;
    struct row *row = &events->rows[events->count++];
    *row = (struct row){.record = record, .id = id};
    payload_store(events, row);
    row->original_data_blob = blob_of(events, row, text[TEXT_ORIGINAL_DATA], false);
    if (text[TEXT_LONG_VALUES].len)
        long_values_lift(events, row);

    /* Trimming gives back the same, by trim_events in retain.sql. */
    size_t bytes = text[TEXT_SOURCE].len + text[TEXT_KIND].len + text[TEXT_ORIGIN].len +
                   text[TEXT_FLAW].len + row_data(row).len +
                   (row->payload_blob ? 0 : text[TEXT_PAYLOAD].len);
    record->stream->tally.stored_bytes += charge_event((int64_t)bytes);
    if (events->count == ROWS_PER_STATEMENT)
        events_flush(events);
}
