/* test_derive_engine.c: the derive mechanism, with an extractor and rules of the test's own. */
#include "daemon/base/functions/functions.h"
#include "daemon/derive/extract.h"
#include "daemon/store/migrate.h"
#include "tests/unit/suite.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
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
#define RULES(text) SCRIPT("producers/toy/derive/rules/sums.sql", "--\n" text)
#define SUM(value) "-- rule: sum\nSELECT :event_id AS id, " value " AS n;\n-- then: d_sums\n"
#define COUNT_TO(limit) "WITH c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < " limit ")"

enum version {
    PLAIN,
    DOUBLING,
    BROKEN,
    NO_TABLES,
    FUSSY
};

/* The first file of each is left for the engine's own tables. */
static struct embedded_file versions[][4] = {
    [PLAIN] = {{0}, TABLES(""), RULES(SUM("json_extract(:payload, '$.n')"))},
    [DOUBLING] = {{0},
                  TABLES("added,"),
                  RULES(SUM("2 * json_extract(:payload, '$.n')") "-- rule: carried\nUPDATE d_sums "
                                                                 "SET added = -n;\n")},
    [BROKEN] = {{0}, TABLES(""), RULES(SUM("no_such_column"))},
    [NO_TABLES] = {{0}, SCRIPT("model/derive/tables/sums.sql", "CREATE TABLE d_sums (")},
    [FUSSY] = {{0},
               TABLES(""),
               RULES(SUM(":event_id") "-- later: review\n-- rule: review\n"
                                      "SELECT json(iif(id = 20, '{', '1')) FROM d_sums WHERE id >= "
                                      ":first_id;\n")},
};

enum {
    MANY_ROWS = 300000
};

static void toy_read(struct reading *record)
{
    for (volatile bool is_endless = is(record->kind, "endless"); is_endless;)
        continue;
    const char *marker = FIRST(getenv("MARKER"), ""); /* gone once it has died */
    if (is(record->kind, "fatal") || (is(record->kind, "unlucky") && unlink(marker) == 0))
        raise(SIGKILL);
    for (int i = 1; is(record->kind, "many") && i <= MANY_ROWS; i++)
        FACT(record, "d_many(n#)", number(i));
    const char *payload = payload_of(record);
    for (int i = 0; is(record->kind, "huge") && i < 22; i++)
        payload = JOIN(payload, payload);
    FACT(record, "sum(payload)", payload);
}

static void word_read(struct reading *record)
{
    FACT(record, "d_words(word id#)", payload_of(record), number(record->id));
}

static const struct extractor *const toys[] = {
    &(struct extractor){NULL, "neutral", word_read, NULL},
    &(struct extractor){"toy", NULL, toy_read, NULL}, NULL};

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
    ck_assert_int_eq(functions_register(db.handle, plain_functions, NULL), SQLITE_OK);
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
                    "kind, payload) SELECT i, 1 + i / 100 % 2, 1 + i / 100 % 2, i, 0, iif(i % 2, "
                    "'other', "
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
    return derive_new(&db, versions[version], toys);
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
        ck_assert_msg(derive_step(derive, true), "%s", db.message);
    derive_free(derive);
    return steps;
}

static int derive_all(enum version version)
{
    return derive_some(version, INT_MAX);
}

static void toys_keep(int last_id)
{
    char sql[80];
    snprintf(sql, sizeof sql, "UPDATE raw_events SET source = 'other' WHERE id > %d", last_id);
    ck_assert(db_exec(&db, sql));
}

START_TEST(a_changed_rule_rebuilds_and_an_unchanged_one_does_not)
{
    ck_assert_int_gt(derive_all(PLAIN), 0);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums"), TOY_SUM);
    ck_assert_int_eq(derive_all(PLAIN), 0);
    ck_assert_int_gt(derive_all(DOUBLING), 1);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums"), 2 * TOY_SUM);
    ck_assert_int_eq(value_of("SELECT count(*) FROM sqlite_schema WHERE name GLOB '*retired_?_*'"),
                     0);
}
END_TEST

