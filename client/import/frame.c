/* frame.c: writes the lines of the ingest protocol for an import. */
#include "client/import/frame.h"

#include <inttypes.h>
#include <string.h>

void frame_put_process(struct buf *out, const struct import_process *process, const char *file_name)
{
    frame_put_integer(out, "pid", process->pid);
    frame_put_integer(out, "time_us", process->time_us);
    frame_put_text(out, "host", process->host);
    if (process->has_rank)
        buf_printf(out, ",\"rank\":%" PRId64, process->rank);

    buf_puts(out, ",\"context\":{\"file\":");
    buf_put_json_string(out, file_name, strlen(file_name));
    const char *members = process->context ? strchr(process->context, '"') : NULL;
    if (members)
        buf_printf(out, ",%s", members);
    else
        buf_putc(out, '}');
}

void frame_put_head(struct buf *out, const struct import_record *record, int64_t seq)
{
    if (record->head) {
        buf_printf(out, "%s\n", record->head);
        return;
    }
    buf_printf(out, "{\"seq\":%" PRId64, seq);
    frame_put_text(out, "source", record->source);
    frame_put_text(out, "kind", record->kind);
    frame_put_integer(out, "time_us", record->time_us);
    frame_put_integer(out, "thread", record->thread);
    frame_put_text(out, "origin", record->origin);
    frame_put_text(out, "flaw", record->flaw);
    if (record->data)
        buf_printf(out, ",\"data_bytes\":%zu", record->data_len);
    if (record->payload)
        buf_printf(out, ",\"payload_bytes\":%zu", record->payload_len);
    buf_puts(out, "}\n");
}
