/*
 * trim.c: a run has parts: its records with their blobs, and its rows in each derived table. The
 * largest part gives up its oldest rows. So the small tables, which hold the run's totals, stay
 * whole until they are what fills it, and no producer needs naming here.
 */
#include "daemon/store/trim.h"

#include "common/clock.h"
#include "daemon/base/memory.h"
#include "daemon/store/charge.h"
#include "daemon/store/retain.h"

#define RECORDS "raw_events"

enum {
    STEP_ROWS = 4096,
    STEP_BLOBS = 512,
    STEP_BYTES = 4 << 20,
    STEPS_PER_PART = 4 /* so that a part is not cut far below the next largest */
};

struct trim {
    struct db *db;
    int64_t run_id;
    char part[128];
    int64_t part_bytes;
    int64_t wanted_bytes;
    int64_t records;
};

/* Frees blobs that only trimmed events used. Returns whether there were any. */
static bool blobs_free_stale(struct trim *trim)
{
    int64_t id = 0;
    int count = 0;
    while (count < STEP_BLOBS && (id = db_run(trim->db, "trim_blob_use", "i", trim->run_id))) {
        retain_release_blob(trim->db, trim->run_id, id);
        count++;
    }
    return count > 0;
}

/* The last event to go. Sets `row_bytes` to what the events' own rows take. */
static int64_t horizon_find(struct trim *trim, int64_t *row_bytes)
{
    struct db *db = trim->db;
    sqlite3_stmt *event = db_query(db, "trim_events", "ii", trim->run_id, (int64_t)STEP_ROWS);
    sqlite3_stmt *use = db_query(db, "trim_blobs", "i", trim->run_id);
    bool has_use = db_row(db, use);
    int64_t id = 0;
    int64_t blob_bytes = 0;
    int blobs = 0;
    while (*row_bytes + blob_bytes < trim->wanted_bytes && blobs < STEP_BLOBS &&
           db_row(db, event)) {
        id = sqlite3_column_int64(event, 0);
        *row_bytes += charge_event(sqlite3_column_int64(event, 1));
        for (; has_use && blobs < STEP_BLOBS && sqlite3_column_int64(use, 0) <= id; blobs++) {
            blob_bytes += charge_blob(sqlite3_column_int64(use, 1));
            has_use = db_row(db, use);
        }
    }
    sqlite3_reset(event);
    sqlite3_reset(use);
    return id;
}

static enum trim_result records_trim(struct trim *trim)
{
    struct db *db = trim->db;
    if (blobs_free_stale(trim))
        return TRIM_MORE;
    int64_t row_bytes = 0;
    int64_t last_id = horizon_find(trim, &row_bytes);
    if (!last_id)
        return TRIM_WAITS;

    int64_t revision = db_run(db, "revision_next", "");
    db_run(db, "trim_count_losses", "iii", trim->run_id, last_id, clock_wall_us());
    db_run(db, "trim_count_streams", "iii", trim->run_id, last_id, revision);
    db_run(db, "trim_events_remove", "ii", trim->run_id, last_id);
    trim->records = sqlite3_changes(db->handle);
    db_run(db, "trim_count_run", "iii", trim->run_id, trim->records, revision);
    db_run(db, "run_shrink", "ii", trim->run_id, row_bytes);
    db_run(db, "trim_note", "isii", trim->run_id, RECORDS, trim->records, last_id);
    blobs_free_stale(trim);
    return TRIM_MORE;
}

/* Runs a statement of trim_statements. Returns the rows that it gave, and their highest value. */
static int64_t rows_take(struct trim *trim, sqlite3_stmt *statement, int64_t *id, int64_t most)
{
    int64_t rows = 0;
    sqlite3_bind_int64(statement, 1, trim->run_id);
    sqlite3_bind_int64(statement, 2, *id);
    sqlite3_bind_int64(statement, 3, most);
    for (; db_row(trim->db, statement); rows++)
        if (sqlite3_column_int64(statement, 0) > *id)
            *id = sqlite3_column_int64(statement, 0);
    return rows;
}

