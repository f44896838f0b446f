/* store.c: puts the store's parts together, and decides when each chore is due. Writer only. */
#include "daemon/store/store.h"

#include "common/clock.h"
#include "daemon/base/functions/functions.h"
#include "daemon/base/memory.h"
#include "daemon/store/blob_functions.h"
#include "daemon/store/migrate.h"
#include "daemon/store/retain.h"
#include "daemon/store/wal.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PLAN_EVERY_SECONDS = 60,
    PLANS_PER_BUDGET = 64,
    RETRY_MS = 250
};

/* A problem lasts until the kind of work that met it succeeds. */
enum work {
    WORK_NONE,
    WORK_CHECKPOINT,
    WORK_RETAIN,
    WORK_DERIVE,
    WORK_BATCH
};

struct store {
    struct db db;
    struct blobs *blobs;
    struct events *events;
    struct derive *derive;
    struct wal wal;
    struct retention_limits limits;
    struct store_stats stats;
    enum work failing;
    bool purging;
    int64_t plan_due_us;
    int64_t planned_at_bytes;
};

static void stats_refresh(struct store *store)
{
    struct db *db = &store->db;
    struct store_stats stats = store->stats;
    stats.last_event_id = db_run(db, "meta_get", "s", "last_event_id");
    stats.derived_event_id = db_run(db, "meta_get", "s", "derived_event_id");
    stats.forwarded_event_id = db_run(db, "meta_get", "s", "forwarded_event_id");
    stats.forwarded_us = db_run(db, "meta_get", "s", "forwarded_us");
    stats.derive_failures = db_run(db, "derive_failure_count", "");
    if (!db->error)
        store->stats = stats;
}

static void problem_set(struct store *store, enum work work)
{
    static const char *const verbs[] = {[WORK_CHECKPOINT] = "checkpoint",
                                        [WORK_RETAIN] = "remove old runs",
                                        [WORK_DERIVE] = "derive answers",
                                        [WORK_BATCH] = "store records"};
    bool corrupt = (store->db.error & 0xff) == SQLITE_CORRUPT;
    char problem[sizeof store->stats.problem];
    snprintf(problem, sizeof problem, "cannot %s: %s%s", verbs[work], store->db.message,
             corrupt ? "; restore a backup" : "");
    if (strcmp(problem, store->stats.problem) != 0)
        log_write(LOG_ERR, "%s. Trying again", problem);
    memcpy(store->stats.problem, problem, sizeof problem);
    store->failing = work;
}

/* Ends a piece of work: notes or clears its problem. Returns whether it succeeded. */
static bool work_end(struct store *store, enum work work)
{
    bool ok = !store->db.error;
    if (!ok && work >= store->failing) {
        problem_set(store, work);
    } else if (ok && work == store->failing) {
        log_write(LOG_NOTICE, "the database can be written again");
        store->stats.problem[0] = '\0';
        store->failing = WORK_NONE;
    }
    if (ok && work != WORK_CHECKPOINT)
        stats_refresh(store);
    if (store->db.error)
        db_reset(&store->db);
    return ok;
}

bool store_batch(struct store *store, const struct record *first)
{
    int64_t bytes = store->stats.totals.stored_bytes;
    batch_store(&store->db, store->events, store->derive, first, &store->stats.totals);
    store->stats.commits += store->stats.totals.stored_bytes != bytes;
    return work_end(store, WORK_BATCH);
}

bool store_derive(struct store *store)
{
    if (store->stats.derived_event_id >= store->stats.last_event_id &&
        !derive_has_upkeep(store->derive))
        return false;
    store->purging |= derive_has_upkeep(store->derive);
    derive_step(store->derive);
    return work_end(store, WORK_DERIVE);
}

static json_t *runs_remove(struct store *store, const struct retain_request *request)
{
    json_t *removed = retain_plan(&store->db, request);
    if (!removed || request->dry_run)
        return removed;
    size_t index;
    json_t *run;
    json_array_foreach (removed, index, run)
        log_write(LOG_INFO, "removing run %" JSON_INTEGER_FORMAT " (%s)",
                  json_integer_value(json_object_get(run, "id")),
                  json_string_value(json_object_get(run, "reason")));
    store->stats.removed_runs += (int64_t)json_array_size(removed);
    store->purging = true;
    return removed;
}

static int64_t plan_interval_us(const struct retention_limits *limits)
{
    int64_t interval_us = PLAN_EVERY_SECONDS * US_PER_SECOND;
    if (limits->age_us && limits->age_us / 2 < interval_us)
        interval_us = limits->age_us / 2;
    if (limits->payload_age_us && limits->payload_age_us / 2 < interval_us)
        interval_us = limits->payload_age_us / 2;
    return interval_us > RETRY_MS * US_PER_MS ? interval_us : RETRY_MS * US_PER_MS;
}

/* Sizes mean little while removed runs still have rows, so a plan waits for those. */
static void retention_advance(struct store *store)
{
    int64_t grown = store->stats.totals.stored_bytes - store->planned_at_bytes;
    bool due = clock_steady_us() >= store->plan_due_us ||
               (store->limits.bytes && grown > store->limits.bytes / PLANS_PER_BUDGET);
    if (due && !db_run(&store->db, "run_doomed", "")) {
        json_decref(
            runs_remove(store, &(struct retain_request){.limits = store->limits, .routine = true}));
        store->plan_due_us = clock_steady_us() + plan_interval_us(&store->limits);
        store->planned_at_bytes = store->stats.totals.stored_bytes;
    } else if (store->purging) {
        store->purging = retain_step(&store->db, store->derive) || store->db.error;
    } else if (!store->db.error) {
        return;
    }
    work_end(store, WORK_RETAIN);
}