START_TEST(a_record_that_fails_a_rule_costs_only_itself)
{
    ck_assert(db_exec(&db, "UPDATE raw_events SET payload = '{' WHERE id IN (100, 4000)"));
    derive_all(PLAIN);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums"), TOY_SUM - 4100);
    ck_assert_int_eq(
        value_of("SELECT sum(event_id) FROM raw_derive_failures "
                 "WHERE script = 'producers/toy/derive/rules/sums.sql' AND message LIKE '%JSON%'"),
        4100);
}
END_TEST

START_TEST(a_broken_rule_is_reported_and_its_successor_makes_up_for_it)
{
    toys_keep(20);
    derive_all(BROKEN);
    ck_assert_int_eq(value_of("SELECT count(*) FROM raw_derive_failures"), 10);
    derive_all(PLAIN);
    ck_assert_int_eq(value_of("SELECT count(*) FROM raw_derive_failures"), 0);
    ck_assert_int_eq(value_of("SELECT count(*) FROM d_sums"), 10);
}
END_TEST

START_TEST(tables_that_cannot_be_made_leave_the_old_ones_and_fail_each_step)
{
    derive_all(PLAIN);
    struct derive *derive = derive_of(NO_TABLES);
    ck_assert(!db.error && derive_has_upkeep(derive) && !derive_step(derive, true));
    db_reset(&db);
    derive_free(derive);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums INDEXED BY d_sums_by_run"), TOY_SUM);
}
END_TEST

START_TEST(a_neutral_kind_is_derived_under_any_source)
{
    ck_assert(db_exec(&db, "UPDATE raw_events SET kind = 'neutral' WHERE id IN (7, 4998);"
                           "UPDATE raw_events SET source = NULL WHERE id = 7"));
    derive_all(PLAIN);
    ck_assert_int_eq(value_of("SELECT sum(id) FROM d_words"), 7 + 4998);
}
END_TEST

START_TEST(endless_work_and_a_huge_row_are_set_aside)
{
    toys_keep(8);
    ck_assert(db_exec(
        &db, "UPDATE raw_events SET kind = iif(id = 2, 'endless', 'huge') WHERE id IN (2, 6)"));
    derive_all(PLAIN);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums"), 4 + 8);
    ck_assert_int_eq(
        value_of("SELECT event_id FROM raw_derive_failures WHERE message LIKE '%time%'"), 2);
    ck_assert_int_eq(
        value_of("SELECT event_id FROM raw_derive_failures WHERE message LIKE '%16 MiB%'"), 6);
}
END_TEST

static void derive_until(struct derive *derive, const char *condition)
{
    while (!value_of(condition)) {
        ck_assert_msg(work_remains(derive), "never: %s", condition);
        ck_assert_msg(derive_step(derive, true), "%s", db.message);
    }
}

START_TEST(a_record_of_many_facts_is_derived_whole_and_once_if_the_daemon_stops_within_it)
{
    toys_keep(6);
    ck_assert(db_exec(&db, "UPDATE raw_events SET kind = 'many' WHERE id = 4"));
    struct derive *derive = derive_of(PLAIN);
    derive_until(derive, "SELECT count(*) FROM d_many");
    ck_assert_int_lt(db_run(&db, "meta_get", "s", "derived_event_id"), 4);
    derive_free(derive);
    derive_all(PLAIN);
    ck_assert_int_eq(value_of("SELECT count(*) FROM raw_derive_failures"), 0);
    ck_assert_int_eq(value_of("SELECT count(*) FROM d_sums"), 3);
    ck_assert_int_eq(value_of("SELECT count(*) FROM d_many"), MANY_ROWS);
    ck_assert(value_of("SELECT bytes * 1.0 / (SELECT sum(pgsize) FROM dbstat WHERE name = 'd_many')"
                       " BETWEEN 0.7 AND 2 FROM d_run_bytes WHERE part = 'd_many'"));
}
END_TEST

