/*
 * time_trace.c: turns a clang time trace into spans.
 * Most events are complete ("X"). From clang 19, an include is a pair of "b" and "e".
 */
#include "client/native/time_trace.h"

#include "client/native/json_reader.h"
#include "common/str.h"

#include <errno.h>

/* About 127 years. Sums of a few such times stay far within 64 bits. */
#define MAX_TIME_US 4e15
#define TOTAL "Total "

/* clang-format off */
static const char *const clang_names[] = {
    "Source", "Frontend", "Backend", "ExecuteCompiler", "ParseClass", "ParseTemplate",
    "ParseFunctionDefinition", "ParseDeclarationOrFunctionDefinition", "InstantiateClass",
    "InstantiateFunction", "CodeGen Function", "OptModule", "OptFunction", "RunPass", NULL};
/* clang-format on */

struct event {
    struct buf name;
    struct buf phase;
    struct buf category;
    struct buf detail;
    int64_t pid;
    struct span_time time;
};

struct parser {
    struct json_reader reader;
    struct time_trace *trace;
    struct buf key;
    struct event event;
    struct buf begun; /* a stack of the indices of spans that wait for their end */
    bool has_events;
};

static bool is_key(const struct parser *parser, const char *key)
{
    return strcmp(buf_text(&parser->key), key) == 0;
}

static int64_t read_time(struct json_reader *reader)
{
    double value = 0;
    if (reader_number(reader, &value) && value >= 0 && value <= MAX_TIME_US)
        return (int64_t)value;
    reader_fail(reader, "a time is negative, too large or not a number");
    return 0;
}

/* Other tools name their processes and threads with strings. */
static int64_t read_id(struct json_reader *reader)
{
    double value = 0;
    reader_number(reader, &value);
    return value >= 0 && value <= MAX_TIME_US ? (int64_t)value : 0;
}

static void read_arguments(struct parser *parser)
{
    struct json_reader *reader = &parser->reader;
    reader_enter(reader, '{');
    while (reader_next_member(reader, &parser->key)) {
        if (is_key(parser, "detail") || is_key(parser, "name"))
            reader_string(reader, &parser->event.detail);
        else
            reader_skip(reader);
    }
}

static void read_event(struct parser *parser)
{
    struct json_reader *reader = &parser->reader;
    struct event *event = &parser->event;
    buf_clear(&event->name);
    buf_clear(&event->phase);
    buf_clear(&event->category);
    buf_clear(&event->detail);
    event->pid = 0;
    event->time = (struct span_time){0};
    reader_enter(reader, '{');
    while (reader_next_member(reader, &parser->key)) {
        if (is_key(parser, "name"))
            reader_string(reader, &event->name);
        else if (is_key(parser, "ph"))
            reader_string(reader, &event->phase);
        else if (is_key(parser, "cat"))
            reader_string(reader, &event->category);
        else if (is_key(parser, "pid"))
            event->pid = read_id(reader);
        else if (is_key(parser, "tid"))
            event->time.thread = read_id(reader);
        else if (is_key(parser, "ts"))
            event->time.start_us = read_time(reader);
        else if (is_key(parser, "dur"))
            event->time.duration_us = read_time(reader);
        else if (is_key(parser, "args") && reader_peek(reader) == '{')
            read_arguments(parser);
        else
            reader_skip(reader);
    }
}

static void add_span(struct parser *parser, const char *name, bool has_end)
{
    const struct event *event = &parser->event;
    struct time_trace *trace = parser->trace;
    size_t index = profile_count(&trace->profile);
    /* clang is one process, and gives its complete events no category. */
    trace->foreign |= (index && event->pid != trace->pid) || (has_end && event->category.len);
    trace->pid = event->pid;
    profile_add(&trace->profile, name, buf_text(&event->detail), event->time);
    if (!has_end && profile_count(&trace->profile) > index)
        buf_append(&parser->begun, &index, sizeof index);
}

static void end_span(struct parser *parser)
{
    size_t index = 0;
    if (!parser->begun.len) {
        reader_fail(&parser->reader, "a span ends that has not begun");
        return;
    }
    parser->begun.len -= sizeof index;
    memcpy(&index, parser->begun.data + parser->begun.len, sizeof index);
    struct span_time *time = &profile_span(&parser->trace->profile, index)->time;
    if (parser->event.time.start_us < time->start_us)
        reader_fail(&parser->reader, "a span ends before it begins");
    else
        time->duration_us = parser->event.time.start_us - time->start_us;
}

/* Totals follow the spans and repeat their time. They serve where a span was too short to list. */
static void use_total(struct parser *parser, const char *name)
{
    struct time_trace *trace = parser->trace;
    if (strcmp(name, "Frontend") == 0)
        trace->total_frontend_us = parser->event.time.duration_us;
    else if (strcmp(name, "Backend") == 0)
        trace->total_backend_us = parser->event.time.duration_us;
    else if (strcmp(name, "ExecuteCompiler") == 0 && !profile_count(&trace->profile))
        add_span(parser, name, true);
}

