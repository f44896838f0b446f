/*
 * derive.c: runs the derive scripts over slices of raw events. Writer thread only.
 * It knows no producer. Its commits are not durable: after a crash the slice is derived again.
 */
#include "daemon/store/derive.h"

#include "common/clock.h"
#include "common/str.h"
#include "daemon/base/memory.h"
#include "daemon/derive/meter.h"
#include "daemon/derive/modules.h"
#include "daemon/store/migrate.h"

#include <inttypes.h>

#define DERIVE "/derive/"
#define PRODUCERS "producers/"

/* A slice holds up the next commit, so it is bounded in rows read, rows derived, bytes and time. */
enum {
    SLICE_MAX_ROWS = 32768,
    SLICE_MAX_EVENTS = 2048,
    SLICE_MAX_BYTES = 2 << 20,
    SLICE_MAX_SECONDS = 15,
    CLOCK_CHECK_OPCODES = 100000,
};

struct script {
    const struct embedded_file *file;
    struct span source; /* absent for a shared file */
    const char *name;
    bool due;
    /* Prepared one by one as they first run, since one may create what the next one reads. */
    const char *unprepared;
    size_t count;
    sqlite3_stmt **statements;
};

struct derive {
    struct db *db;
    struct meter meter;
    int64_t hash;
    bool temp_ready;
    int64_t slice_events;
    int64_t deadline_us;
    struct buf kinds; /* the neutral ones, each with its NUL */
    size_t count;
    struct script scripts[];
};

static bool script_is_step(const struct script *script)
{
    return script->name[0] >= '0' && script->name[0] <= '9';
}

static bool script_reads(const struct script *script, struct span source)
{
    return script->source.len == source.len && source.len &&
           memcmp(script->source.data, source.data, source.len) == 0;
}

static bool kind_is_neutral(const struct derive *derive, struct span kind)
{
    for (size_t at = 0, len; at < derive->kinds.len; at += len + 1) {
        len = strlen(derive->kinds.data + at);
        if (len == kind.len && memcmp(derive->kinds.data + at, kind.data, len) == 0)
            return true;
    }
    return false;
}

bool derive_knows(const struct derive *derive, struct span source)
{
    (void)derive;
    (void)source;
    return true;
}

bool derive_reads(const struct derive *derive, struct span source, struct span kind)
{
    for (size_t i = 0; i < derive->count; i++)
        if (script_reads(&derive->scripts[i], source))
            return true;
    return kind_is_neutral(derive, kind);
}

static bool script_prepare_next(struct db *db, struct script *script)
{
    sqlite3_stmt *statement = NULL;
    const char *rest = script->unprepared;
    while (!statement && *rest)
        if (!db_check(db, sqlite3_prepare_v3(db->handle, rest, -1, SQLITE_PREPARE_PERSISTENT,
                                             &statement, &rest)))
            return false;
    script->unprepared = rest;
    if (!statement)
        return false;
    script->statements =
        memory_require(reallocarray(script->statements, script->count + 1, sizeof(sqlite3_stmt *)));
    script->statements[script->count++] = statement;
    return true;
}

static void script_run(struct db *db, struct script *script, int64_t first, int64_t last)
{
    for (size_t i = 0; !db->error && (i < script->count || script_prepare_next(db, script)); i++) {
        sqlite3_stmt *statement = script->statements[i];
        int first_index = sqlite3_bind_parameter_index(statement, ":first");
        int last_index = sqlite3_bind_parameter_index(statement, ":last");
        if (first_index)
            sqlite3_bind_int64(statement, first_index, first);
        if (last_index)
            sqlite3_bind_int64(statement, last_index, last);
        while (db_row(db, statement))
            continue;
    }
}

static void statements_drop(struct derive *derive)
{
    for (size_t i = 0; i < derive->count; i++) {
        struct script *script = &derive->scripts[i];
        while (script->count)
            sqlite3_finalize(script->statements[--script->count]);
        free(script->statements);
        script->statements = NULL;
        script->unprepared = script->file->text;
    }
}

