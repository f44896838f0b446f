/* hello.c: reads the line that opens a stream. A wrong detail is dropped; a wrong key refuses. */
#include "daemon/ingest/hello.h"

#include "common/json_scan.h"
#include "common/secret/secret.h"
#include "daemon/base/memory.h"

#include <ctype.h>
#include <time.h>
#include <unistd.h>

static const struct {
    const char *name;
    json_type type;
} kept_members[] = {
    {"run", JSON_STRING},      {"name", JSON_STRING},      {"host", JSON_STRING},
    {"command", JSON_STRING},  {"directory", JSON_STRING}, {"git_commit", JSON_STRING},
    {"labels", JSON_OBJECT},   {"context", JSON_OBJECT},   {"argv", JSON_ARRAY},
    {"pid", JSON_INTEGER},     {"rank", JSON_INTEGER},     {"time_us", JSON_INTEGER},
    {"supervisor", JSON_TRUE}, {"imported", JSON_TRUE},    {"tally", JSON_OBJECT},
};

static void defaults_add(json_t *kept, pid_t pid, bool imported)
{
    char text[256] = "";
    if (!json_string_length(json_object_get(kept, "run"))) {
        struct tm day;
        time_t now = time(NULL);
        strftime(text, sizeof text, "unnamed-%Y-%m-%d", gmtime_r(&now, &day));
        json_object_set_new(kept, "run", json_string(text));
    }
    /* An importer's own pid and host say nothing of the process that wrote the file. */
    if (imported)
        return;
    if (!json_object_get(kept, "pid") && pid > 0)
        json_object_set_new(kept, "pid", json_integer(pid));
    if (!json_object_get(kept, "host") && gethostname(text, sizeof text - 1) == 0)
        json_object_set_new(kept, "host", json_string(text));
}

/* The library has done so already, but an older one, a bundle or another client has not. */
static void members_mask(json_t *kept)
{
    static const char *const names[] = {"command", "argv", "labels", "context"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        json_t *member = json_pack("{sO}", names[i], json_object_get(kept, names[i]));
        char *dumped = member ? memory_require(json_dumps(member, JSON_COMPACT)) : NULL;
        struct buf text = {0};
        buf_puts(&text, dumped ? dumped : "");
        if (secret_mask(&text, SECRET_IN_JSON)) {
            json_object_del(kept, names[i]);
            json_object_update_new(kept, json_loads(buf_text(&text), 0, NULL));
        }
        buf_free(&text);
        free(dumped);
        json_decref(member);
    }
}

static char *members_keep(const json_t *sent, pid_t pid, bool imported)
{
    json_t *kept = memory_require(json_object());
    for (size_t i = 0; i < sizeof kept_members / sizeof *kept_members; i++) {
        json_t *value = json_object_get(sent, kept_members[i].name);
        if (value && json_typeof(value) == kept_members[i].type)
            json_object_set(kept, kept_members[i].name, value);
    }
    members_mask(kept);
    defaults_add(kept, pid, imported);
    char *text = memory_require(json_dumps(kept, JSON_COMPACT));
    json_decref(kept);
    return text;
}

static const json_t *member_given(const json_t *sent, const char *name)
{
    const json_t *value = json_object_get(sent, name);
    return json_is_null(value) ? NULL : value;
}

static bool keys_read(struct frame *frame, const json_t *sent, char *key)
{
    if (json_integer_value(json_object_get(sent, "hello")) != COMPILOG_WIRE_VERSION)
        return frame_refuse(frame, "hello must be %d, the protocol version of this collector",
                            COMPILOG_WIRE_VERSION);

    const json_t *run = member_given(sent, "run");
    if (run && (!json_is_string(run) || json_string_length(run) > COMPILOG_MAX_NAME_BYTES))
        return frame_refuse(frame, "run must be a string within the limit of %lu bytes",
                            COMPILOG_MAX_NAME_BYTES);

    const json_t *stream = member_given(sent, "stream");
    if (!stream)
        return true;
    const char *digits = json_string_value(stream);
    if (json_string_length(stream) != COMPILOG_STREAM_HEX ||
        strspn(digits, "0123456789abcdefABCDEF") != COMPILOG_STREAM_HEX)
        return frame_refuse(frame, "stream must be %d hex digits", COMPILOG_STREAM_HEX);
    for (size_t i = 0; i < COMPILOG_STREAM_HEX; i++)
        key[i] = (char)tolower((unsigned char)digits[i]);
    return true;
}

static const char *imported_state_of(const json_t *sent)
{
    const char *state = json_string_value(json_object_get(sent, "state"));
    if (state && strcmp(state, "exited") == 0)
        return "exited";
    return state && strcmp(state, "lost") == 0 ? "lost" : "imported";
}

/* Reads the time as a record's is read. On a copy of the frame, since a wrong one refuses that. */
static void time_normalise(struct frame probe, json_t *sent)
{
    int64_t time_us = 0;
    if (frame_integer(&probe, FIELD_TIME_US, 1, &time_us) && time_us)
        json_object_set_new(sent, "time_us", json_integer(time_us));
}

bool hello_read(struct frame *frame, pid_t pid, struct hello *out)
{
    if (frame->line.len > COMPILOG_MAX_HELLO_BYTES)
        return frame_refuse(frame, "the hello exceeds the limit of 64 KiB");

    struct buf repaired = {0};
    json_t *sent = NULL;
    if (json_repair(&repaired, frame->line))
        sent = json_loadb(memory_span(&repaired).data, repaired.len, 0, NULL);
    buf_free(&repaired);
    if (!sent)
        return frame_refuse(frame, "the hello's nesting exceeds the limit of 512");

    struct hello hello = {
        .acks = json_is_true(json_object_get(sent, "acks")),
        .spooled = json_is_true(json_object_get(sent, "spooled")),
        .reconnects = json_object_get(json_object_get(sent, "context"), "shim_version") != NULL,
        .imported = json_is_true(json_object_get(sent, "imported")),
        .supervisor = json_is_true(json_object_get(sent, "supervisor")),
        .imported_state = imported_state_of(sent),
    };
    const json_t *tally = json_object_get(sent, "tally");
    hello.tallies = hello.imported && json_is_object(tally);
    hello.counts = hello.tallies && member_given(tally, "records");
    bool ok = keys_read(frame, sent, hello.key);
    if (ok) {
        time_normalise(*frame, sent);
        hello.text = members_keep(sent, pid, hello.imported);
        *out = hello;
    }
    json_decref(sent);
    return ok;
}

struct hello hello_implied(pid_t pid)
{
    return (struct hello){.text = members_keep(NULL, pid, false)};
}