static void use_event(struct parser *parser)
{
    const struct event *event = &parser->event;
    const char *name = buf_text(&event->name);
    char phase = buf_text(&event->phase)[0];
    if (phase == 'X' && text_starts(name, TOTAL))
        use_total(parser, name + strlen(TOTAL));
    else if ((phase == 'X' || phase == 'b') && *name)
        add_span(parser, name, phase == 'X');
    else if (phase == 'e')
        end_span(parser);
    else if (phase == 'M' && strcmp(name, "process_name") == 0 && !parser->trace->compiler.len)
        buf_puts(&parser->trace->compiler, buf_text(&event->detail));
}

static void read_events(struct parser *parser)
{
    parser->has_events = true;
    reader_enter(&parser->reader, '[');
    while (reader_next_element(&parser->reader)) {
        read_event(parser);
        if (!parser->reader.fault)
            use_event(parser);
    }
}

static void read_document(struct parser *parser)
{
    struct json_reader *reader = &parser->reader;
    reader_enter(reader, '{');
    while (reader_next_member(reader, &parser->key)) {
        if (is_key(parser, "traceEvents"))
            read_events(parser);
        else if (is_key(parser, "beginningOfTime"))
            parser->trace->profile.origin_us = read_time(reader);
        else
            reader_skip(reader);
    }
    reader_peek(reader);
    if (reader->at < reader->end)
        reader_fail(reader, "other text follows the trace");
    if (!reader->fault && parser->begun.len)
        reader->fault = "a span begins and never ends";
    if (!reader->fault && !profile_count(&parser->trace->profile))
        reader->fault = "it holds no spans";
}

/* Returns whether the text has a list of trace events. */
static bool read_trace(const char *bytes, size_t len, struct time_trace *trace)
{
    struct parser parser = {.reader = {.at = bytes, .end = bytes + len}, .trace = trace};
    read_document(&parser);
    trace->fault = parser.reader.fault;
    trace->fault_offset = (size_t)(parser.reader.at - bytes);
    buf_free(&parser.key);
    buf_free(&parser.begun);
    buf_free(&parser.event.name);
    buf_free(&parser.event.phase);
    buf_free(&parser.event.category);
    buf_free(&parser.event.detail);
    return parser.has_events;
}

/* Adds what `time` covers beyond `*end_us` to `*total_us`. Spans must come in order. */
static void add_coverage(int64_t *total_us, int64_t *end_us, const struct span_time *time)
{
    int64_t from_us = time->start_us > *end_us ? time->start_us : *end_us;
    int64_t to_us = time->start_us + time->duration_us;
    if (to_us > from_us) {
        *total_us += to_us - from_us;
        *end_us = to_us;
    }
}

static void summarise(struct time_trace *trace)
{
    struct profile *profile = &trace->profile;
    int64_t frontend_end_us = 0;
    int64_t backend_end_us = 0;
    int64_t end_us = 0;
    profile_sort(profile);
    trace->start_us = profile_span(profile, 0)->time.start_us;
    for (size_t i = 0; i < profile_count(profile); i++) {
        const struct span *span = profile_span(profile, i);
        const char *name = profile_text(profile, span->name);
        if (strcmp(name, "Frontend") == 0)
            add_coverage(&profile->frontend_us, &frontend_end_us, &span->time);
        else if (strcmp(name, "Backend") == 0)
            add_coverage(&profile->backend_us, &backend_end_us, &span->time);
        else if (strcmp(name, "OptModule") == 0 && !trace->source.len)
            buf_puts(&trace->source, profile_text(profile, span->detail));
        if (span->time.start_us < trace->start_us)
            trace->start_us = span->time.start_us;
        if (span->time.start_us + span->time.duration_us > end_us)
            end_us = span->time.start_us + span->time.duration_us;
    }
    trace->duration_us = end_us - trace->start_us;
    if (!profile->frontend_us)
        profile->frontend_us = trace->total_frontend_us;
    if (!profile->backend_us)
        profile->backend_us = trace->total_backend_us;
}

int time_trace_parse(const char *bytes, size_t len, struct time_trace *trace)
{
    read_trace(bytes, len, trace);
    if (trace->fault)
        return -EBADMSG;
    summarise(trace);
    return 0;
}

/* Damage in the first event leaves only the way that clang opens the file, or its last event. */
static bool looks_like_clangs(const char *head, size_t len)
{
    static const char opening[] = "{\"traceEvents\":[{\"pid\":";
    static const char last[] = "\"ExecuteCompiler\"";
    return memcmp(head, opening, len < strlen(opening) ? len : strlen(opening)) == 0 ||
           memmem(head, len, last, strlen(last));
}

bool time_trace_detect(const char *head, size_t len)
{
    struct time_trace trace = {0};
    const struct profile *profile = &trace.profile;
    bool found = false;
    if (read_trace(head, len, &trace) && !trace.foreign) {
        found = !profile_count(profile) && looks_like_clangs(head, len);
        for (size_t i = 0; i < profile_count(profile) && !found; i++)
            found = text_in(profile_text(profile, profile_span(profile, i)->name), clang_names);
    }
    time_trace_free(&trace);
    return found;
}

void time_trace_free(struct time_trace *trace)
{
    profile_free(&trace->profile);
    buf_free(&trace->source);
    buf_free(&trace->compiler);
}
