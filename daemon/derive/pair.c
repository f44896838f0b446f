/* pair.c: takes a slice's steps in the order of logging, and gives each record its compile. */
#include "daemon/derive/pair.h"

#include "daemon/derive/compiles.h"
#include "daemon/derive/spans.h"

#include <assert.h>

#define MARK_COLUMNS                                                                               \
    "id, run_id, process_id, thread, time_us, compile_id, name, detail, mark, forward_only, "      \
    "role, source, entry"

enum {
    MARK_KIND = 8,
    MARK_FORWARD_ONLY,
    MARK_ROLE,
    MARK_SOURCE,
    MARK_ENTRY
};

enum {
    TRUST_MESSAGE = 2,
    TRUST_RECORD = 3,
    CACHED_ID_BYTES = 32
};

struct pairing {
    struct db *db;
    struct spans *spans;
    int64_t step_id; /* the last compile step, and its compile */
    int64_t step_row_id;
    /* The last search, since a compile's records come together. */
    struct {
        int64_t process_id;
        int64_t manner;
        char compile_id[CACHED_ID_BYTES];
        int64_t row_id;
    } found;
};

static const char *text_at(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

static bool text_is(const char *text, const char *expected)
{
    return text && strcmp(text, expected) == 0;
}

static int64_t named_compile(struct pairing *pairing, const struct mark *mark, bool forward_only,
                             int64_t least_trust)
{
    if (!mark->compile_id)
        return 0;
    int64_t manner = least_trust * 2 + forward_only;
    if (pairing->found.process_id != mark->process_id || pairing->found.manner != manner ||
        !text_is(mark->compile_id, pairing->found.compile_id)) {
        struct compile_key key = {mark->run_id, mark->process_id, span_of(mark->compile_id)};
        pairing->found.row_id = compile_find(pairing->db, key, forward_only, least_trust);
        pairing->found.process_id = key.compile_id.len < CACHED_ID_BYTES ? mark->process_id : 0;
        pairing->found.manner = manner;
        sqlite3_snprintf(CACHED_ID_BYTES, pairing->found.compile_id, "%s", mark->compile_id);
    }
    return pairing->found.row_id;
}

/* An adopting compile yields only to one that began within it. An older id is from before a reset.
 */
static struct owner owner_of(struct pairing *pairing, const struct mark *mark, bool forward_only,
                             struct owner around)
{
    int64_t named = named_compile(pairing, mark, forward_only, TRUST_RECORD);
    bool inherits = !mark->compile_id || (around.adopts && around.row_id >= named);
    return inherits ? around : (struct owner){named, false};
}

static int64_t joinable_compile(struct pairing *pairing, const struct mark *mark)
{
    return db_run(pairing->db, "compile_joinable", "iii", mark->run_id, mark->process_id,
                  mark->time_us);
}

static struct owner compile_enter(struct pairing *pairing, const struct mark *mark,
                                  sqlite3_stmt *row, bool joins)
{
    int64_t joined = joins ? joinable_compile(pairing, mark) : 0;
    int64_t row_id = joined ? joined : mark->id;
    db_run(pairing->db, "compile_enter", "iiiisissi", row_id, mark->id, mark->run_id,
           mark->process_id, mark->compile_id, mark->time_us, text_at(row, MARK_SOURCE),
           text_at(row, MARK_ENTRY), (int64_t)joins);
    pairing->found.process_id = 0;
    return (struct owner){row_id, true};
}

static void begin_take(struct pairing *pairing, const struct mark *mark, sqlite3_stmt *row)
{
    const char *role = text_at(row, MARK_ROLE);
    struct surroundings around = spans_around(pairing->spans, mark);
    int64_t other = around.in_process.row_id;
    bool joins = text_is(role, "joins") && (!other || other == joinable_compile(pairing, mark));
    if (!around.in_thread.row_id && (joins || text_is(role, "opens")))
        spans_begin(pairing->spans, mark, compile_enter(pairing, mark, row, joins), ROLE_TIMES);
    else
        spans_begin(
            pairing->spans, mark,
            owner_of(pairing, mark, sqlite3_column_int(row, MARK_FORWARD_ONLY), around.in_process),
            text_is(role, "waits") ? ROLE_WAITS : ROLE_NONE);
}

static void end_take(struct pairing *pairing, const struct mark *mark, sqlite3_stmt *row)
{
    int64_t span_id = spans_end(pairing->spans, mark);
    if (span_id && text_is(text_at(row, MARK_ROLE), "tells"))
        db_run(pairing->db, "span_pair", "ii", mark->id, span_id);
}

static void record_note(struct pairing *pairing, const struct mark *mark, int64_t owner_id,
                        const char *inside)
{
    int64_t step_row_id = pairing->step_id == mark->id ? pairing->step_row_id : 0;
    if (owner_id || step_row_id || inside)
        db_run(pairing->db, "record_pair", "iiis", mark->id, owner_id, step_row_id, inside);
}

static void record_take(struct pairing *pairing, const struct mark *mark, sqlite3_stmt *row)
{
    struct surroundings around = spans_around(pairing->spans, mark);
    int64_t owner_id = owner_of(pairing, mark, false, around.in_process).row_id;
    if (!owner_id && !mark->compile_id) {
        owner_id = joinable_compile(pairing, mark);
        if (owner_id && text_is(text_at(row, MARK_ROLE), "seals"))
            db_run(pairing->db, "compile_seal", "ii", owner_id, mark->id);
    }
    record_note(pairing, mark, owner_id, around.name);
}

static void mark_take(struct pairing *pairing, sqlite3_stmt *row)
{
    struct mark mark = {sqlite3_column_int64(row, 0),
                        sqlite3_column_int64(row, 1),
                        sqlite3_column_int64(row, 2),
                        sqlite3_column_int64(row, 3),
                        sqlite3_column_int64(row, 4),
                        text_at(row, 5),
                        text_at(row, 6),
                        text_at(row, 7)};
    const char *kind = text_at(row, MARK_KIND);
    if (text_is(kind, "B"))
        begin_take(pairing, &mark, row);
    else if (text_is(kind, "E"))
        end_take(pairing, &mark, row);
    else if (text_is(kind, "record"))
        record_take(pairing, &mark, row);
    else if (text_is(kind, "message"))
        record_note(pairing, &mark, named_compile(pairing, &mark, true, TRUST_MESSAGE), NULL);
}

/* Preparing this costs more than a small slice does, so it stays among the connection's own. */
static sqlite3_stmt *rows_of(struct db *db, const char *columns, sqlite3_value *table)
{
    char *sql = sqlite3_mprintf("SELECT %s FROM \"%w\" ORDER BY id", columns,
                                (const char *)sqlite3_value_text(table));
    if (!db_check(db, sql ? SQLITE_OK : SQLITE_NOMEM) || !sql) {
        sqlite3_free(sql);
        return NULL;
    }
    sqlite3_stmt *rows = NULL;
    for (size_t i = 0; !rows && i < db->statement_count; i++)
        if (text_is(sqlite3_sql(db->statements[i].statement), sql))
            rows = db->statements[i].statement;
    if (!rows && db_check(db, sqlite3_prepare_v2(db->handle, sql, -1, &rows, NULL))) {
        assert(db->statement_count < DB_MAX_STATEMENTS);
        db->statements[db->statement_count].name = columns;
        db->statements[db->statement_count++].statement = rows;
    }
    sqlite3_free(sql);
    return rows;
}

static void sql_pair_steps(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct db *db = sqlite3_user_data(context);
    struct pairing pairing = {.db = db, .spans = spans_new(db)};
    sqlite3_stmt *step = rows_of(db, COMPILE_STEP_COLUMNS, argv[0]);
    sqlite3_stmt *mark = rows_of(db, MARK_COLUMNS, argv[1]);
    db_run(db, "records_unpair", "");
    db_run(db, "spans_unpair", "");
    bool has_step = db_row(db, step);
    bool has_mark = db_row(db, mark);
    while (has_step || has_mark) {
        if (has_step &&
            (!has_mark || sqlite3_column_int64(step, 0) <= sqlite3_column_int64(mark, 0))) {
            pairing.step_id = sqlite3_column_int64(step, 0);
            pairing.step_row_id = compile_step(db, step);
            pairing.found.process_id = 0;
            has_step = db_row(db, step);
        } else {
            mark_take(&pairing, mark);
            has_mark = db_row(db, mark);
        }
    }
    spans_finish(pairing.spans);
    if (db->error)
        sqlite3_result_error_code(context, db->error);
}

int pair_register(struct db *db)
{
    return sqlite3_create_function(db->handle, "pair_steps", 2, SQLITE_UTF8 | SQLITE_DIRECTONLY, db,
                                   sql_pair_steps, NULL, NULL);
}
