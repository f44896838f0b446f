/* test_json_fields.c: the json_fields module, with SQLite's own JSON functions as its oracle. */
#include "common/buf.h"
#include "daemon/base/functions/fields.h"
#include "daemon/base/json/pick.h"
#include "tests/unit/suite.h"

static sqlite3 *db;

static void db_open(void)
{
    ck_assert_int_eq(sqlite3_open(":memory:", &db), SQLITE_OK);
    ck_assert_int_eq(fields_register(db), SQLITE_OK);
    const char *sql = "CREATE VIRTUAL TABLE temp.t USING json_fields(a, a AS JSON, a.b, a.b.c, ab)";
    ck_assert_int_eq(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
}

static void db_close(void)
{
    ck_assert_int_eq(sqlite3_close(db), SQLITE_OK);
}

/* The one row of `sql`, each value as a literal so that its type shows. The caller frees it. */
static struct buf row_of(const char *sql, const char *document)
{
    sqlite3_stmt *statement;
    ck_assert_msg(sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK, "%s",
                  sqlite3_errmsg(db));
    sqlite3_bind_text(statement, 1, document, -1, SQLITE_STATIC);
    ck_assert_int_eq(sqlite3_step(statement), SQLITE_ROW);
    struct buf row = {0};
    for (int i = 0; i < sqlite3_column_count(statement); i++)
        buf_printf(&row, "%s%s", i ? " " : "", sqlite3_column_text(statement, i));
    ck_assert_int_eq(sqlite3_step(statement), SQLITE_DONE);
    sqlite3_finalize(statement);
    return row;
}

#define FIELDS "SELECT quote(a), quote(a_json), quote(a_b), quote(a_b_c), quote(ab) FROM "

static const char *const documents[] = {
    "{}",
    "{\"a\":null,\"ab\":true}",
    "{\"ab\":false,\"a\":-9223372036854775808}",
    "{\"a\":2.5e3,\"ab\":0}",
    "{\"a\":\"\",\"ab\":\"it's \\\"caf\\u00e9\\\"\\n\\ud83d\\ude00\"}",
    "{\"a\":{\"b\":{\"c\":[1,{\"c\":2}]},\"c\":3},\"b\":4}",
    "{\"a\":[{\"b\":1}],\"x\":{\"ab\":2}}",
    "{\"a\":{},\"ab\":[]}",
    "{\"a.b\":1,\"a\":{\"b.c\":2},\"abc\":3,\"\":4}",
    "{\"a\":1,\"a\":{\"b\":2}}",
    "{\"\\u0061\":1}",
    " { \"ab\" : 1 ,\n\"a\" : \"x\" } ",
    "[{\"a\":1}]",
    "7",
    NULL,
};

START_TEST(columns_are_what_json_extract_gives)
{
    struct buf ours = row_of(FIELDS "t(?1)", documents[_i]);
    struct buf theirs = row_of("SELECT quote(json_extract(?1, '$.a')), quote(?1 -> '$.a'),"
                               " quote(json_extract(?1, '$.a.b')),"
                               " quote(json_extract(?1, '$.a.b.c')),"
                               " quote(json_extract(?1, '$.ab'))",
                               documents[_i]);
    ck_assert_str_eq(ours.data, theirs.data);
    buf_free(&ours);
    buf_free(&theirs);
}
END_TEST

static const struct {
    const char *sql;
    const char *document;
    const char *row;
} cases[] = {
    {FIELDS "t(?1)", "{\"a\":NaN,\"ab\":\"\\u0000\"}", "'NaN' '\"NaN\"' NULL NULL '\xef\xbf\xbd'"},
    {FIELDS "t(?1)", "{\"a\":1,\"ab\":2", "NULL NULL NULL NULL NULL"},
    {FIELDS "t(?1)", "{\"a\":1} and more", "NULL NULL NULL NULL NULL"},
    {FIELDS "t(?1)", "{\"ab\":1,\"a\":{\"b\":}}", "NULL NULL NULL NULL NULL"},
    {FIELDS "t(?1, 'in')", "{\"a\":1,\"in\":{\"ab\":2}}", "NULL NULL NULL NULL 2"},
    {FIELDS "t(?1, 'out')", "{\"a\":1,\"in\":{\"ab\":2}}", "NULL NULL NULL NULL NULL"},
    {"SELECT group_concat(quote(t.ab)) FROM json_each(?1) AS e CROSS JOIN t(e.value)",
     "[{\"ab\":\"first\"},{},{\"ab\":3}]", "'first',NULL,3"},
};

START_TEST(a_document_is_repaired_refused_or_entered)
{
    struct buf row = row_of(cases[_i].sql, cases[_i].document);
    ck_assert_str_eq(row.data, cases[_i].row);
    buf_free(&row);
}
END_TEST

START_TEST(paths_are_accepted_up_to_their_limit)
{
    struct buf paths = {0};
    for (int i = 1; i < JSON_MAX_PICKS; i++)
        buf_printf(&paths, "p%d, ", i);
    const char *create = "CREATE VIRTUAL TABLE temp.wide USING json_fields(%s%s)";
    char *beyond = sqlite3_mprintf(create, paths.data, "one_more, last");
    char *within = sqlite3_mprintf(create, paths.data, "last");
    ck_assert_int_eq(sqlite3_exec(db, beyond, NULL, NULL, NULL), SQLITE_ERROR);
    ck_assert_str_eq(sqlite3_errmsg(db), "json_fields takes at most 63 paths");
    ck_assert_int_eq(sqlite3_exec(db, within, NULL, NULL, NULL), SQLITE_OK);

    struct buf row = row_of("SELECT p1, last FROM wide(?1)", "{\"last\":2,\"p1\":1}");
    ck_assert_str_eq(row.data, "1 2");
    buf_free(&row);
    sqlite3_free(within);
    sqlite3_free(beyond);
    buf_free(&paths);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("fields");
    tcase_add_checked_fixture(tests, db_open, db_close);
    tcase_add_loop_test(tests, columns_are_what_json_extract_gives, 0,
                        sizeof documents / sizeof *documents);
    tcase_add_loop_test(tests, a_document_is_repaired_refused_or_entered, 0,
                        sizeof cases / sizeof *cases);
    tcase_add_test(tests, paths_are_accepted_up_to_their_limit);
    return suite_run("json_fields", tests);
}
