/*
 * phases.c: a stream's open spans, and the records that begin and end them.
 * Each record names its span and carries its own figures, so a dropped one disturbs no other span.
 * sql/model/derive reads them.
 */
#include "client/lib/phases.h"

#include "common/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct open_span {
    uint64_t number;
    pid_t thread;
    int depth;
    int64_t start_us;
    int64_t children_us;
};

static struct open_span *innermost(const struct phases *phases, pid_t thread)
{
    for (size_t i = phases->count; i > 0; i--)
        if (phases->open[i - 1].thread == thread)
            return &phases->open[i - 1];
    return NULL;
}

static int phases_grow(struct phases *phases)
{
    if (phases->count < phases->capacity)
        return 0;
    size_t capacity = phases->capacity * 2 + 16;
    struct open_span *open = reallocarray(phases->open, capacity, sizeof *open);
    if (!open)
        return -ENOMEM;
    phases->open = open;
    phases->capacity = capacity;
    return 0;
}

/* Takes `data`. */
static int record_send(struct sender *sender, const char *kind, struct buf *data)
{
    struct compilog_event event = {.kind = kind, .source = "compilog", .data = data->data};
    int result = data->failed ? -ENOMEM : sender_emit(sender, &event);
    buf_free(data);
    return result;
}

int phases_begin(struct phases *phases, struct sender *sender, const char *name, const char *detail)
{
    if (phases_grow(phases) < 0)
        return -ENOMEM;
    pid_t thread = gettid();
    const struct open_span *parent = innermost(phases, thread);
    struct open_span *span = &phases->open[phases->count++];
    *span = (struct open_span){.number = ++phases->last_number,
                               .thread = thread,
                               .depth = parent ? parent->depth + 1 : 0,
                               .start_us = clock_steady_us()};

    struct buf data = {0};
    buf_printf(&data, "{\"span\":%" PRIu64 ",\"depth\":%d", span->number, span->depth);
    if (parent)
        buf_printf(&data, ",\"parent\":%" PRIu64, parent->number);
    buf_puts(&data, ",\"name\":");
    buf_put_json_string(&data, name, name ? strlen(name) : 0);
    if (detail) {
        buf_puts(&data, ",\"detail\":");
        buf_put_json_string(&data, detail, strlen(detail));
    }
    buf_putc(&data, '}');
    return record_send(sender, "span_begin", &data);
}

int phases_end(struct phases *phases, struct sender *sender)
{
    struct open_span *slot = innermost(phases, gettid());
    if (!slot)
        return -EINVAL;
    struct open_span span = *slot;
    phases->count--;
    memmove(slot, slot + 1, (size_t)(phases->open + phases->count - slot) * sizeof *slot);

    int64_t duration_us = clock_steady_us() - span.start_us;
    struct open_span *parent = innermost(phases, span.thread);
    if (parent)
        parent->children_us += duration_us;

    struct buf data = {0};
    buf_printf(&data, "{\"span\":%" PRIu64 ",\"duration_us\":%" PRId64 ",\"self_us\":%" PRId64 "}",
               span.number, duration_us, duration_us - span.children_us);
    return record_send(sender, "span_end", &data);
}

void phases_free(struct phases *phases)
{
    free(phases->open);
    *phases = (struct phases){0};
}
