/* test_derive_engine.c: the derive mechanism, with scripts of the test's own. */
#include "daemon/store/derive.h"
#include "daemon/store/migrate.h"
#include "tests/unit/suite.h"

#define SCRIPT(path, text)                                                                         \
    {                                                                                              \
        path, text, sizeof(text) - 1                                                               \
    }
#define TABLE                                                                                      \
    SCRIPT("model/derive/tables/sums.sql", "CREATE TABLE d_sums (id INTEGER PRIMARY KEY, n);")
#define STEP(value)                                                                                \
    SCRIPT("producers/toy/derive/10_sums.sql",                                                     \
           "INSERT INTO d_sums SELECT id, " value " FROM raw_events "                              \
           "WHERE id BETWEEN :first AND :last AND source = 'toy';")

static const struct embedded_file plain[] = {TABLE, STEP("json_extract(payload, '$.n')"), {0}};
static const struct embedded_file doubling[] = {
    TABLE, STEP("2 * json_extract(payload, '$.n')"), {0}};
static const struct embedded_file broken[] = {TABLE, STEP("no_such_column"), {0}};

static struct db db;

/* 5,000 events, of which the even ones are the toy's and hold their own id. */
static void setup(void)
{
    db = (struct db){0};
    ck_assert(migrate_open(&db, ":memory:"));
    ck_assert(db_exec(&db, "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) "
                           "INSERT INTO raw_events (id, run_id, stream_id, seq, time_us, source, "
                           "kind, payload) SELECT i, 1, 1, i, 0, iif(i % 2, 'other', 'toy'), 'k', "
                           "json_object('n', i) FROM n;"
                           "UPDATE raw_meta SET value = 5000 WHERE name = 'last_event_id'"));
}

static void teardown(void)
{
    db_close(&db);
}

static int64_t value_of(const char *sql)
{
    sqlite3_stmt *statement;
    ck_assert_int_eq(sqlite3_prepare_v2(db.handle, sql, -1, &statement, NULL), SQLITE_OK);
    ck_assert_int_eq(sqlite3_step(statement), SQLITE_ROW);
    int64_t value = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return value;
}

static int derive_all(const struct embedded_file *files)
{
    int slices = 0;
    struct derive *derive = derive_new(&db, files);
    for (; db_run(&db, "meta_get", "s", "derived_event_id") < 5000; slices++)
        ck_assert_msg(derive_step(derive), "%s", db.message);
    derive_free(derive);
    return slices;
}

START_TEST(a_changed_script_rebuilds_in_slices_and_an_unchanged_one_does_not)
{
    ck_assert_int_gt(derive_all(plain), 1);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums"), 2500 * 2501);
    ck_assert_int_eq(derive_all(plain), 0);
    ck_assert_int_gt(derive_all(doubling), 1);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums"), 2 * 2500 * 2501);
}
END_TEST

START_TEST(a_record_that_fails_a_script_costs_only_itself)
{
    ck_assert(db_exec(&db, "UPDATE raw_events SET payload = '{' WHERE id IN (100, 4000)"));
    derive_all(plain);
    ck_assert_int_eq(value_of("SELECT sum(n) FROM d_sums"), 2500 * 2501 - 4100);
    ck_assert_int_eq(
        value_of(
            "SELECT sum(event_id) FROM raw_derive_failures "
            "WHERE script = 'producers/toy/derive/10_sums.sql' AND message LIKE '%JSON%'"),
        4100);
}
END_TEST

START_TEST(a_broken_script_is_reported_and_its_successor_makes_up_for_it)
{
    derive_all(broken);
    ck_assert_int_eq(value_of("SELECT count(*) FROM raw_derive_failures"), 2500);
    derive_all(plain);
    ck_assert_int_eq(value_of("SELECT count(*) FROM raw_derive_failures"), 0);
    ck_assert_int_eq(value_of("SELECT count(*) FROM d_sums"), 2500);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("derive");
    tcase_add_checked_fixture(tests, setup, teardown);
    tcase_add_test(tests, a_changed_script_rebuilds_in_slices_and_an_unchanged_one_does_not);
    tcase_add_test(tests, a_record_that_fails_a_script_costs_only_itself);
    tcase_add_test(tests, a_broken_script_is_reported_and_its_successor_makes_up_for_it);
    return suite_run("derive_engine", tests);
}
