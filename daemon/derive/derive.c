/*
 * derive.c: decides what is derived next, and where. Writer thread only.
 *
 * A job is first tried here, within the little work that an ack may wait for. A slice that fails
 * is halved until one record is left, and a record that is merely heavy goes to a worker process.
 * Only that worker's counted work, or an error, sets a record aside: where a job runs changes no
 * row. Commits are not durable: after a crash the job is done again.
 */
#include "daemon/store/derive.h"

#include "common/clock.h"
#include "daemon/base/functions/work.h"
#include "daemon/base/memory.h"
#include "daemon/derive/apart.h"
#include "daemon/derive/carry.h"
#include "daemon/derive/meter.h"
#include "daemon/derive/slice.h"
#include "daemon/store/counters.h"
#include "daemon/store/migrate.h"

#include <inttypes.h>

#define OVER_LIMIT "it needs more work than a record of its size is allowed"
#define SLICE_AIMED_WORK (JOB_WRITER_WORK / 2)

enum {
    WRITER_CPU_MS = 100,
    /* A worker can be killed for another's fault, as when memory is short. */
    DEATHS_TO_SET_ASIDE = 2,
    /* Each record of a run that passes the limit halves it for the next, this many times. */
    MAX_HALVINGS = 4
};

struct derive {
    struct db *db;
    struct scripts *scripts;
    struct meter meter;
    int64_t hash;
    bool restart_due;
    int64_t slice_events;
    int64_t failed_id; /* the end of the last slice that failed */
    /* The last daemon left work undone, and that work may be what killed it. */
    bool wary;
    int64_t wary_id;
    bool sweeps_are_heavy;
    struct apart *apart;
    struct job job; /* the worker's */
    int deaths;
};

bool derive_reads(const struct derive *derive, struct span source, struct span kind)
{
    return scripts_readers(derive->scripts, source, kind) != 0;
}

static void worker_dismiss(struct derive *derive)
{
    apart_free(derive->apart);
    derive->apart = NULL;
}

static bool pieces_remain(struct db *db)
{
    return db_run(db, "pieces_exist", "") && db_run(db, "pieces_any", "");
}

bool derive_restart(struct derive *derive)
{
    struct db *db = derive->db;
    worker_dismiss(derive);
    scripts_rest(derive->scripts);
    meter_reset(&derive->meter);
    db_begin(db, true);
    /* Rows are carried as of a watermark, so a job that is half applied is finished first. */
    while (pieces_remain(db))
        apart_apply(db);
    carry_begin(db, derive->scripts);
    db_run(db, "meta_set", "si", "derive_hash", derive->hash);
    if (!db_commit(db))
        return false;
    derive->restart_due = derive->wary = false;
    derive->failed_id = derive->wary_id = 0;
    return true;
}

static bool sweep_is_due(struct db *db)
{
    return db_run(db, "meta_get", "s", "sweeps_asked") !=
           db_run(db, "meta_get", "s", "sweeps_done");
}

static struct job job_choose(struct derive *derive)
{
    struct db *db = derive->db;
    if (carry_stage(db) == CARRY_SCRIPTS)
        return (struct job){.kind = JOB_CARRY, .mark = CARRY_DONE};
    if (sweep_is_due(db))
        return (struct job){.kind = JOB_SWEEP, .mark = db_run(db, "meta_get", "s", "sweeps_asked")};
    struct job slice = slice_choose(db, derive->scripts, derive->slice_events);
    if (derive->wary && slice.events) {
        derive->wary = false;
        derive->wary_id = slice.last_read;
    }
    return slice;
}

static bool job_is_for_worker(const struct derive *derive, const struct job *job)
{
    if (job->kind != JOB_SLICE)
        return derive->wary || (job->kind == JOB_SWEEP && derive->sweeps_are_heavy);
    return job->events && (job->first <= derive->wary_id || job->bytes > JOB_WRITER_VALUE_BYTES);
}

/* No record's limit is below that of a slice, so no record is saved by its company. */
static int64_t job_work_limit(struct db *db, const struct job *job)
{
    if (job->kind != JOB_SLICE)
        return 0;
    if (job->events > 1)
        return JOB_RECORD_WORK >> MAX_HALVINGS;
    int64_t halvings =
        db_run(db, "failures_alike", "isi", job->last_read, OVER_LIMIT, (int64_t)MAX_HALVINGS);
    return (JOB_RECORD_WORK + job->bytes * JOB_WORK_PER_BYTE) >> halvings;
}

static void job_hand_over(struct derive *derive, const struct job *job)
{
    derive->job = *job;
    derive->apart = apart_start(derive->db, job, job_work_limit(derive->db, job));
}

static void slice_halve(struct derive *derive, const struct job *slice)
{
    derive->slice_events = slice->events / 2;
    derive->failed_id = slice->last_read;
}

/* After a slice that was derived with `work`. */
static void slice_resize(struct derive *derive, const struct job *slice, int64_t work)
{
    int64_t events = derive->slice_events << (slice->mark >= derive->failed_id);
    int64_t affordable = 1 + slice->events * SLICE_AIMED_WORK / (work + 1);
    if (work > SLICE_AIMED_WORK / 4 && affordable < events)
        events = affordable;
    derive->slice_events = events < SLICE_MAX_EVENTS ? events : SLICE_MAX_EVENTS;
}

