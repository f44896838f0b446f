/* test_derive_engine.c: the derive mechanism, with scripts of the test's own. */
#include "daemon/base/functions/functions.h"
#include "daemon/derive/worker.h"
#include "daemon/store/derive.h"
#include "daemon/store/migrate.h"
#include "tests/unit/suite.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCRIPT(path, text)                                                                         \
    {                                                                                              \
        path, text, sizeof(text) - 1                                                               \
    }
#define TABLES(more)                                                                               \
    SCRIPT("model/derive/tables/sums.sql",                                                         \
           "CREATE TABLE d_sums (" more "id INTEGER PRIMARY KEY, run_id, n);"                      \
           "CREATE INDEX d_sums_by_run ON d_sums (run_id);"                                        \
           "CREATE TABLE d_words (word TEXT UNIQUE, id INTEGER PRIMARY KEY);"                      \
           "CREATE TABLE d_many (n, run_id, PRIMARY KEY (run_id, n)) WITHOUT ROWID;"               \
           "CREATE TABLE d_seeds (name PRIMARY KEY); INSERT INTO d_seeds VALUES ('toy');")
#define OF_SLICE " FROM raw_events WHERE id BETWEEN :first AND :last AND source = 'toy'"
#define STEP(value)                                                                                \
    SCRIPT("producers/toy/derive/10_sums.sql",                                                     \
           "INSERT INTO d_sums (id, run_id, n) SELECT id, run_id, " value OF_SLICE)
#define N "json_extract(payload, '$.n')"
#define COUNT_TO(limit) "WITH c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < " limit ")"

enum version {
    PLAIN,
    DOUBLING,
    BROKEN,
    NO_TABLES,
    BY_KIND
};

/* The first file of each is left for the engine's own tables. */
static struct embedded_file versions[][7] = {
    [PLAIN] = {{0}, TABLES(""), STEP(N)},
    [DOUBLING] = {{0},
                  TABLES("added,"),
                  STEP("2 * " N),
                  SCRIPT("producers/toy/derive/carry.sql", "UPDATE d_sums SET added = -n")},
    [BROKEN] = {{0}, TABLES(""), STEP("no_such_column")},
    [NO_TABLES] = {{0}, SCRIPT("model/derive/tables/sums.sql", "CREATE TABLE d_sums (")},
    [BY_KIND] =
        {{0},
         SCRIPT("model/derive/kinds.sql", "VALUES ('neutral')"),
         SCRIPT("model/derive/10_words.sql",
                "INSERT INTO d_words SELECT payload, id FROM raw_events "
                "WHERE id BETWEEN :first AND :last AND kind = 'neutral'"),
         TABLES(""),
         STEP("CASE kind WHEN 'fatal' THEN die() "
              "WHEN 'endless' THEN (" COUNT_TO(
                  "id << 40") "SELECT count(*) FROM c)"
                              "WHEN 'huge' THEN zeroblob(id + (17 << 20))"
                              "WHEN 'odd' THEN 'it''s' || char(0) || CAST(x'ff' AS TEXT) ELSE " N
                              " END"),
         SCRIPT(
             "producers/toy/derive/20_many.sql",
             COUNT_TO(
                 "(SELECT 10000" OF_SLICE
                 " AND kind = 'odd')") "INSERT INTO d_many SELECT i / 4.0, 1 FROM c WHERE i > 1;"
                                       "UPDATE d_many SET n = -n WHERE n < 1 AND (SELECT 1" OF_SLICE
                                       " AND kind = 'odd');" COUNT_TO(
                                           "(SELECT 300000" OF_SLICE
                                           " AND kind = 'odd')") "SELECT count(*) FROM c")},
};

enum {
    EVENTS = 5000,
    TOY_SUM = 2500 * 2501
};

static char folder[32];
static char path[64];
static struct db db;

static void store_reopen(void)
{
    db_close(&db);
    db = (struct db){0};
    ck_assert(migrate_open(&db, path));
    ck_assert_int_eq(functions_register(db.handle), SQLITE_OK);
}

/* The even events are the toy's and hold their own id. The two runs take turns by hundreds. */
static void setup(void)
{
    strcpy(folder, "/tmp/compilog-XXXXXX");
    snprintf(path, sizeof path, "%s/events.db", mkdtemp(folder));
    store_reopen();
    ck_assert(db_exec(
        &db,
        COUNT_TO(
            "5000") "INSERT INTO raw_events (id, run_id, stream_id, seq, time_us, source,"
                    "kind, payload) SELECT i, 1 + i / 100 % 2, 1, i, 0, iif(i % 2, 'other', "
                    "'toy'), 'k', "
                    "json_object('n', i) FROM c;"
                    "INSERT INTO raw_runs (id, uid, key, name, started_us, touched_us, revision)"
                    "VALUES (1, 0, 'a', 'a', 0, 0, 0), (2, 0, 'b', 'b', 0, 0, 0);"
                    "UPDATE raw_meta SET value = 5000 WHERE name = 'last_event_id'"));
}

