/* scripts.c: finds, prepares and runs the derive scripts. It knows no producer. */
#include "daemon/derive/scripts.h"

#include "common/str.h"
#include "daemon/base/functions/work.h"
#include "daemon/base/memory.h"
#include "daemon/derive/modules.h"

#include <assert.h>
#include <stdio.h>

#define PRODUCERS "producers/"

enum {
    MAX_FOLDERS = 64,
    MODEL_FOLDER = 0
};

struct script {
    const struct embedded_file *file;
    size_t folder;
    const char *name; /* its path within derive/ */
    /* Prepared one by one as they first run, since one may create what the next one reads. */
    const char *unprepared;
    size_t count;
    sqlite3_stmt **statements;
};

struct scripts {
    struct db *db;
    bool awake;
    struct buf kinds; /* the neutral ones, each after a byte with its length */
    size_t folders;
    struct span sources[MAX_FOLDERS];
    size_t count;
    struct script all[];
};

static size_t folder_find(const struct scripts *scripts, struct span source)
{
    for (size_t i = MODEL_FOLDER + 1; i < scripts->folders; i++)
        if (scripts->sources[i].len == source.len &&
            memcmp(scripts->sources[i].data, source.data, source.len) == 0)
            return i;
    return MODEL_FOLDER;
}

static bool kind_is_neutral(const struct scripts *scripts, struct span kind)
{
    const unsigned char *kinds = (const unsigned char *)scripts->kinds.data;
    for (size_t at = 0; at < scripts->kinds.len; at += 1U + kinds[at])
        if (kinds[at] == kind.len && memcmp(kinds + at + 1, kind.data, kind.len) == 0)
            return true;
    return false;
}

uint64_t scripts_readers(const struct scripts *scripts, struct span source, struct span kind)
{
    size_t folder = folder_find(scripts, source);
    return (uint64_t)(folder != MODEL_FOLDER) << folder | (uint64_t)kind_is_neutral(scripts, kind)
                                                              << MODEL_FOLDER;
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

static void parameter_bind(sqlite3_stmt *statement, const char *name, int64_t value)
{
    int index = sqlite3_bind_parameter_index(statement, name);
    if (index)
        sqlite3_bind_int64(statement, index, value);
}

static void script_run(struct db *db, struct script *script, const struct job *job)
{
    for (size_t i = 0; !db->error && (i < script->count || script_prepare_next(db, script)); i++) {
        parameter_bind(script->statements[i], ":first", job->first);
        parameter_bind(script->statements[i], ":last", job->mark);
        while (db_row(db, script->statements[i]))
            continue;
    }
}

static bool script_is_due(const struct script *script, const struct job *job)
{
    if (job->kind != JOB_SLICE)
        return strcmp(script->name, job->kind == JOB_SWEEP ? "sweep.sql" : "carry.sql") == 0;
    return script->name[0] >= '0' && script->name[0] <= '9' && job->readers >> script->folder & 1;
}

void scripts_run(struct scripts *scripts, const struct job *job, struct job_limits limits,
                 struct job_failure *failure)
{
    struct db *db = scripts->db;
    *failure = (struct job_failure){0};
    int value_bytes = sqlite3_limit(db->handle, SQLITE_LIMIT_LENGTH, limits.value_bytes);
    work_watch(db->handle, limits.work, limits.cpu_us);
    for (size_t i = 0; i < scripts->count && !db->error; i++) {
        struct script *script = &scripts->all[i];
        if (script_is_due(script, job))
            script_run(db, script, job);
        if (!db->error)
            continue;
        failure->code = db->error;
        snprintf(failure->script, sizeof failure->script, "%s", script->file->path);
        memcpy(failure->message, db->message, sizeof failure->message);
    }
    work_unwatch(db->handle);
    sqlite3_limit(db->handle, SQLITE_LIMIT_LENGTH, value_bytes);
}

void scripts_create_tables(struct scripts *scripts)
{
    struct db *db = scripts->db;
    for (size_t i = 0; i < scripts->count && !db->error; i++) {
        const struct script *script = &scripts->all[i];
        if (text_starts(script->name, "tables/") && !db_exec(db, script->file->text))
            log_write(LOG_ERR, "sql/%s failed: %s", script->file->path, db->message);
    }
}

/* A faulty file costs only its own producer, whose records are then listed as failures. */
void scripts_wake(struct scripts *scripts)
{
    struct db *db = scripts->db;
    if (scripts->awake)
        return;
    db_exec_result(db, db_query(db, "drop_temporary", ""));
    for (size_t i = 0; i < scripts->count && !db->error; i++) {
        const struct script *script = &scripts->all[i];
        if (text_starts(script->name, "temp/") && !db_exec(db, script->file->text) &&
            db_error_is_logical(db)) {
            log_write(LOG_ERR, "sql/%s failed: %s", script->file->path, db->message);
            db->error = 0;
        }
    }
    scripts->awake = !db->error;
}

static void statements_drop(struct scripts *scripts)
{
    for (size_t i = 0; i < scripts->count; i++) {
        struct script *script = &scripts->all[i];
        while (script->count)
            sqlite3_finalize(script->statements[--script->count]);
        free(script->statements);
        script->statements = NULL;
        script->unprepared = script->file->text;
    }
}

void scripts_rest(struct scripts *scripts)
{
    statements_drop(scripts);
    scripts->awake = false;
    /* Only a change of this setting closes the temporary database, and frees its pages. */
    db_exec(scripts->db, "PRAGMA temp_store = DEFAULT; PRAGMA temp_store = MEMORY");
}

static void kinds_load(struct scripts *scripts, struct script *script)
{
    if (!script_prepare_next(scripts->db, script))
        return;
    while (db_row(scripts->db, script->statements[0])) {
        const char *kind = (const char *)sqlite3_column_text(script->statements[0], 0);
        buf_printf(&scripts->kinds, "%c%s", (char)strlen(kind), kind);
    }
    memory_span(&scripts->kinds);
}

static size_t folder_of(struct scripts *scripts, const char *path)
{
    if (!text_starts(path, PRODUCERS))
        return MODEL_FOLDER;
    const char *name = path + strlen(PRODUCERS);
    struct span source = {name, strcspn(name, "/")};
    size_t folder = folder_find(scripts, source);
    if (folder != MODEL_FOLDER)
        return folder;
    assert(scripts->folders < MAX_FOLDERS);
    scripts->sources[scripts->folders] = source;
    return scripts->folders++;
}

static void script_add(struct scripts *scripts, const struct embedded_file *file, const char *name)
{
    struct script *script = &scripts->all[scripts->count++];
    *script = (struct script){file, folder_of(scripts, file->path), name, .unprepared = file->text};
    if (strcmp(name, "kinds.sql") == 0)
        kinds_load(scripts, script);
}

struct scripts *scripts_new(struct db *db, const struct embedded_file *files)
{
    size_t total = 0;
    while (files[total].path)
        total++;
    struct scripts *scripts =
        memory_require(calloc(1, sizeof *scripts + total * sizeof *scripts->all));
    scripts->db = db;
    scripts->folders = MODEL_FOLDER + 1;
    for (const struct embedded_file *file = files; file->path; file++) {
        const char *folder = strstr(file->path, SCRIPTS_FOLDER);
        if (folder)
            script_add(scripts, file, folder + strlen(SCRIPTS_FOLDER));
    }
    modules_register(db);
    return scripts;
}

void scripts_free(struct scripts *scripts)
{
    if (!scripts)
        return;
    statements_drop(scripts);
    buf_free(&scripts->kinds);
    free(scripts);
}
