/*
 * slice.c: chooses a range of event ids. Steps read the whole range, so it never holds an event
 * that must be passed over: one whose rows were carried, or whose run is being removed.
 */
#include "daemon/derive/slice.h"

enum {
    SLICE_MAX_ROWS = 16384,
    SLICE_MAX_BYTES = JOB_WRITER_VALUE_BYTES
};

enum {
    COLUMN_ID,
    COLUMN_RUN,
    COLUMN_SOURCE,
    COLUMN_KIND,
    COLUMN_BYTES
};

struct choice {
    struct db *db;
    struct job job;
    int64_t run_id;
    int64_t passed_id; /* that run's events up to here are passed over */
};

static struct span column_span(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return (struct span){text, (size_t)sqlite3_column_bytes(row, column)};
}

static bool event_is_passed(struct choice *choice, sqlite3_stmt *event)
{
    int64_t run_id = sqlite3_column_int64(event, COLUMN_RUN);
    if (run_id != choice->run_id)
        choice->passed_id = db_run(choice->db, "run_passed_id", "i", run_id);
    choice->run_id = run_id;
    return sqlite3_column_int64(event, COLUMN_ID) <= choice->passed_id;
}

/* Returns false if the event belongs to a later slice. */
static bool event_take(struct choice *choice, sqlite3_stmt *event, uint64_t readers)
{
    struct job *job = &choice->job;
    int64_t id = sqlite3_column_int64(event, COLUMN_ID);
    int64_t bytes = sqlite3_column_int64(event, COLUMN_BYTES);
    bool passed = event_is_passed(choice, event);
    if (job->events && (passed || job->bytes + bytes > SLICE_MAX_BYTES))
        return false;
    if (!job->events)
        job->first = id + passed;
    if (!passed) {
        job->events++;
        job->last_read = id;
        job->bytes += bytes;
        job->readers |= readers;
    }
    return true;
}

struct job slice_choose(struct db *db, const struct scripts *scripts, int64_t max_events)
{
    int64_t derived = db_run(db, "meta_get", "s", "derived_event_id");
    struct choice choice = {db, .job.mark = db_run(db, "meta_get", "s", "last_event_id")};
    int64_t rows = 0;
    int64_t bytes = 0;
    sqlite3_stmt *event = db_query(db, "derive_slice", "i", derived);
    while (db_row(db, event)) {
        uint64_t readers = scripts_readers(scripts, column_span(event, COLUMN_SOURCE),
                                           column_span(event, COLUMN_KIND));
        bool full =
            rows++ == SLICE_MAX_ROWS || choice.job.events == max_events || bytes > SLICE_MAX_BYTES;
        if (full || (readers && !event_take(&choice, event, readers))) {
            choice.job.mark = sqlite3_column_int64(event, COLUMN_ID) - 1;
            sqlite3_reset(event);
            break;
        }
        bytes += sqlite3_column_int64(event, COLUMN_BYTES);
    }
    return choice.job;
}
