/* frame.c: splits a byte stream into frames. Does no I/O. */
#include "daemon/ingest/frame.h"

#include "common/json_scan.h"
#include "compilog_wire.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Leaves room to count on from any seq without overflow. */
#define SEQ_MAX (INT64_C(1) << 53)

#define NAME(text)                                                                                 \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }

static const struct span field_names[FIELD_COUNT] = {
    [FIELD_SEQ] = NAME("seq"),
    [FIELD_KIND] = NAME("kind"),
    [FIELD_SOURCE] = NAME("source"),
    [FIELD_TIME_US] = NAME("time_us"),
    [FIELD_DATA] = NAME("data"),
    [FIELD_DATA_BYTES] = NAME("data_bytes"),
    [FIELD_PAYLOAD] = NAME("payload"),
    [FIELD_PAYLOAD_BYTES] = NAME("payload_bytes"),
    [FIELD_THREAD] = NAME("thread"),
    [FIELD_ORIGIN] = NAME("origin"),
    [FIELD_FLAW] = NAME("flaw"),
    [FIELD_HELLO] = NAME("hello"),
    [FIELD_BYE] = NAME("bye"),
    [FIELD_LAST_SEQ] = NAME("last_seq"),
    [FIELD_EXIT_CODE] = NAME("exit_code"),
    [FIELD_LOST] = NAME("lost"),
    [FIELD_REASON] = NAME("reason"),
    [FIELD_SYNC] = NAME("sync"),
};

const char *frame_field_name(enum frame_field field)
{
    return field_names[field].data;
}

bool frame_refuse(struct frame *frame, const char *format, ...)
{
    if (!frame->error[0]) {
        va_list args;
        va_start(args, format);
        vsnprintf(frame->error, sizeof frame->error, format, args);
        va_end(args);
    }
    frame->type = FRAME_REFUSED;
    return false;
}

/* Python's time.time() * 1e6 is a real, and so is any large number that has been through jq. */
static bool real_truncate(struct span text, int64_t *out)
{
    char digits[40] = "";
    if (text.len >= sizeof digits)
        return false;
    memcpy(digits, text.data, text.len);
    double real = strtod(digits, NULL);
    bool fits = strchr("-0123456789", digits[0]) && real > -0x1p63 && real < 0x1p63;
    if (fits)
        *out = (int64_t)real;
    return fits;
}

bool frame_integer(struct frame *frame, enum frame_field field, int64_t least, int64_t *out)
{
    int64_t value;
    if (!frame->fields[field].data)
        return true;
    if (!json_to_integer(frame->fields[field], &value) &&
        !(field == FIELD_TIME_US && real_truncate(frame->fields[field], &value)))
        return frame_refuse(frame, "%s must be a 64-bit integer", frame_field_name(field));
    if (value < least)
        return frame_refuse(frame, "%s must be at least %" PRId64, frame_field_name(field), least);
    if (value > SEQ_MAX && (field == FIELD_SEQ || field == FIELD_LAST_SEQ || field == FIELD_LOST))
        return frame_refuse(frame, "%s exceeds the limit of 2^53", frame_field_name(field));
    *out = value;
    return true;
}

static enum frame_field field_named(struct span name)
{
    enum frame_field field = 0;
    while (field < FIELD_COUNT &&
           (field_names[field].len != name.len || field_names[field].data[0] != name.data[0] ||
            memcmp(field_names[field].data, name.data, name.len) != 0))
        field++;
    return field;
}

static enum frame_field field_of_key(struct span key)
{
    enum frame_field field = field_named((struct span){key.data + 1, key.len - 2});
    if (field == FIELD_COUNT && memchr(key.data, '\\', key.len)) {
        struct buf name = {0};
        json_unescape(&name, key);
        field = field_named((struct span){buf_text(&name), name.len});
        buf_free(&name);
    }
    return field;
}

static enum frame_type type_of_fields(const struct span *fields)
{
    if (fields[FIELD_KIND].data)
        return FRAME_RECORD;
    if (fields[FIELD_HELLO].data)
        return FRAME_HELLO;
    if (fields[FIELD_BYE].data)
        return FRAME_BYE;
    if (fields[FIELD_LOST].data)
        return FRAME_LOST;
    return fields[FIELD_SYNC].data ? FRAME_SYNC : FRAME_RECORD;
}

/* False if the line is not a JSON object, so that its counts cannot be trusted. */
static bool line_read(struct frame *frame)
{
    struct json_scan scan = json_scan_of(frame->line);
    struct span key = {0};
    struct span value;
    while (json_scan_key(&scan, &key) && json_scan_value(&scan, 0, &value)) {
        enum frame_field field = field_of_key(key);
        if (field == FIELD_COUNT || value.data[0] == 'n')
            continue;
        frame->fields[field] = value;
        if (field == FIELD_DATA)
            frame->data_needs_repair = scan.needs_repair;
    }
    frame->type = type_of_fields(frame->fields);
    if (!json_scan_finish(&scan))
        frame_refuse(frame, "invalid JSON at byte %td: %s", scan.p - scan.start + 1, scan.error);
    frame_integer(frame, FIELD_SEQ, 1, &frame->seq);
    return !scan.error;
}