static void job_give_up(struct db *db, const struct job *job, const struct job_failure *failure)
{
    const char *message = failure->code == SQLITE_INTERRUPT ? OVER_LIMIT : failure->message;
    db_begin(db, false);
    if (job->kind == JOB_SLICE) {
        log_write(LOG_WARNING, "%s cannot read event %" PRId64 ": %s", failure->script,
                  job->last_read, message);
        db_run(db, "derive_failure_add", "iss", job->last_read, failure->script, message);
    } else {
        log_write(LOG_ERR, "%s failed: %s", failure->script, message);
    }
    db_run(db, "meta_set", "si", job_mark_name(job), job->mark);
    db_commit(db);
}

static bool failure_is_of_size(const struct job_failure *failure)
{
    return failure->code == SQLITE_INTERRUPT || failure->code == SQLITE_TOOBIG ||
           failure->code == SQLITE_NOMEM;
}

static void job_fail(struct derive *derive, const struct job *job,
                     const struct job_failure *failure, bool is_final)
{
    struct db *db = derive->db;
    db_fail(db, failure->code, "%s", failure->message);
    if (!db_error_is_logical(db) && !failure_is_of_size(failure))
        return;
    db_reset(db);
    if (job->events > 1) {
        slice_halve(derive, job);
    } else if (is_final || !failure_is_of_size(failure)) {
        job_give_up(db, job, failure);
    } else {
        derive->sweeps_are_heavy |= job->kind == JOB_SWEEP;
        job_hand_over(derive, job);
    }
}

static void job_try(struct derive *derive, const struct job *job)
{
    static const struct job_limits limits = {JOB_WRITER_WORK, WRITER_CPU_MS * US_PER_MS,
                                             JOB_WRITER_VALUE_BYTES};
    struct db *db = derive->db;
    struct job_failure failure;
    if (job->readers || job->kind != JOB_SLICE)
        scripts_wake(derive->scripts);
    db_begin(db, false);
    meter_start(&derive->meter);
    scripts_run(derive->scripts, job, limits, &failure);
    meter_end(&derive->meter);
    int64_t work = work_done();
    db_run(db, "meta_add", "si", "derive_work", work);
    db_run(db, "meta_set", "si", job_mark_name(job), job->mark);
    counters_advance(db);
    if (failure.code)
        job_fail(derive, job, &failure, false);
    else if (db_commit(db) && job->events)
        slice_resize(derive, job, work);
}

static void worker_attend(struct derive *derive)
{
    struct job_failure failure;
    enum apart_state state = apart_poll(derive->apart, &failure);
    if (state == APART_RUNNING)
        return;
    worker_dismiss(derive);
    if (state == APART_DIED && derive->job.events <= 1 && ++derive->deaths < DEATHS_TO_SET_ASIDE)
        return;
    derive->deaths = 0;
    if (state == APART_FAILED || state == APART_DIED)
        job_fail(derive, &derive->job, &failure, true);
}

static void rows_move(struct derive *derive, void (*move)(struct db *))
{
    db_begin(derive->db, false);
    meter_start(&derive->meter);
    move(derive->db);
    meter_end(&derive->meter);
    counters_advance(derive->db);
    db_commit(derive->db);
}

static void job_start(struct derive *derive)
{
    struct job job = job_choose(derive);
    if (job_is_for_worker(derive, &job))
        job_hand_over(derive, &job);
    else
        job_try(derive, &job);
}

bool derive_step(struct derive *derive)
{
    struct db *db = derive->db;
    if (derive->restart_due)
        derive_restart(derive);
    else if (derive->apart)
        worker_attend(derive);
    else if (db_run(db, "pieces_any", ""))
        rows_move(derive, apart_apply);
    else if (carry_stage(db) == CARRY_ROWS)
        rows_move(derive, carry_advance);
    else
        job_start(derive);
    return !db->error;
}

bool derive_is_carrying(struct derive *derive)
{
    return derive->restart_due || carry_stage(derive->db) != CARRY_DONE;
}

bool derive_has_upkeep(struct derive *derive)
{
    return derive_is_carrying(derive) || sweep_is_due(derive->db);
}

void derive_sweep(struct derive *derive)
{
    db_run(derive->db, "meta_add", "si", "sweeps_asked", INT64_C(1));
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

void derive_rest(struct derive *derive)
{
    scripts_rest(derive->scripts);
    meter_reset(&derive->meter);
}

struct derive *derive_new(struct db *db, const struct embedded_file *files)
{
    struct derive *derive = memory_require(calloc(1, sizeof *derive));
    derive->db = derive->meter.db = db;
    derive->scripts = scripts_new(db, files);
    derive->hash = migrate_hash(files, SCRIPTS_FOLDER);
    derive->slice_events = SLICE_MAX_EVENTS;
    derive->wary = derive_has_upkeep(derive) || db_run(db, "meta_get", "s", "derived_event_id") <
                                                    db_run(db, "meta_get", "s", "last_event_id");
    int64_t stored_hash = db_run(db, "meta_get", "s", "derive_hash");
    if (stored_hash == derive->hash || db->error)
        return derive;
    if (stored_hash)
        log_write(LOG_NOTICE, "the derive scripts have changed: rebuilding the answers");
    /* If that fails, records are still stored, and each derive_step() tries again. */
    derive->restart_due = true;
    if (!derive_restart(derive))
        db_reset(db);
    return derive;
}

void derive_free(struct derive *derive)
{
    if (!derive)
        return;
    worker_dismiss(derive);
    scripts_free(derive->scripts);
    meter_reset(&derive->meter);
    free(derive);
}