static sqlite3_stmt *statement_make(struct trim *trim, int column)
{
    struct db *db = trim->db;
    sqlite3_stmt *statement = NULL;
    sqlite3_stmt *texts = db_query(db, "trim_statements", "s", trim->part);
    while (db_row(db, texts))
        db_check(db,
                 sqlite3_prepare_v2(db->handle, (const char *)sqlite3_column_text(texts, column),
                                    -1, &statement, NULL));
    return statement;
}

/* A walk by rowid from where the last one ended needs no index on the rows' age. */
static int64_t walk_start(struct trim *trim)
{
    int64_t id = db_run(trim->db, "trim_place", "is", trim->run_id, trim->part);
    sqlite3_stmt *find = id ? NULL : statement_make(trim, 0);
    if (find)
        rows_take(trim, find, &id, 0);
    sqlite3_finalize(find);
    return id;
}

static int64_t part_freed_bytes(struct trim *trim)
{
    return trim->part_bytes - db_run(trim->db, "trim_part_bytes", "is", trim->run_id, trim->part);
}

static void rows_trim(struct trim *trim, struct derive *derive)
{
    struct db *db = trim->db;
    bool resumes = db_run(db, "trim_place", "is", trim->run_id, trim->part);
    int64_t id = walk_start(trim);
    sqlite3_stmt *remove = statement_make(trim, 1);
    int64_t count = 0;
    int64_t rows = 1;
    while (rows && count < STEP_ROWS && part_freed_bytes(trim) < trim->wanted_bytes) {
        derive_meter_start(derive);
        count += rows = remove ? rows_take(trim, remove, &id, 1 + count / 2) : 0;
        derive_meter_end(derive);
    }
    sqlite3_finalize(remove);

    /* A row may be written behind the walk, so only a fresh one shows that none is left. */
    db_run(db, "trim_note", "isii", trim->run_id, trim->part, count, rows ? id : 0);
    db_run(db, "trim_count_run", "iii", trim->run_id, INT64_C(0), db_run(db, "revision_next", ""));
    if (rows || resumes)
        return;
    db_run(db, "trim_part_forget", "is", trim->run_id, trim->part);
    derive_sweep(derive);
}

static void part_choose(struct trim *trim)
{
    sqlite3_stmt *row = db_query(trim->db, "trim_largest_part", "i", trim->run_id);
    while (db_row(trim->db, row)) {
        sqlite3_snprintf(sizeof trim->part, trim->part, "%s", sqlite3_column_text(row, 0));
        trim->part_bytes = sqlite3_column_int64(row, 1);
    }
    if (trim->wanted_bytes > 1 + trim->part_bytes / STEPS_PER_PART)
        trim->wanted_bytes = 1 + trim->part_bytes / STEPS_PER_PART;
    if (trim->wanted_bytes > STEP_BYTES)
        trim->wanted_bytes = STEP_BYTES;
}

enum trim_result trim_step(struct db *db, struct derive *derive, int64_t run_id, int64_t kept_bytes,
                           int64_t *records)
{
    struct trim trim = {.db = db, .run_id = run_id};
    trim.wanted_bytes = db_run(db, "trim_run_bytes", "i", run_id) - kept_bytes;
    if (trim.wanted_bytes <= 0)
        return db->error ? TRIM_MORE : TRIM_DONE;

    enum trim_result result = TRIM_MORE;
    db_begin(db, false);
    part_choose(&trim);
    if (!trim.part[0])
        result = TRIM_SPENT;
    else if (strcmp(trim.part, RECORDS) == 0)
        result = records_trim(&trim);
    else
        rows_trim(&trim, derive);
    if (!db_commit(db))
        return TRIM_MORE;
    *records += trim.records;
    return result;
}
