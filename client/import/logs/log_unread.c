/* log_unread.c: tells a line about compiling by its words. */
#include "client/import/logs/log_unread.h"

#include "client/import/lines/log_seen.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum {
    JUDGED_BYTES = 2000
};

/* None is in "cuda graph: True", which SGLang logs at each step. */
const char *const log_unread_stems[] = {"ompi", "OMPI", "aph ", "aphs", "aph.",
                                        "APH ", "dagr", "DA g", "DA G", "DAGr",
                                        "ynam", "nduc", "utot", "UTOT", NULL};

static const char *const topics[] = {
    "compile",      "compiles",   "compiled",      "compiling",     "compilation",   "recompile",
    "recompiles",   "recompiled", "recompiling",   "recompilation", "torch.compile", "graph break",
    "graph breaks", "cuda graph", "cuda graphs",   "cudagraph",     "cudagraphs",    "dynamo",
    "torchdynamo",  "inductor",   "torchinductor", "autotune",      "autotuning",    NULL};

/* These say how a library was built or what memory is used, or head a round that is read. */
static const char *const asides[] = {
    "compiled with",        "compiled against", "compiled using",
    "compiled for",         "compiled without", "autotune choices stats",
    "cuda graph addresses", "cudagraph memory", NULL};

/* A word of a sentence, and not a part of a path, a setting or a call. */
static bool ends_word(struct cursor rest)
{
    cursor_take_any(&rest, ".,:;!?)]");
    return !cursor_len(rest) ||
           (*rest.at == ' ' &&
            !cursor_any(rest, cursor_starts, WORDS(" =", " True", " False", " true", " false")));
}

static bool has_any(struct cursor text, const char *const *words)
{
    bool opens[UCHAR_MAX + 1] = {0};
    for (const char *const *word = words; *word; word++)
        opens[(unsigned char)**word] = true;
    for (const char *at = text.at; at < text.end; at++) {
        unsigned char first = (unsigned char)*at | ' ';
        if (!opens[first] || (at > text.at && !strchr(" \t[(:", at[-1])))
            continue;
        for (const char *const *word = words; *word; word++) {
            size_t len = (unsigned char)**word == first ? strlen(*word) : SIZE_MAX;
            if (len <= (size_t)(text.end - at) && strncasecmp(at, *word, len) == 0 &&
                ends_word((struct cursor){at + len, text.end}))
                return true;
        }
    }
    return false;
}

static bool tells_time(struct cursor text)
{
    for (; cursor_len(text); text.at++) {
        struct cursor rest = {text.at + 1, text.end};
        if (!isdigit((unsigned char)*text.at))
            continue;
        cursor_take(&rest, " ");
        if (cursor_any(cursor_take_any(&rest, "abcdefghijklmnopqrstuvwxyz/"), cursor_is,
                       WORDS("s", "ms", "sec", "secs", "seconds", "min", "mins", "minutes")))
            return true;
    }
    return false;
}

static bool tells_recompile(struct cursor text)
{
    return cursor_holds(text, "ecompil");
}

static bool tells_break(struct cursor text)
{
    return has_any(text, WORDS("graph break", "graph breaks"));
}

/* The name or the words of a compiler's exception, outside any traceback. */
static bool names_exception(struct cursor text)
{
    return cursor_any(
               text, cursor_holds,
               WORDS("_dynamo.exc.", "_inductor.exc.", "inductor' raised:", "CompilationError")) &&
           !cursor_any(text, cursor_starts, WORDS("raise ", "except ", "from ", "import "));
}

static bool tells_failure(struct cursor text)
{
    return names_exception(text) ||
           has_any(text, WORDS("failed", "failure", "error", "exception")) ||
           cursor_holds(text, "Error: ");
}

static bool tells_lookup(struct cursor text)
{
    return has_any(text, WORDS("hit", "miss")) && has_any(text, WORDS("cache"));
}

static const struct {
    const char *name;
    bool (*is_told)(struct cursor text);
} measures[] = {
    {"compile_time", tells_time}, {"recompiles", tells_recompile},  {"graph_breaks", tells_break},
    {"failures", tells_failure},  {"cache_hit_rate", tells_lookup},
};

/* A message is judged only once it has ended, so lines come out of order. */
static void keep_line(struct log_unread *unread, int64_t line)
{
    for (size_t i = 0; i < COUNT(unread->lines) && line; i++) {
        int64_t held = unread->lines[i];
        if (held && held < line)
            continue;
        unread->lines[i] = line;
        line = held;
    }
}

void log_unread_note(struct log_unread *unread, int64_t line, struct cursor text)
{
    if (cursor_len(text) > JUDGED_BYTES)
        text.end = text.at + JUDGED_BYTES;
    /* JAX_LOGGING_LEVEL=DEBUG has every message that matters, among many more. */
    if (cursor_starts(text, "DEBUG:") && cursor_holds(text, ":jax._src."))
        return;
    /* A job's log often ends with what `compilog run` said of it. */
    if (cursor_starts(text, "compilog: "))
        return;
    if (!(has_any(text, topics) || names_exception(text)) || has_any(text, asides))
        return;
    if (!unread->count)
        unread->first = log_hash_text(log_hash_number(0, line), text);
    keep_line(unread, line);
    unread->count++;
    for (size_t i = 0; i < COUNT(measures); i++)
        if (!(unread->hides >> i & 1U) && measures[i].is_told(text))
            unread->hides |= 1U << i;
}

static void put_data(struct buf *data, const struct log_unread *unread)
{
    buf_printf(data, "{\"count\":%" PRId64 ",\"lines\":[", unread->count);
    for (size_t i = 0; i < COUNT(unread->lines) && unread->lines[i]; i++)
        buf_printf(data, "%s%" PRId64, i ? "," : "", unread->lines[i]);
    buf_puts(data, "],\"hides\":\"");
    for (size_t i = 0; i < COUNT(measures); i++)
        if (unread->hides >> i & 1U)
            buf_printf(data, "%s%s", unread->hides & ((1U << i) - 1) ? " " : "", measures[i].name);
    buf_puts(data, "\"}");
}

/* It has a stream of its own, whose seq is the count, so a file that has grown tells its new one.
 */
int log_unread_send(const struct log_unread *unread, struct import_file *file, int64_t time_us)
{
    if (!unread->count)
        return 0;
    import_tell(file, unread->lines[0], "%s like compiling and %s not understood%s",
                unread->count > 1 ? "this line and others look" : "this line looks",
                unread->count > 1 ? "were" : "was", "; the report counts such lines");
    struct buf data = {0};
    char identity[32];
    put_data(&data, unread);
    struct import_process hello = {
        .identity = identity,
        .identity_len =
            (size_t)snprintf(identity, sizeof identity, "unread %" PRIx64, unread->first),
        .context = "{\"format\":\"unread_lines\"}",
        .time_us = time_us,
    };
    struct import_record record = {
        .seq = unread->count,
        .line = unread->lines[0],
        .source = "compilog",
        .kind = "unread_lines",
        .time_us = time_us,
        .data = data.data,
        .data_len = data.len,
    };
    struct import_stream *stream = NULL;
    int err = data.failed ? -ENOMEM : import_stream_open(file, &hello, &stream);
    if (!err)
        err = import_emit(stream, &record);
    buf_free(&data);
    return err;
}