static struct span line_trim(struct span line)
{
    if (line.len >= 3 && memcmp(line.data, "\xef\xbb\xbf", 3) == 0)
        line = (struct span){line.data + 3, line.len - 3};
    for (; line.len; line.len--) {
        char last = line.data[line.len - 1];
        if (last != '\r' && last != ' ' && last != '\t')
            break;
    }
    return line;
}

/* The bytes that a body takes with its newline. An absent one has a count of -1. */
static uint64_t body_bytes(int64_t count)
{
    return count < 0 ? 0 : (uint64_t)count + 1;
}

static void body_take(struct frame *frame, struct span input, enum frame_field field, int64_t count,
                      struct span *body)
{
    if (count < 0 || frame->then_skip_line)
        return;
    *body = (struct span){input.data + frame->bytes, (size_t)count};
    frame->bytes += (size_t)count;
    if (frame->bytes == input.len)
        return;
    if (input.data[frame->bytes] == '\n') {
        frame->bytes++;
        return;
    }
    frame_refuse(frame, "%s is wrong: no newline follows its %" PRId64 " bytes",
                 frame_field_name(field), count);
    frame->then_skip_line = true;
}

static void bodies_read(struct frame *frame, struct span input, bool at_end)
{
    int64_t data = -1;
    int64_t payload = -1;
    if (!frame_integer(frame, FIELD_DATA_BYTES, 0, &data) ||
        !frame_integer(frame, FIELD_PAYLOAD_BYTES, 0, &payload) || (data < 0 && payload < 0))
        return;

    if (data > (int64_t)COMPILOG_MAX_DATA_BYTES || payload > (int64_t)COMPILOG_MAX_PAYLOAD_BYTES) {
        if (data > (int64_t)COMPILOG_MAX_DATA_BYTES)
            frame_refuse(frame, "data of %" PRId64 " bytes exceeds the limit of 16 MiB", data);
        frame_refuse(frame, "payload of %" PRId64 " bytes exceeds the limit of 256 MiB", payload);
        if (__builtin_add_overflow(body_bytes(data), body_bytes(payload), &frame->then_skip_bytes))
            frame->then_skip_bytes = UINT64_MAX;
        return;
    }

    /* At the end of input the last newline may be missing, as for a line. */
    size_t total = frame->bytes + body_bytes(data) + body_bytes(payload);
    if (input.len + at_end >= total) {
        body_take(frame, input, FIELD_DATA_BYTES, data, &frame->counted_data);
        body_take(frame, input, FIELD_PAYLOAD_BYTES, payload, &frame->counted_payload);
    } else if (at_end) {
        frame_refuse(frame, "cut off after %zu of its %zu bytes", input.len, total);
        frame->bytes = input.len;
    } else {
        frame->type = FRAME_PARTIAL;
        frame->line_bytes = frame->bytes;
        frame->bytes = total;
    }
}

void frame_skip_bodies(struct frame *frame)
{
    frame->then_skip_bytes = frame->bytes - frame->line_bytes;
    frame->bytes = frame->line_bytes;
}

static void rest_skip(const struct frame_parser *parser, struct span input, struct frame *frame)
{
    frame->type = FRAME_NOTHING;
    if (parser->skip_line) {
        const char *newline = memchr(input.data, '\n', input.len);
        frame->bytes = newline ? (size_t)(newline - input.data) + 1 : input.len;
        frame->then_skip_line = !newline;
    } else {
        frame->bytes = parser->skip_bytes < input.len ? parser->skip_bytes : input.len;
        frame->then_skip_bytes = parser->skip_bytes - frame->bytes;
    }
}

void frame_parse(struct frame_parser *parser, struct span input, bool at_end, struct frame *frame)
{
    memset(frame, 0, offsetof(struct frame, error) + 1);
    if (parser->skip_line || parser->skip_bytes) {
        rest_skip(parser, input, frame);
        return;
    }

    if (parser->searched > input.len)
        parser->searched = input.len;
    const char *newline = memchr(input.data + parser->searched, '\n', input.len - parser->searched);
    size_t len = newline ? (size_t)(newline - input.data) : input.len;
    parser->searched = len;
    if (!newline && !at_end && len <= COMPILOG_MAX_LINE_BYTES)
        return;

    frame->bytes = len + (newline != NULL);
    if (len > COMPILOG_MAX_LINE_BYTES) {
        frame_refuse(frame, "the line exceeds the limit of 16 MiB");
        frame->then_skip_line = !newline;
        /* Its start may still give the seq. */
        frame->line = (struct span){input.data, COMPILOG_MAX_NOTE_BYTES};
        line_read(frame);
        frame->type = FRAME_REFUSED;
        return;
    }
    frame->line = line_trim((struct span){input.data, len});
    if (!frame->line.len)
        frame->type = FRAME_NOTHING;
    else if (line_read(frame))
        bodies_read(frame, input, at_end);
}

void frame_consume(struct frame_parser *parser, const struct frame *frame)
{
    parser->searched = 0;
    parser->skip_bytes = frame->then_skip_bytes;
    parser->skip_line = frame->then_skip_line;
    parser->lines += frame->line.data != NULL;
}
