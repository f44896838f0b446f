/* decode.c: validates and repairs a frame's content. A clean record is copied once. */
#include "daemon/ingest/decode.h"

#include "common/json_scan.h"
#include "common/secret/record.h"
#include "common/secret/secret.h"
#include "common/utf8.h"
#include "daemon/base/memory.h"
#include "daemon/ingest/hazard.h"

enum {
    EXCERPT_BYTES = 256,
    /* Repair makes three bytes of one in a text and six in JSON, each copied three times. */
    TEXT_REPAIR_COPIES = 3 * 3 + 2,
    JSON_REPAIR_COPIES = 6 * 3 + 2
};

/* A record's texts: borrowed from the frame, or from `built` where they had to change. */
struct draft {
    struct span text[TEXT_COUNT];
    struct buf built[TEXT_COUNT];
    struct secret_record masked;
};

static struct span string_bytes(struct span string, struct buf *room)
{
    if (!memchr(string.data, '\\', string.len))
        return (struct span){string.data + 1, string.len - 2};
    json_unescape(room, string);
    return memory_span(room);
}

static struct span text_clean(struct span text, struct buf *room)
{
    if (utf8_clean_bytes(text.data, text.len) == text.len)
        return text;
    struct buf repaired = {0};
    utf8_repair(&repaired, text.data, text.len);
    buf_free(room);
    *room = repaired;
    return memory_span(room);
}

static bool name_read(struct frame *frame, enum frame_field field, size_t limit,
                      struct draft *draft, enum record_text slot)
{
    struct span string = frame->fields[field];
    if (!string.data)
        return true;
    if (string.data[0] != '"')
        return frame_refuse(frame, "%s must be a string", frame_field_name(field));
    struct span text = string_bytes(string, &draft->built[slot]);
    if (text.len > limit)
        return frame_refuse(frame, "%s exceeds the limit of %zu bytes", frame_field_name(field),
                            limit);
    draft->text[slot] = text_clean(text, &draft->built[slot]);
    return true;
}

/* Takes the data and the payload as they were sent, in either form. */
static bool bodies_find(struct frame *frame, struct draft *draft)
{
    struct span data = frame->fields[FIELD_DATA];
    struct span string = frame->fields[FIELD_PAYLOAD];
    if (frame->counted_data.data && data.data)
        return frame_refuse(frame, "data and data_bytes cannot both be given");
    if (string.data && frame->counted_payload.data)
        return frame_refuse(frame, "payload and payload_bytes cannot both be given");
    if (string.data && string.data[0] != '"')
        return frame_refuse(frame, "payload must be a string");
    if (data.len || frame->counted_data.len)
        draft->text[TEXT_DATA] = data.data ? data : frame->counted_data;
    draft->text[TEXT_PAYLOAD] = string.data
                                    ? string_bytes(string, &draft->built[TEXT_ORIGINAL_PAYLOAD])
                                    : frame->counted_payload;
    return true;
}

static struct cursor cursor_from(struct span text)
{
    return cursor_of(text.data ? text.data : "", text.len);
}

static bool bodies_mask(struct frame *frame, struct draft *draft)
{
    struct span *text = draft->text;
    struct secret_record *masked = &draft->masked;
    *masked = (struct secret_record){.source = cursor_from(text[TEXT_SOURCE]),
                                     .kind = cursor_from(text[TEXT_KIND]),
                                     .data = cursor_from(text[TEXT_DATA]),
                                     .payload = cursor_from(text[TEXT_PAYLOAD])};
    int changed = secret_record_mask(masked);
    if (changed > 0 && text[TEXT_DATA].len)
        text[TEXT_DATA] = (struct span){masked->data.at, cursor_len(masked->data)};
    if (changed > 0 && text[TEXT_PAYLOAD].len)
        text[TEXT_PAYLOAD] = (struct span){masked->payload.at, cursor_len(masked->payload)};
    return changed >= 0 || frame_refuse(frame, "there is no memory to mask its secrets");
}

static bool data_read(struct frame *frame, struct draft *draft)
{
    struct span data = draft->text[TEXT_DATA];
    bool counted = frame->counted_data.data != NULL;
    if (!data.len)
        return true;

    struct buf *long_values = &draft->built[TEXT_LONG_VALUES];
    struct json_scan scan = json_scan_of(data);
    scan.needs_repair = frame->data_needs_repair;
    scan.long_values = long_values;
    if ((counted || data.len >= JSON_LONG_VALUE_BYTES) && !json_scan_document(&scan))
        return frame_refuse(frame, "invalid JSON in data at byte %td: %s", scan.p - scan.start + 1,
                            scan.error);
    if (scan.needs_repair) {
        if (!hazard_has_room(frame, JSON_REPAIR_COPIES * data.len))
            return false;
        draft->text[TEXT_ORIGINAL_DATA] = data;
        json_repair(&draft->built[TEXT_DATA], data);
        data = memory_span(&draft->built[TEXT_DATA]);
        long_values->len = 0;
        scan = json_scan_of(data);
        scan.long_values = long_values;
        json_scan_document(&scan);
    }
    draft->text[TEXT_DATA] = data;
    if (long_values->len)
        draft->text[TEXT_LONG_VALUES] = memory_span(long_values);
    return true;
}

