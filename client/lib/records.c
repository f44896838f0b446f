/* records.c: writes the JSON of the records that any compiler can send. The collector judges it. */
#include "common/buf.h"

#include <compilog.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

struct draft {
    struct buf data;
    int saved_errno;
};

/* A caller's struct may be older and shorter than ours, or newer and longer. */
#define SIZED_COPY(ours, theirs)                                                                   \
    if (theirs)                                                                                    \
    memcpy(&(ours), theirs, (theirs)->size < sizeof(ours) ? (theirs)->size : sizeof(ours))

static struct draft draft_begin(void)
{
    struct draft draft = {.saved_errno = errno};
    buf_putc(&draft.data, '{');
    return draft;
}

static void put_key(struct buf *data, const char *key)
{
    if (data->len && data->data[data->len - 1] != '{')
        buf_putc(data, ',');
    buf_put_json_string(data, key, strlen(key));
    buf_putc(data, ':');
}

static void put_text(struct buf *data, const char *key, const char *text)
{
    if (!text)
        return;
    put_key(data, key);
    buf_put_json_string(data, text, strlen(text));
}

static void put_place(struct buf *data, const char *file, int64_t line)
{
    put_text(data, "file", file);
    if (!line)
        return;
    put_key(data, "line");
    buf_printf(data, "%" PRId64, line);
}

static int draft_send(struct draft *draft, compilog_stream *stream, const char *kind)
{
    buf_putc(&draft->data, '}');
    struct compilog_event event = {.size = sizeof event, .kind = kind, .data = draft->data.data};
    int result = draft->data.failed ? -ENOMEM : compilog_emit(stream, &event);
    buf_free(&draft->data);
    errno = draft->saved_errno;
    return result;
}

int compilog_compile_begin(compilog_stream *stream, const struct compilog_compile *compile)
{
    struct compilog_compile known = {0};
    SIZED_COPY(known, compile);
    struct draft draft = draft_begin();
    put_text(&draft.data, "id", known.id);
    put_text(&draft.data, "name", known.name);
    put_place(&draft.data, known.file, known.line);
    put_text(&draft.data, "reason", known.reason);
    put_text(&draft.data, "parent", known.parent);
    return draft_send(&draft, stream, "compile_begin");
}

int compilog_compile_end(compilog_stream *stream, const char *id, int failed)
{
    struct draft draft = draft_begin();
    put_text(&draft.data, "id", id);
    put_text(&draft.data, "status", failed ? "failed" : "ok");
    return draft_send(&draft, stream, "compile_end");
}

int compilog_cache_lookup(compilog_stream *stream, const struct compilog_lookup *lookup)
{
    struct compilog_lookup known = {0};
    SIZED_COPY(known, lookup);
    struct draft draft = draft_begin();
    put_text(&draft.data, "compile", known.compile);
    put_text(&draft.data, "cache", known.cache);
    put_text(&draft.data, "state", known.state);
    put_text(&draft.data, "key", known.key);
    put_text(&draft.data, "reason", known.reason);
    if (known.components) {
        put_key(&draft.data, "components");
        buf_putc(&draft.data, '{');
        for (const char *const *pair = known.components; pair[0]; pair += 2)
            put_text(&draft.data, pair[0], pair[1]);
        buf_putc(&draft.data, '}');
    }
    return draft_send(&draft, stream, "cache_lookup");
}

int compilog_diagnose(compilog_stream *stream, const struct compilog_diagnostic *diagnostic)
{
    struct compilog_diagnostic known = {0};
    SIZED_COPY(known, diagnostic);
    struct draft draft = draft_begin();
    put_text(&draft.data, "compile", known.compile);
    put_text(&draft.data, "severity", known.severity);
    put_text(&draft.data, "type", known.type);
    put_text(&draft.data, "message", known.message);
    put_place(&draft.data, known.file, known.line);
    return draft_send(&draft, stream, "diagnostic");
}

int compilog_mark(compilog_stream *stream, const char *name)
{
    struct draft draft = draft_begin();
    put_text(&draft.data, "name", name);
    return draft_send(&draft, stream, "mark");
}