START_TEST(a_run_that_is_removed_while_its_facts_are_applied_gets_no_more_rows)
{
    toys_keep(6);
    ck_assert(db_exec(&db, "UPDATE raw_events SET kind = iif(id = 2, 'many', kind), run_id = 1 + "
                           "(id = 6), stream_id = 1 + (id = 6)"));
    struct derive *derive = derive_of(PLAIN);
    derive_until(derive, "SELECT count(*) FROM d_many");
    int64_t rows = value_of("SELECT count(*) FROM d_many");
    ck_assert(db_exec(&db, "UPDATE raw_runs SET key = NULL WHERE id = 1"));
    derive_until(derive, "SELECT value = 5000 FROM raw_meta WHERE name = 'derived_event_id'");
    derive_free(derive);
    ck_assert_int_eq(value_of("SELECT count(*) FROM d_many"), rows);
    ck_assert_int_eq(value_of("SELECT sum(run_id) FROM d_sums"), 2);
}
END_TEST

START_TEST(a_record_is_set_aside_if_it_kills_the_extractor_twice_but_not_once)
{
    toys_keep(40);
    ck_assert(db_exec(&db, "UPDATE raw_events SET kind = iif(id = 10, 'unlucky', 'fatal')"
                           "WHERE id IN (10, 30, 32)"));
    char marker[64];
    snprintf(marker, sizeof marker, "%s/marker", folder);
    fclose(fopen(marker, "w"));
    setenv("MARKER", marker, true);
    derive_all(PLAIN);
    ck_assert_int_ne(access(marker, F_OK), 0);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums"), 20 * 21 - 30 - 32);
    ck_assert_int_eq(
        value_of("SELECT sum(event_id) FROM raw_derive_failures WHERE message LIKE '%died%'"),
        30 + 32);
}
END_TEST

START_TEST(a_rule_for_the_whole_slice_that_fails_costs_only_the_record_to_blame)
{
    toys_keep(40);
    derive_all(FUSSY);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums"), 20 * 21 - 20);
    ck_assert_int_eq(value_of("SELECT sum(event_id) FROM raw_derive_failures"), 20);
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

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], EXTRACT_FLAG) == 0)
        return extract_main(toys);
    db_library_start();
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++)
        versions[i][0] = *embedded_find(daemon_sql, "model/derive/tables/engine.sql");

    TCase *tests = tcase_create("derive");
    tcase_add_checked_fixture(tests, setup, teardown);
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, a_changed_rule_rebuilds_and_an_unchanged_one_does_not);
    tcase_add_test(tests, a_record_that_fails_a_rule_costs_only_itself);
    tcase_add_test(tests, a_broken_rule_is_reported_and_its_successor_makes_up_for_it);
    tcase_add_test(tests, tables_that_cannot_be_made_leave_the_old_ones_and_fail_each_step);
    tcase_add_test(tests, a_neutral_kind_is_derived_under_any_source);
    tcase_add_test(tests, endless_work_and_a_huge_row_are_set_aside);
    tcase_add_test(tests,
                   a_record_of_many_facts_is_derived_whole_and_once_if_the_daemon_stops_within_it);
    tcase_add_test(tests, a_run_that_is_removed_while_its_facts_are_applied_gets_no_more_rows);
    tcase_add_test(tests, a_record_is_set_aside_if_it_kills_the_extractor_twice_but_not_once);
    tcase_add_loop_test(tests, a_partial_run_is_carried_through_any_number_of_stops_and_changes, 0,
                        5);
    tcase_add_test(tests, a_rule_for_the_whole_slice_that_fails_costs_only_the_record_to_blame);
    return suite_run("derive_engine", tests);
}
