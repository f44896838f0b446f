/* extract.c: the extractor's process. It reads the events that the writer orders, in order. */
#include "daemon/derive/extract.h"

#include "common/json_scan.h"
#include "daemon/base/memory.h"
#include "daemon/base/process.h"
#include "daemon/derive/wire.h"
#include "daemon/store/blobs.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#define MEMORY_BYTES (UINT64_C(2) << 30)

enum {
    FRAME_EVENTS = 512,
    FRAME_BYTES = 128 << 10,
    VALUE_MOST_MIB = 16,
    FACTS_MOST_MIB = 64,
    /* A record may take 2 s of CPU time, and 0.4 s more for each MB that is unpacked for it. */
    TICK_US = 100000,
    RECORD_TICKS = 20,
    BYTES_PER_TICK = 250000
};

/* The columns of extract_events. */
enum {
    COLUMN_ID,
    COLUMN_RUN,
    COLUMN_STREAM,
    COLUMN_TIME,
    COLUMN_THREAD,
    COLUMN_SOURCE,
    COLUMN_KIND,
    COLUMN_ORIGIN,
    COLUMN_IS_FLAWED,
    COLUMN_HAS_PAYLOAD,
    COLUMN_LIFTS,
    COLUMN_DATA,
    COLUMN_BLOB,
    COLUMN_PAYLOAD
};

struct extraction {
    struct reading record; /* first, so that a record leads here */
    struct db db;
    struct blobs *blobs;
    struct wire_shared *shared;
    json_t *constants;
    sqlite3_stmt *event;
    struct buf frame;
    size_t facts_start;
    const char *fault;
    struct members data;
    const char *payload;
    struct buf unpacked_data;
    struct buf unpacked_payload;
    /* The stream of the last record. */
    int64_t stream_id;
    int64_t passed_id;
    unsigned told;
    struct buf context;
    struct buf rank;
};

static volatile sig_atomic_t ticks_left;

static void tick_pass(int signal_number)
{
    (void)signal_number;
    if (--ticks_left < 0)
        _exit(WIRE_EXIT_TOO_SLOW);
}

const struct extractor *extractor_find(const struct extractor *const *list, const char *source,
                                       const char *kind)
{
    while (*list && !((!(*list)->source || is(source, (*list)->source)) &&
                      (!(*list)->kinds || is_among(kind, (*list)->kinds))))
        list++;
    return *list;
}

static const char *column(const struct extraction *self, int index)
{
    return (const char *)sqlite3_column_text(self->event, index);
}

static struct span bytes_allow(struct span bytes)
{
    ticks_left += (sig_atomic_t)(bytes.len / BYTES_PER_TICK);
    return bytes;
}

struct members data_of(struct reading *record)
{
    struct extraction *self = (struct extraction *)record;
    if (self->data.all)
        return self->data;
    struct span data = span_of(column(self, COLUMN_DATA));
    if (data.data && column(self, COLUMN_LIFTS)) {
        blobs_restore(self->blobs, data.data, column(self, COLUMN_LIFTS), &self->unpacked_data);
        data = memory_span(&self->unpacked_data);
    }
    return self->data = members_of(bytes_allow(data));
}

const char *payload_of(struct reading *record)
{
    struct extraction *self = (struct extraction *)record;
    int64_t blob = sqlite3_column_int64(self->event, COLUMN_BLOB);
    if (!blob)
        return column(self, COLUMN_PAYLOAD);
    if (!self->payload && blobs_get(self->blobs, blob, &self->unpacked_payload)) {
        buf_putc(&self->unpacked_payload, '\0');
        self->payload = bytes_allow(memory_span(&self->unpacked_payload)).data;
    }
    return self->payload;
}

static struct value value_of_number(const char *text)
{
    struct value value = value_of_text(text);
    int64_t integer;
    char *end;
    if (!text || json_to_integer((struct span){text, value.len}, &integer))
        return text ? value_of_integer(integer) : value;
    double real = strtod(text, &end);
    return end == text || *end || !isfinite(real) ? value
                                                  : (struct value){SQLITE_FLOAT, .real = real};
}