static void teardown(void)
{
    db_close(&db);
    for (const char *const *suffix = (const char *[]){"", "-wal", "-shm", NULL}; *suffix;
         suffix++) {
        snprintf(path, sizeof path, "%s/events.db%s", folder, *suffix);
        unlink(path);
    }
    rmdir(folder);
}

static int64_t value_of(const char *sql)
{
    sqlite3_stmt *statement;
    ck_assert_msg(sqlite3_prepare_v2(db.handle, sql, -1, &statement, NULL) == SQLITE_OK, "%s",
                  sqlite3_errmsg(db.handle));
    ck_assert_int_eq(sqlite3_step(statement), SQLITE_ROW);
    int64_t value = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return value;
}

static struct derive *derive_of(enum version version)
{
    setenv("VERSION", (char[]){(char)('0' + version), '\0'}, true);
    return derive_new(&db, versions[version]);
}

static bool work_remains(struct derive *derive)
{
    return derive_has_upkeep(derive) || db_run(&db, "meta_get", "s", "derived_event_id") < EVENTS;
}

/* Stops after `most` steps, as a kill would. Returns how many it took. */
static int derive_some(enum version version, int most)
{
    int steps = 0;
    struct derive *derive = derive_of(version);
    for (; steps < most && work_remains(derive); steps++)
        ck_assert_msg(derive_step(derive), "%s", db.message);
    derive_free(derive);
    return steps;
}

static int derive_all(enum version version)
{
    return derive_some(version, INT_MAX);
}

START_TEST(a_changed_script_rebuilds_in_slices_and_an_unchanged_one_does_not)
{
    ck_assert_int_gt(derive_all(PLAIN), 1);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums"), TOY_SUM);
    ck_assert_int_eq(derive_all(PLAIN), 0);
    ck_assert_int_gt(derive_all(DOUBLING), 1);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums"), 2 * TOY_SUM);
    ck_assert_int_eq(value_of("SELECT count(*) FROM sqlite_schema WHERE name GLOB '*retired_?_*'"),
                     0);
}
END_TEST

START_TEST(a_record_that_fails_a_script_costs_only_itself)
{
    ck_assert(db_exec(&db, "UPDATE raw_events SET payload = '{' WHERE id IN (100, 4000)"));
    derive_all(PLAIN);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums"), TOY_SUM - 4100);
    ck_assert_int_eq(
        value_of("SELECT sum(event_id) FROM raw_derive_failures "
                 "WHERE script = 'producers/toy/derive/10_sums.sql' AND message LIKE '%JSON%'"),
        4100);
}
END_TEST

START_TEST(a_broken_script_is_reported_and_its_successor_makes_up_for_it)
{
    derive_all(BROKEN);
    ck_assert_int_eq(value_of("SELECT count(*) FROM raw_derive_failures"), 2500);
    derive_all(PLAIN);
    ck_assert_int_eq(value_of("SELECT count(*) FROM raw_derive_failures"), 0);
    ck_assert_int_eq(value_of("SELECT count(*) FROM d_sums"), 2500);
}
END_TEST

START_TEST(tables_that_cannot_be_made_leave_the_old_ones_and_fail_each_step)
{
    derive_all(PLAIN);
    struct derive *derive = derive_of(NO_TABLES);
    ck_assert(!db.error && derive_has_upkeep(derive) && !derive_step(derive));
    db_reset(&db);
    derive_free(derive);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums INDEXED BY d_sums_by_run"), TOY_SUM);
}
END_TEST

START_TEST(a_neutral_kind_is_derived_under_any_source)
{
    ck_assert(db_exec(&db, "UPDATE raw_events SET kind = 'neutral' WHERE id IN (7, 4998);"
                           "UPDATE raw_events SET source = NULL WHERE id = 7"));
    derive_all(BY_KIND);
    ck_assert_int_eq(value_of("SELECT sum(id) FROM d_words"), 7 + 4998);
}
END_TEST