void derive_rest(struct derive *derive)
{
    statements_drop(derive);
    derive->temp_ready = false;
    /* Only a change of this setting closes the temporary database, and frees its pages. */
    db_exec(derive->db, "PRAGMA temp_store = DEFAULT; PRAGMA temp_store = MEMORY");
}

/* Runs the files whose path within derive/ starts with `name`. A faulty one is reported and passed.
 */
static void scripts_exec(struct derive *derive, const char *name)
{
    struct db *db = derive->db;
    for (size_t i = 0; i < derive->count && !db->error; i++) {
        const struct script *script = &derive->scripts[i];
        if (!text_starts(script->name, name))
            continue;
        if (!db_exec(db, script->file->text) && db_error_is_logical(db)) {
            log_write(LOG_ERR, "sql/%s failed: %s", script->file->path, db->message);
            db->error = 0;
        }
    }
}

bool derive_restart(struct derive *derive)
{
    struct db *db = derive->db;
    statements_drop(derive);
    derive->temp_ready = false;
    meter_reset(&derive->meter);
    db_begin(db, true);
    db_exec_result(db, db_query(db, "drop_temporary", ""));
    db_exec_result(db, db_query(db, "drop_derived", ""));
    scripts_exec(derive, "tables/");
    db_run(db, "derive_failures_clear", "");
    db_run(db, "meta_set", "si", "derived_event_id", INT64_C(0));
    db_run(db, "meta_set", "si", "derive_hash", derive->hash);
    db_run(db, "meta_set", "si", "derive_generation",
           db_run(db, "meta_get", "s", "derive_generation") + 1);
    return db_commit(db);
}

static void temp_prepare(struct derive *derive)
{
    if (derive->temp_ready)
        return;
    db_exec_result(derive->db, db_query(derive->db, "drop_temporary", ""));
    scripts_exec(derive, "temp/");
    derive->temp_ready = !derive->db->error;
}

struct slice {
    int64_t first;
    int64_t last;
    int64_t events; /* of known producers */
    int64_t last_known;
};

static bool scripts_mark_due(struct derive *derive, struct span source, struct span kind)
{
    bool known = false;
    bool neutral = kind_is_neutral(derive, kind);
    for (size_t i = 0; i < derive->count; i++) {
        if (derive->scripts[i].source.data ? script_reads(&derive->scripts[i], source) : neutral)
            known = derive->scripts[i].due = true;
    }
    return known;
}

static struct slice slice_choose(struct derive *derive)
{
    struct db *db = derive->db;
    for (size_t i = 0; i < derive->count; i++)
        derive->scripts[i].due = false;

    int64_t derived = db_run(db, "meta_get", "s", "derived_event_id");
    struct slice slice = {derived + 1, db_run(db, "meta_get", "s", "last_event_id"), 0, 0};
    int64_t rows = 0;
    int64_t bytes = 0;
    sqlite3_stmt *event = db_query(db, "derive_slice", "i", derived);
    while (db_row(db, event)) {
        int64_t id = sqlite3_column_int64(event, 0);
        if (scripts_mark_due(derive, span_of((const char *)sqlite3_column_text(event, 1)),
                             span_of((const char *)sqlite3_column_text(event, 3)))) {
            slice.events++;
            slice.last_known = id;
            bytes += sqlite3_column_int64(event, 2);
        }
        if (++rows == SLICE_MAX_ROWS || slice.events == derive->slice_events ||
            bytes >= SLICE_MAX_BYTES) {
            slice.last = id;
            sqlite3_reset(event);
            break;
        }
    }
    return slice;
}

static int deadline_passed(void *context)
{
    const struct derive *derive = context;
    return clock_steady_us() > derive->deadline_us;
}

/* Returns the script that failed, or NULL. */
static const struct script *steps_run(struct derive *derive, struct slice slice)
{
    struct db *db = derive->db;
    const struct script *failed = NULL;
    derive->deadline_us = clock_steady_us() + SLICE_MAX_SECONDS * US_PER_SECOND;
    sqlite3_progress_handler(db->handle, CLOCK_CHECK_OPCODES, deadline_passed, derive);
    for (size_t i = 0; i < derive->count && !db->error; i++) {
        struct script *script = &derive->scripts[i];
        if (script->due && script_is_step(script))
            script_run(db, script, slice.first, slice.last);
        if (db->error)
            failed = script;
    }
    sqlite3_progress_handler(db->handle, 0, NULL, NULL);
    return failed;
}