void fact_tell(struct reading *record, const char *signature, const char *const *values,
               size_t count)
{
    struct extraction *self = (struct extraction *)record;
    const char *name_end = strchr(signature, '(');
    wire_put(&self->frame, value_of_text(signature));
    size_t i = 0;
    for (; i < count && *name_end != ')'; i++) {
        name_end = strpbrk(name_end + 1, " )");
        struct value value =
            name_end[-1] == '#' ? value_of_number(values[i]) : value_of_text(values[i]);
        if (value.text && value.len >> 20 >= VALUE_MOST_MIB)
            self->fault = "it has a value of 16 MiB or more";
        wire_put(&self->frame, value);
    }
    if (i < count || *name_end != ')' || count > WIRE_MOST_VALUES)
        self->fault = "a fact's values do not fit its signature";
    if ((self->frame.len - self->facts_start) >> 20 >= FACTS_MOST_MIB)
        self->fault = "its facts take 64 MiB or more";
    if (self->fault)
        self->frame.len = self->facts_start;
}

bool is_news(struct reading *record, unsigned topic)
{
    struct extraction *self = (struct extraction *)record;
    bool was_told = self->told >> topic & 1;
    self->told |= 1U << topic;
    return !was_told;
}

const char *row_id(const struct reading *record, size_t nth)
{
    return number((record->id << 20) + (int64_t)nth);
}

const char *constant_of(struct reading *record, const char *sql)
{
    struct extraction *self = (struct extraction *)record;
    json_t *known = json_object_get(self->constants, sql);
    sqlite3_stmt *row = NULL;
    if (!known && db_check(&self->db, sqlite3_prepare_v2(self->db.handle, sql, -1, &row, NULL)) &&
        db_row(&self->db, row))
        json_object_set_new(self->constants, sql,
                            json_string((const char *)sqlite3_column_text(row, 0)));
    sqlite3_finalize(row);
    return json_string_value(json_object_get(self->constants, sql));
}

static void stream_enter(struct extraction *self, const struct wire_record *head)
{
    self->stream_id = head->stream_id;
    self->passed_id = db_run(&self->db, "run_passed_id", "i", head->run_id);
    self->told = 0;
    buf_clear(&self->context);
    buf_clear(&self->rank);
    sqlite3_stmt *row = db_query(&self->db, "extract_stream", "i", head->stream_id);
    while (db_row(&self->db, row)) {
        buf_puts(&self->context, (const char *)sqlite3_column_text(row, 0));
        buf_puts(&self->rank, (const char *)sqlite3_column_text(row, 1));
    }
}

static void record_extract(struct extraction *self, const struct extractor *extractor)
{
    struct reading *record = &self->record;
    scratch_clear();
    ticks_left = RECORD_TICKS;
    self->shared->event_id = record->id;
    extractor->read(record);
    self->shared->event_id = 0;

    const char *fault = FIRST(patterns_settle(), self->fault);
    if (db_error_is_logical(&self->db)) {
        fault = self->db.message;
        self->db.error = 0;
    }
    self->fault = self->payload = NULL;
    self->data = (struct members){0};
    self->unpacked_data.len = self->unpacked_payload.len = 0;
    if (fault) {
        self->frame.len = self->facts_start;
        FACT(record, "set_aside(message)", fault);
    }
}

