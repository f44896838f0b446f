/*
 * derive.c: decides what is derived next. Writer thread only.
 *
 * Facts are applied in the order of their records, a slice of them in each transaction. Commits are
 * not durable: after a crash, or any failure, the extractor starts again from the watermark.
 */
#include "daemon/store/derive.h"

#include "common/clock.h"
#include "daemon/base/memory.h"
#include "daemon/derive/carry.h"
#include "daemon/derive/extract.h"
#include "daemon/derive/feed.h"
#include "daemon/derive/meter.h"
#include "daemon/derive/slice.h"
#include "daemon/store/counters.h"
#include "daemon/store/migrate.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

enum {
    WAIT_MS = 2,  /* for the next frame: less than a commit costs */
    SLICE_MS = 20 /* what an ack may have to wait for */
};

struct derive {
    struct db *db;
    const struct embedded_file *files;
    const struct extractor *const *readers;
    struct meter meter;
    struct metric_split split;
    int64_t hash;
    bool restart_due;
    struct slice *slice; /* NULL while at rest */
    struct feed *feed;
    struct span records; /* what is left of the frame in hand */
    int64_t frame_id;    /* its last event, or 0 if there is none */
    int64_t suspect_id;  /* it has killed the extractor once, but a kill can be another's fault */
    struct fault fault;  /* of the next record to set aside */
};

bool derive_reads(const struct derive *derive, struct span source, struct span kind)
{
    return extractor_find(derive->readers, source.data, kind.data) != NULL;
}

void derive_configure(struct derive *derive, const struct config *config)
{
    derive->split = config->metrics;
}

void derive_rest(struct derive *derive)
{
    feed_free(derive->feed);
    slice_free(derive->slice);
    derive->feed = NULL;
    derive->slice = NULL;
    derive->frame_id = 0;
}

bool derive_restart(struct derive *derive)
{
    struct db *db = derive->db;
    derive_rest(derive);
    meter_reset(&derive->meter);
    db_begin(db, true);
    carry_begin(db, derive->files);
    db_run(db, "meta_set", "si", "derive_hash", derive->hash);
    if (!db_commit(db))
        return false;
    derive->restart_due = false;
    return true;
}

static bool sweep_is_due(struct db *db)
{
    return db_run(db, "meta_get", "s", "sweeps_asked") !=
           db_run(db, "meta_get", "s", "sweeps_done");
}

static void death_judge(struct derive *derive, const struct feed_death *death)
{
    bool is_second = derive->suspect_id == death->event_id;
    derive->suspect_id = death->event_id;
    if (!death->event_id && is_second) {
        db_fail(derive->db, SQLITE_CANTOPEN, "%s", death->message);
    } else if (death->event_id && (is_second || death->is_final)) {
        derive->fault = (struct fault){death->event_id, "extractor"};
        memcpy(derive->fault.message, death->message, sizeof death->message);
    }
    derive_rest(derive);
}

/* Returns 1 if there is a frame in hand, and otherwise as feed_next() does. */
static int frame_await(struct derive *derive, int wait_ms, struct feed_death *death)
{
    return derive->frame_id
               ? 1
               : feed_next(derive->feed, wait_ms, &derive->records, &derive->frame_id, death);
}

/* Returns the new watermark. A death between frames is left for the next step to find. */
static int64_t frames_apply(struct derive *derive, int64_t derived_id, int64_t last_id, int wait_ms,
                            struct feed_death *death)
{
    int64_t until_us =
        derived_id < derive->fault.singly_id ? 0 : clock_steady_us() + SLICE_MS * US_PER_MS;
    do {
        if (!slice_apply(derive->slice, &derive->records, until_us, &derived_id, &derive->fault))
            return derived_id;
        derived_id = derive->frame_id > derived_id ? derive->frame_id : derived_id;
        derive->frame_id = 0;
    } while (derived_id < last_id && clock_steady_us() < until_us &&
             frame_await(derive, wait_ms, death) > 0);
    return derived_id;
}

static void facts_apply(struct derive *derive, bool may_wait)
{
    struct db *db = derive->db;
    int64_t derived_id = db_run(db, "meta_get", "s", "derived_event_id");
    if (!derive->feed && !(derive->feed = feed_start(db, derived_id, derive->fault.event_id)))
        return;
    int64_t last_id = db_run(db, "meta_get", "s", "last_event_id");
    feed_order(derive->feed, derived_id, last_id);

    struct feed_death death = {.event_id = -1};
    int wait_ms = may_wait ? WAIT_MS : 0;
    if (frame_await(derive, wait_ms, &death) > 0) {
        db_begin(db, false);
        meter_start(&derive->meter);
        slice_begin(derive->slice, derived_id + 1);
        derived_id = frames_apply(derive, derived_id, last_id, wait_ms, &death);
        slice_end(derive->slice, derived_id, &derive->fault);
        meter_end(&derive->meter);
        db_run(db, "meta_set", "si", "derived_event_id", derived_id);
        counters_advance(db, &derive->split);
        db_commit(db);
    }
    if (db_error_is_logical(db) && derive->fault.is_new) {
        db_reset(db);
        derive_rest(derive);
        derive->fault.is_new = false;
    } else if (death.event_id >= 0) {
        death_judge(derive, &death);
    }
}

static void upkeep_do(struct derive *derive)
{
    struct db *db = derive->db;
    enum carry_stage stage = carry_stage(db);
    db_begin(db, false);
    meter_start(&derive->meter);
    if (stage == CARRY_ROWS) {
        carry_advance(db);
    } else if (stage == CARRY_SCRIPTS) {
        slice_run(derive->slice, "carried");
        db_run(db, "meta_set", "si", "carry_stage", (int64_t)CARRY_DONE);
    } else {
        slice_run(derive->slice, "sweep");
        db_run(db, "meta_set", "si", "sweeps_done", db_run(db, "meta_get", "s", "sweeps_asked"));
    }
    meter_end(&derive->meter);
    db_commit(db);
}

bool derive_step(struct derive *derive, bool may_wait)
{
    struct db *db = derive->db;
    if (derive->restart_due)
        return derive_restart(derive);
    if (!derive->slice)
        derive->slice = slice_new(db, derive->files, derive->readers);
    if (derive_has_upkeep(derive))
        upkeep_do(derive);
    else
        facts_apply(derive, may_wait);
    if (!db->error)
        return true;
    /* The temporary tables cannot be dropped inside the transaction that failed. */
    int error = db->error;
    db_reset(db);
    derive_rest(derive);
    db->error = error;
    return false;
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

struct derive *derive_new(struct db *db, const struct embedded_file *files,
                          const struct extractor *const *readers)
{
    struct derive *derive = memory_require(calloc(1, sizeof *derive));
    *derive = (struct derive){db, files, readers, .meter.db = db, .suspect_id = -1};
    derive->hash =
        migrate_hash(files, "/derive/") ^ (int64_t)XXH3_64bits(CODE_DIGEST, sizeof CODE_DIGEST);
    int64_t stored_hash = db_run(db, "meta_get", "s", "derive_hash");
    if (stored_hash == derive->hash || db->error)
        return derive;
    if (stored_hash)
        log_write(LOG_NOTICE, "deriving has changed: rebuilding the answers");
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
    derive_rest(derive);
    meter_reset(&derive->meter);
    free(derive);
}