/* Leaves a new transaction open, in which the slice's one event is listed as failed. */
static void failure_note(struct db *db, const struct script *script, int64_t event_id)
{
    char message[DB_MESSAGE_BYTES];
    memcpy(message, db->message, sizeof message);
    log_write(LOG_WARNING, "sql/%s cannot read event %" PRId64 ": %s", script->file->path, event_id,
              message);
    db_reset(db);
    db_begin(db, false);
    db_run(db, "derive_failure_add", "iss", event_id, script->file->path, message);
}

bool derive_step(struct derive *derive)
{
    struct db *db = derive->db;
    temp_prepare(derive);
    db_begin(db, false);
    struct slice slice = slice_choose(derive);
    meter_start(&derive->meter);
    const struct script *failed = steps_run(derive, slice);
    meter_end(&derive->meter);
    if (failed && db_error_is_logical(db)) {
        if (slice.events > 1) {
            derive->slice_events = slice.events / 2;
            db_reset(db);
            return true;
        }
        failure_note(db, failed, slice.last_known);
    } else if (derive->slice_events <= SLICE_MAX_EVENTS / 2) {
        derive->slice_events *= 2;
    }
    db_run(db, "meta_set", "si", "derived_event_id", slice.last);
    return db_commit(db);
}

bool derive_has_upkeep(struct derive *derive)
{
    (void)derive;
    return false;
}

bool derive_is_carrying(struct derive *derive)
{
    (void)derive;
    return false;
}

int64_t derive_bytes(const struct derive *derive)
{
    return derive->meter.total_bytes;
}

void derive_meter_start(struct derive *derive)
{
    meter_start(&derive->meter);
}

void derive_meter_end(struct derive *derive)
{
    meter_end(&derive->meter);
}

void derive_sweep(struct derive *derive)
{
    scripts_exec(derive, "sweep.sql");
}

static struct script script_of(const struct embedded_file *file)
{
    struct script script = {.file = file, .name = strstr(file->path, DERIVE) + strlen(DERIVE)};
    script.unprepared = file->text;
    if (text_starts(file->path, PRODUCERS)) {
        const char *source = file->path + strlen(PRODUCERS);
        script.source = (struct span){source, strcspn(source, "/")};
    }
    return script;
}

static void kinds_load(struct derive *derive, struct script *script)
{
    if (script_prepare_next(derive->db, script))
        while (db_row(derive->db, script->statements[0])) {
            buf_puts(&derive->kinds, (const char *)sqlite3_column_text(script->statements[0], 0));
            buf_putc(&derive->kinds, '\0');
        }
    memory_span(&derive->kinds);
}

struct derive *derive_new(struct db *db, const struct embedded_file *files)
{
    size_t total = 0;
    while (files[total].path)
        total++;
    struct derive *derive =
        memory_require(calloc(1, sizeof *derive + total * sizeof *derive->scripts));
    derive->db = derive->meter.db = db;
    derive->hash = migrate_hash(files, DERIVE);
    derive->slice_events = SLICE_MAX_EVENTS;
    for (size_t i = 0; i < total; i++)
        if (strstr(files[i].path, DERIVE))
            derive->scripts[derive->count++] = script_of(&files[i]);
    for (size_t i = 0; i < derive->count; i++)
        if (strcmp(derive->scripts[i].name, "kinds.sql") == 0)
            kinds_load(derive, &derive->scripts[i]);
    modules_register(db);

    int64_t stored_hash = db_run(db, "meta_get", "s", "derive_hash");
    if (stored_hash != derive->hash && !db->error) {
        if (stored_hash)
            log_write(LOG_NOTICE, "the derive scripts have changed: rebuilding the answers");
        derive_restart(derive);
    }
    return derive;
}

void derive_free(struct derive *derive)
{
    if (!derive)
        return;
    statements_drop(derive);
    buf_free(&derive->kinds);
    meter_reset(&derive->meter);
    free(derive);
}
