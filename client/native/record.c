/* record.c: builds the data of native records. */
#include "client/native/record.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

void record_put_key(struct buf *data, const char *key)
{
    buf_printf(data, "%c\"%s\":", data->len ? ',' : '{', key);
}

void record_put_text(struct buf *data, const char *key, const char *text)
{
    if (!text || !*text)
        return;
    record_put_key(data, key);
    buf_put_json_string(data, text, strlen(text));
}

void record_put_integer(struct buf *data, const char *key, int64_t value)
{
    record_put_key(data, key);
    buf_printf(data, "%" PRId64, value);
}

int record_send_whole(const struct record_sink *sink, struct native_record *record)
{
    buf_puts(&record->data, record->data.len ? "}" : "{}");
    bool failed = record->data.failed || record->payload.failed;
    int err = failed ? -ENOMEM : sink->emit(sink->context, record);
    buf_free(&record->data);
    buf_free(&record->payload);
    return err;
}

int record_send(const struct record_sink *sink, const char *kind, int64_t time_us, struct buf *data)
{
    struct native_record record = {.kind = kind, .time_us = time_us, .data = *data};
    *data = (struct buf){0};
    return record_send_whole(sink, &record);
}