/* Each halving of a slice with a heavy record costs the writer's whole allowance. */
static void toys_keep(int last_id)
{
    char sql[80];
    snprintf(sql, sizeof sql, "UPDATE raw_events SET source = 'other' WHERE id > %d", last_id);
    ck_assert(db_exec(&db, sql));
}

START_TEST(endless_work_and_a_huge_row_are_set_aside)
{
    toys_keep(8);
    ck_assert(db_exec(
        &db, "UPDATE raw_events SET kind = iif(id = 2, 'endless', 'huge') WHERE id IN (2, 6)"));
    derive_all(BY_KIND);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums"), 4 + 8);
    ck_assert_int_eq(
        value_of("SELECT event_id FROM raw_derive_failures WHERE message LIKE '%work%'"), 2);
    ck_assert_int_eq(
        value_of("SELECT event_id FROM raw_derive_failures WHERE message LIKE '%16 MiB'"), 6);
}
END_TEST

static void derive_until(struct derive *derive, const char *condition)
{
    while (!value_of(condition)) {
        ck_assert_msg(work_remains(derive), "never: %s", condition);
        ck_assert_msg(derive_step(derive), "%s", db.message);
    }
}

static const char *const moments[] = {
    "SELECT value FROM raw_meta WHERE name = 'derive_workers'",
    "SELECT count(*) FROM d_pieces",
    "SELECT count(*) FROM d_many",
};

START_TEST(a_heavy_record_is_derived_whole_and_once_wherever_the_daemon_stops)
{
    toys_keep(6);
    ck_assert(db_exec(&db, "UPDATE raw_events SET kind = 'odd' WHERE id = 4"));
    struct derive *derive = derive_of(BY_KIND);
    derive_until(derive, moments[_i]);
    ck_assert_int_lt(db_run(&db, "meta_get", "s", "derived_event_id"), 4);
    derive_free(derive);
    derive_all(BY_KIND);
    ck_assert_int_eq(value_of("SELECT count(*) FROM raw_derive_failures"), 0);
    ck_assert_int_eq(value_of("SELECT count(*) FROM d_sums"), 3);
    ck_assert(
        value_of("SELECT hex(n) = '6974277300FF' AND typeof(n) = 'text' FROM d_sums WHERE id = 4"));
    ck_assert_int_eq(value_of("SELECT 4 * sum(n) FROM d_many"), 5000 * 10001 - 1 - 2 * (2 + 3));
    ck_assert(value_of("SELECT bytes * 1.0 / (SELECT sum(pgsize) FROM dbstat WHERE name = 'd_many')"
                       " BETWEEN 0.7 AND 2 FROM d_run_bytes WHERE part = 'd_many'"));
}
END_TEST

START_TEST(a_run_that_is_removed_while_a_worker_has_its_record_gets_no_rows)
{
    toys_keep(6);
    ck_assert(db_exec(
        &db, "UPDATE raw_events SET kind = iif(id = 2, 'odd', kind), run_id = 1 + (id = 6)"));
    struct derive *derive = derive_of(BY_KIND);
    derive_until(derive, moments[1]);
    ck_assert(db_exec(&db, "UPDATE raw_runs SET key = NULL WHERE id = 1"));
    derive_until(derive, "SELECT value = 5000 FROM raw_meta WHERE name = 'derived_event_id'");
    derive_free(derive);
    ck_assert_int_eq(value_of("SELECT count(*) FROM d_many"), 0);
    ck_assert_int_eq(value_of("SELECT sum(run_id) FROM d_sums"), 2);
}
END_TEST

START_TEST(a_record_that_kills_the_daemon_does_so_once)
{
    toys_keep(40);
    ck_assert(db_exec(&db, "UPDATE raw_events SET kind = 'fatal' WHERE id = 30"));
    db_close(&db);
    pid_t daemon = fork();
    store_reopen();
    if (daemon == 0)
        _exit(derive_all(BY_KIND));
    int status;
    ck_assert(waitpid(daemon, &status, 0) == daemon && WIFSIGNALED(status));
    derive_all(BY_KIND);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums"), 20 * 21 - 30);
    ck_assert_int_eq(
        value_of("SELECT event_id FROM raw_derive_failures WHERE message LIKE '%died%'"), 30);
}
END_TEST