static bool payload_read(struct frame *frame, struct draft *draft)
{
    struct span payload = draft->text[TEXT_PAYLOAD];
    if (!payload.data || payload.len > RECORD_LARGE_BYTES ||
        utf8_clean_bytes(payload.data, payload.len) == payload.len)
        return true;
    if (!hazard_has_room(frame, TEXT_REPAIR_COPIES * payload.len))
        return false;
    draft->text[TEXT_PAYLOAD] = text_clean(payload, &draft->built[TEXT_PAYLOAD]);
    draft->text[TEXT_ORIGINAL_PAYLOAD] = payload;
    return true;
}

static bool kind_read(struct frame *frame, struct draft *draft)
{
    if (!frame->fields[FIELD_KIND].data)
        return frame_refuse(frame, "kind is missing");
    if (!name_read(frame, FIELD_KIND, COMPILOG_MAX_NAME_BYTES, draft, TEXT_KIND))
        return false;
    return draft->text[TEXT_KIND].len || frame_refuse(frame, "kind is empty");
}

static struct record *event_decode(struct frame *frame, struct draft *draft, int64_t time_us)
{
    int64_t thread = 0;
    if (!kind_read(frame, draft) ||
        !name_read(frame, FIELD_SOURCE, COMPILOG_MAX_NAME_BYTES, draft, TEXT_SOURCE) ||
        !name_read(frame, FIELD_ORIGIN, COMPILOG_MAX_NOTE_BYTES, draft, TEXT_ORIGIN) ||
        !name_read(frame, FIELD_FLAW, COMPILOG_MAX_NOTE_BYTES, draft, TEXT_FLAW) ||
        !frame_integer(frame, FIELD_THREAD, INT64_MIN, &thread) || !bodies_find(frame, draft) ||
        !bodies_mask(frame, draft) || !data_read(frame, draft) || !payload_read(frame, draft))
        return NULL;

    /* Copying a large payload would keep everyone's acks waiting. */
    bool adopts = frame->home && frame->counted_payload.len > RECORD_LARGE_BYTES &&
                  draft->text[TEXT_PAYLOAD].data == frame->counted_payload.data;
    if (adopts)
        draft->text[TEXT_PAYLOAD] = span_of(NULL);
    struct record *record = record_new(RECORD_EVENT, draft->text, TEXT_COUNT);
    if (adopts)
        record_adopt_payload(record, frame->counted_payload, frame->home);
    record->time_us = time_us;
    record->number = thread;
    record->has_number = frame->fields[FIELD_THREAD].data != NULL;
    return record;
}

static struct record *loss_decode(struct frame *frame, struct draft *draft, int64_t time_us)
{
    int64_t count = 0;
    draft->text[TEXT_REASON] = span_of("dropped by the client");
    if (!frame_integer(frame, FIELD_LOST, 1, &count) ||
        !name_read(frame, FIELD_REASON, COMPILOG_MAX_NOTE_BYTES, draft, TEXT_REASON))
        return NULL;
    return loss_new(draft->text[TEXT_REASON], count, time_us);
}

struct record *frame_decode(struct frame *frame, int64_t now_us)
{
    struct draft draft = {0};
    struct record *record = NULL;
    int64_t time_us = now_us;
    if (frame->type != FRAME_REFUSED && frame_integer(frame, FIELD_TIME_US, INT64_MIN, &time_us))
        record = frame->type == FRAME_LOST ? loss_decode(frame, &draft, time_us)
                                           : event_decode(frame, &draft, time_us);
    for (size_t i = 0; i < TEXT_COUNT; i++)
        if (draft.built[i].data)
            buf_free(&draft.built[i]);
    secret_record_free(&draft.masked);
    return record ? record : reject_new(frame->error, frame->line, now_us);
}

struct record *reject_new(const char *reason, struct span excerpt, int64_t now_us)
{
    struct buf room = {0};
    struct buf masked = {0};
    /* Twice as much, since half a URL does not show its password. */
    size_t judged = (size_t)2 * EXCERPT_BYTES;
    if (excerpt.len)
        buf_append(&masked, excerpt.data, excerpt.len < judged ? excerpt.len : judged);
    if (secret_mask(&masked, SECRET_IN_JSON))
        excerpt = memory_span(&masked);
    if (excerpt.len > EXCERPT_BYTES)
        excerpt.len = EXCERPT_BYTES;
    struct span text[] = {
        [TEXT_REASON] = span_of(reason), [TEXT_EXCERPT] = text_clean(excerpt, &room)};
    struct record *record = record_new(RECORD_REJECT, text, 2);
    record->time_us = now_us;
    buf_free(&masked);
    buf_free(&room);
    return record;
}

struct record *loss_new(struct span reason, int64_t count, int64_t now_us)
{
    struct record *record = record_new(RECORD_LOSS, &reason, 1);
    record->time_us = now_us;
    record->number = count;
    return record;
}
