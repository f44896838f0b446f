/* test_functions.c: no SQL function takes unbounded time, and those that stand in for SQLite's
 * agree with them. */
#include "daemon/base/functions/functions.h"
#include "daemon/base/functions/work.h"
#include "tests/unit/suite.h"

#define LONG(character) "printf('%.*c', 2000000, '" character "')"

static sqlite3 *ours;
static sqlite3 *stock;

static void setup(void)
{
    ck_assert_int_eq(sqlite3_open(":memory:", &ours), SQLITE_OK);
    ck_assert_int_eq(sqlite3_open(":memory:", &stock), SQLITE_OK);
    ck_assert_int_eq(functions_register(ours), SQLITE_OK);
}

static void teardown(void)
{
    sqlite3_close(ours);
    sqlite3_close(stock);
}

/* The query's one value, or its error. The caller frees it with sqlite3_free(). */
static char *answer_of(sqlite3 *db, const char *sql)
{
    sqlite3_stmt *statement;
    ck_assert_int_eq(sqlite3_prepare_v2(db, sql, -1, &statement, NULL), SQLITE_OK);
    bool found = sqlite3_step(statement) == SQLITE_ROW;
    char *answer = sqlite3_mprintf("%s", found ? (const char *)sqlite3_column_text(statement, 0)
                                               : sqlite3_errmsg(db));
    sqlite3_finalize(statement);
    return answer;
}

static void answer_check(const char *sql, const char *expected)
{
    char *answer = answer_of(ours, sql);
    ck_assert_str_eq(answer, expected);
    sqlite3_free(answer);
}

static const char *const values[] = {"NULL", "''",   "'a'",      "'ab'",      "' aab a'",
                                     "'é'",  "'èa'", "'éèaé€b'", "'€é'",      "121",
                                     "1",    "1.5",  "x'61'",    "x'c3a961'", "x''"};
static const char *const calls[] = {"instr(%s, %s)",          "replace(%s, %s, 'xy')",
                                    "replace('aab', %s, %s)", "ltrim(%s, %s)",
                                    "rtrim(%s, %s)",          "trim(%s, %s)"};

START_TEST(a_stand_in_gives_what_sqlite_gives)
{
    size_t count = sizeof values / sizeof *values;
    for (size_t i = 0; i < count * count; i++) {
        char *call = sqlite3_mprintf(calls[_i], values[i / count], values[i % count]);
        char *sql = sqlite3_mprintf("SELECT %Q || ' = ' || quote(CAST(%s AS TEXT))", call, call);
        char *expected = answer_of(stock, sql);
        answer_check(sql, expected);
        sqlite3_free(expected);
        sqlite3_free(sql);
        sqlite3_free(call);
    }
}
END_TEST

/* SQLite's own would take hours. */
START_TEST(two_long_texts_take_linear_time)
{
    answer_check("SELECT instr(t || t, t || 'b') + length(replace(t || t, t || 'b', ''))"
                 " + length(trim(t, " LONG("b") " || 'a')) FROM (SELECT " LONG("a") " AS t)",
                 "4000000");
}
END_TEST

START_TEST(a_regex_reads_a_long_text_once_or_fails)
{
    answer_check("SELECT length(regexp_extract(" LONG("a") " || '#', '^(.*?)#'))", "2000000");
    answer_check("SELECT length(without_addresses(replace(" LONG("a") ", 'aaaa', '_id(')))",
                 "2000000");
    answer_check("SELECT " LONG(" ") " || 'b#' REGEXP ' +#'",
                 "a regular expression needs too much work for a text of 2000002 bytes");
    answer_check("SELECT 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!' REGEXP '^(a|aa)+$'",
                 "a regular expression needs too much work for a text of 41 bytes");
}
END_TEST

START_TEST(a_limit_on_work_reaches_into_a_regex)
{
    work_watch(ours, 10000000, 0);
    answer_check("SELECT " LONG("a") " || '#' REGEXP '^.*?#'", "interrupted");
    ck_assert_int_lt(work_done(), 10001000);
    work_unwatch(ours);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("functions");
    tcase_add_checked_fixture(tests, setup, teardown);
    tcase_add_loop_test(tests, a_stand_in_gives_what_sqlite_gives, 0, sizeof calls / sizeof *calls);
    tcase_add_test(tests, two_long_texts_take_linear_time);
    tcase_add_test(tests, a_regex_reads_a_long_text_once_or_fails);
    tcase_add_test(tests, a_limit_on_work_reaches_into_a_regex);
    return suite_run("functions", tests);
}