static void wal_tend(struct store *store, bool idle)
{
    /* A full disk may have room again once the WAL is emptied. */
    if (wal_checkpoint(&store->wal, idle || store->failing != WORK_NONE) || store->db.error)
        work_end(store, WORK_CHECKPOINT);
    store->stats.wal_bytes = store->wal.bytes;
    store->stats.wal_pinned = store->wal.bytes > store->wal.limit_bytes;
}

int64_t store_tidy(struct store *store)
{
    retention_advance(store);
    wal_tend(store, false);
    if (store->failing != WORK_NONE || (store->stats.wal_pinned && !store->purging))
        return RETRY_MS * US_PER_MS;
    int64_t wait_us = store->plan_due_us - clock_steady_us();
    return store->purging || wait_us < 0 ? 0 : wait_us;
}

bool store_is_purging(const struct store *store)
{
    return store->purging || derive_has_upkeep(store->derive);
}

void store_rest(struct store *store)
{
    wal_tend(store, true);
    blobs_rest(store->blobs);
    sqlite3_db_release_memory(store->db.handle);
}

void store_sleep(struct store *store)
{
    derive_rest(store->derive);
    db_reset(&store->db);
}

static void limit_read(const json_t *request, const char *name, int64_t *limit)
{
    const json_t *value = json_object_get(request, name);
    /* Here 0 means everything, not off. */
    if (json_is_integer(value))
        *limit = json_integer_value(value) > 0 ? json_integer_value(value) : 1;
}

static json_t *command_prune(struct store *store, const json_t *request)
{
    struct retain_request prune = {
        .limits = store->limits,
        .run_id = json_integer_value(json_object_get(request, "run_id")),
        .dry_run = json_is_true(json_object_get(request, "dry_run")),
    };
    limit_read(request, "older_than_us", &prune.limits.age_us);
    limit_read(request, "max_bytes", &prune.limits.bytes);
    json_t *removed = runs_remove(store, &prune);
    return removed ? json_pack("{so}", "runs", removed) : NULL;
}

static void command_pin(struct db *db, const json_t *request)
{
    int64_t run_id = json_integer_value(json_object_get(request, "run_id"));
    int64_t pinned = !json_is_false(json_object_get(request, "pinned"));
    db_begin(db, true);
    if (!db_run(db, "run_pin", "ii", run_id, pinned))
        db_fail(db, SQLITE_ERROR, "there is no run %" PRId64, run_id);
    db_commit(db);
}

static void command_forwarded(struct db *db, const json_t *request)
{
    const json_t *event_id = json_object_get(request, "event_id");
    db_begin(db, false);
    if (json_is_integer(event_id)) {
        db_run(db, "meta_set", "si", "forwarded_event_id", (int64_t)json_integer_value(event_id));
        db_run(db, "meta_set", "si", "forwarded_us", clock_wall_us());
    } else {
        db_run(db, "meta_set", "ss", "forwarded_event_id", NULL);
        db_run(db, "meta_set", "ss", "forwarded_us", NULL);
    }
    db_commit(db);
}

json_t *store_command(struct store *store, const json_t *request)
{
    struct db *db = &store->db;
    const char *name = json_string_value(json_object_get(request, "command"));
    bool prunes = strcmp(name, "prune") == 0;
    /* The runs that stay would be charged for the rows of those that are still going. */
    if (prunes && !json_integer_value(json_object_get(request, "run_id")) &&
        db_run(db, "run_doomed", ""))
        return store->failing ? json_pack("{ss}", "error", store->stats.problem) : NULL;

    json_t *reply = NULL;
    if (prunes)
        reply = command_prune(store, request);
    else if (strcmp(name, "pin") == 0)
        command_pin(db, request);
    else if (strcmp(name, "forwarded") == 0)
        command_forwarded(db, request);
    else
        store->purging |= derive_restart(store->derive);

    if (!reply)
        reply = db->error ? json_pack("{ss}", "error", db->message) : json_pack("{sb}", "ok", true);
    db_reset(db);
    stats_refresh(store);
    db_reset(db);
    return reply;
}

void store_configure(struct store *store, const struct config *config)
{
    store->limits = config->retention;
    store->wal.limit_bytes = config->wal_bytes;
    store->plan_due_us = 0;
}

const struct store_stats *store_stats(const struct store *store)
{
    return &store->stats;
}

static bool parts_open(struct store *store, const char *path)
{
    struct db *db = &store->db;
    if (!migrate_open(db, path) || !db_check(db, functions_register(db->handle)))
        return false;
    wal_watch(&store->wal, db);
    store->blobs = blobs_new(db);
    blob_functions_register(store->blobs);
    store->derive = derive_new(db, daemon_sql);
    migrate_views(db);
    store->events = events_new(db, store->blobs);
    if (db->error)
        return false;
    /* With a full disk, queries are still worth answering. */
    batch_orphan_streams(db);
    db_reset(db);
    stats_refresh(store);
    return !db->error;
}

struct store *store_open(const char *path, const struct config *config)
{
    struct store *store = memory_require(calloc(1, sizeof *store));
    store->purging = true;
    store_configure(store, config);
    if (parts_open(store, path))
        return store;
    log_write(LOG_ERR, "cannot use %s: %s", path, store->db.message);
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    events_free(store->events);
    derive_free(store->derive);
    db_close(&store->db);
    blobs_free(store->blobs);
    free(store);
}