/* Run 2 is live: a third of it is not derived when its payloads go and the scripts change. */
START_TEST(a_partial_run_is_carried_through_any_number_of_stops_and_changes)
{
    ck_assert(db_exec(&db, "UPDATE raw_meta SET value = 3000 WHERE name = 'last_event_id';"
                           "UPDATE raw_events SET payload = '{' WHERE id IN (2, 102);"
                           "CREATE TABLE later AS SELECT * FROM raw_events WHERE id > 3000;"
                           "DELETE FROM raw_events WHERE id > 3000"));
    struct derive *derive = derive_of(PLAIN);
    derive_until(derive, "SELECT value = 3000 FROM raw_meta WHERE name = 'derived_event_id'");
    derive_free(derive);
    ck_assert(db_exec(&db,
                      "UPDATE raw_events SET payload = iif(run_id = 2, NULL, json_object('n', id));"
                      "UPDATE raw_runs SET partial = id = 2;"
                      "INSERT INTO raw_events SELECT * FROM later;"
                      "UPDATE raw_meta SET value = 5000 WHERE name = 'last_event_id';" COUNT_TO(
                          "50000") "INSERT INTO d_many SELECT i, 1 + i % 2 FROM c;"
                                   "INSERT INTO d_words VALUES ('shared', 1)"));
    for (int i = 0; i < 5; i++)
        derive_some(i % 2 ? DOUBLING : PLAIN, _i);
    derive_all(DOUBLING);

    ck_assert_int_eq(value_of("SELECT count(*) FROM d_sums"), 2499);
    ck_assert_int_eq(
        value_of("SELECT sum(n = id AND added = -n) FROM d_sums WHERE run_id = 2 AND id <= 3000"),
        749);
    ck_assert_int_eq(value_of("SELECT sum(n = 2 * id) FROM d_sums WHERE run_id = 1"), 1250);
    ck_assert_int_eq(value_of("SELECT sum(event_id) FROM raw_derive_failures"), 102);
    ck_assert_int_eq(value_of("SELECT sum(run_id) FROM d_many"), 2 * 25000);
    ck_assert_int_eq(value_of("SELECT count(*) FROM d_words, d_seeds"), 1);
    ck_assert(value_of("SELECT integrity_check = 'ok' FROM pragma_integrity_check"));
}
END_TEST

START_TEST(every_real_table_has_the_key_by_which_a_workers_changes_are_made)
{
    derive_free(derive_new(&db, daemon_sql));
    ck_assert_int_gt(value_of("SELECT count(*) FROM d_sources"), 0);
    ck_assert_int_eq(value_of("SELECT count(*) FROM sqlite_schema AS t WHERE tbl_name GLOB 'd_*' "
                              "AND (type = 'trigger' OR type = 'table' AND NOT EXISTS "
                              "(SELECT 1 FROM pragma_table_info(t.name) WHERE pk))"),
                     0);
}
END_TEST

static void sql_die(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)context;
    (void)argc;
    (void)argv;
    raise(SIGKILL);
}

static int die_register(sqlite3 *handle)
{
    return sqlite3_create_function(handle, "die", 0, SQLITE_UTF8, NULL, sql_die, NULL, NULL);
}

int main(int argc, char **argv)
{
    db_library_start();
    sqlite3_auto_extension((void (*)(void))die_register);
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++)
        versions[i][0] = *embedded_find(daemon_sql, "model/derive/tables/engine.sql");
    const char *version = getenv("VERSION");
    if (argc == 2 && version && strcmp(argv[1], DERIVE_WORKER_FLAG) == 0)
        return derive_worker_main(versions[*version - '0']);

    TCase *tests = tcase_create("derive");
    tcase_add_checked_fixture(tests, setup, teardown);
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, a_changed_script_rebuilds_in_slices_and_an_unchanged_one_does_not);
    tcase_add_test(tests, a_record_that_fails_a_script_costs_only_itself);
    tcase_add_test(tests, a_broken_script_is_reported_and_its_successor_makes_up_for_it);
    tcase_add_test(tests, tables_that_cannot_be_made_leave_the_old_ones_and_fail_each_step);
    tcase_add_test(tests, a_neutral_kind_is_derived_under_any_source);
    tcase_add_test(tests, endless_work_and_a_huge_row_are_set_aside);
    tcase_add_loop_test(tests, a_heavy_record_is_derived_whole_and_once_wherever_the_daemon_stops,
                        0, sizeof moments / sizeof *moments);
    tcase_add_test(tests, a_run_that_is_removed_while_a_worker_has_its_record_gets_no_rows);
    tcase_add_test(tests, a_record_that_kills_the_daemon_does_so_once);
    tcase_add_loop_test(tests, a_partial_run_is_carried_through_any_number_of_stops_and_changes, 0,
                        5);
    tcase_add_test(tests, every_real_table_has_the_key_by_which_a_workers_changes_are_made);
    return suite_run("derive_engine", tests);
}