static void event_read(struct extraction *self, const struct extractor *extractor)
{
    sqlite3_stmt *event = self->event;
    struct wire_record head = {0,
                               sqlite3_column_int64(event, COLUMN_ID),
                               sqlite3_column_int64(event, COLUMN_RUN),
                               sqlite3_column_int64(event, COLUMN_STREAM),
                               sqlite3_column_int64(event, COLUMN_TIME),
                               sqlite3_column_int64(event, COLUMN_THREAD),
                               sqlite3_column_type(event, COLUMN_THREAD) != SQLITE_NULL};
    if (head.stream_id != self->stream_id)
        stream_enter(self, &head);
    if (head.id <= self->passed_id)
        return;
    self->record = (struct reading){head.id,
                                    head.time_us,
                                    column(self, COLUMN_SOURCE),
                                    column(self, COLUMN_KIND),
                                    column(self, COLUMN_ORIGIN),
                                    sqlite3_column_int(event, COLUMN_IS_FLAWED),
                                    sqlite3_column_int(event, COLUMN_HAS_PAYLOAD),
                                    self->rank.len ? self->rank.data : NULL,
                                    buf_text(&self->context)};
    size_t start = self->frame.len;
    buf_append(&self->frame, &head, sizeof head);
    wire_put(&self->frame, value_of_text(self->record.source));
    self->facts_start = self->frame.len;
    if (head.id != self->shared->skipped_id)
        record_extract(self, extractor);
    head.bytes = memory_span(&self->frame).len - start - sizeof head;
    memcpy(self->frame.data + start, &head, sizeof head);
}

/* Returns the last event that the frame covers. It ends at a skipped one, to get past it. */
static int64_t frame_fill(struct extraction *self, const struct extractor *const *list,
                          struct wire_order order)
{
    self->stream_id = 0;
    self->event = db_query(&self->db, "extract_events", "ii", order.after, order.upto);
    for (int events = 1; db_row(&self->db, self->event); events++) {
        const struct extractor *extractor =
            extractor_find(list, column(self, COLUMN_SOURCE), column(self, COLUMN_KIND));
        if (extractor)
            event_read(self, extractor);
        int64_t id = sqlite3_column_int64(self->event, COLUMN_ID);
        if (events == FRAME_EVENTS || self->frame.len >= FRAME_BYTES ||
            id == self->shared->skipped_id) {
            sqlite3_reset(self->event);
            return id;
        }
    }
    return order.upto;
}

static void limits_set(void)
{
    process_become_helper();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
#ifndef COMPILOG_SANITIZED
    setrlimit(RLIMIT_DATA, &(struct rlimit){MEMORY_BYTES, MEMORY_BYTES});
#endif
    /* All others stay blocked as in the writer, so one for the whole group passes us by. */
    sigset_t tick;
    sigemptyset(&tick);
    sigaddset(&tick, SIGVTALRM);
    sigprocmask(SIG_UNBLOCK, &tick, NULL);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = tick_pass, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, TICK_US}, {0, TICK_US}}, NULL);
}

int extract_main(const struct extractor *const *list)
{
    static struct extraction self;
    self.shared =
        mmap(NULL, sizeof *self.shared, PROT_READ | PROT_WRITE, MAP_SHARED, WIRE_SHARED_FD, 0);
    if (self.shared == MAP_FAILED)
        return EXIT_FAILURE;
    limits_set();
    db_library_start();
    db_open(&self.db, self.shared->database, SQLITE_OPEN_READONLY);
    self.blobs = blobs_new(&self.db);
    self.constants = json_object();

    struct wire_order order = {0};
    while (order.after < order.upto || read(WIRE_ORDERS_FD, &order, sizeof order) == sizeof order) {
        struct wire_frame head = {0};
        ticks_left = RECORD_TICKS;
        self.frame.len = 0;
        buf_append(&self.frame, &head, sizeof head);
        head.upto = order.after = frame_fill(&self, list, order);
        head.bytes = memory_span(&self.frame).len - sizeof head;
        memcpy(self.frame.data, &head, sizeof head);
        /* No snapshot is open here, so a writer that is slow to read holds up no checkpoint. */
        if (self.db.error || fwrite(self.frame.data, self.frame.len, 1, stdout) != 1 ||
            fflush(stdout) != 0)
            break;
    }
    snprintf(self.shared->fault, sizeof self.shared->fault, "%s",
             self.db.error ? self.db.message : "");
    _exit(EXIT_FAILURE);
}
