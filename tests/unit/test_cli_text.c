/* test_cli_text.c: how the command line escapes, formats and parses text. */
#include "client/link/view_doc.h"
#include "common/text.h"

#include <check.h>
#include <locale.h>
#include <stdlib.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static const struct {
    const char *text;
    const char *safe;
} unsafe_texts[] = {
    {"plain é 日本", "plain é 日本"},     {"\x1b[2J\a", "\\x1b[2J\\x07"},
    {"a\r\n\tb\x7f", "a\\r\\n\\tb\\x7f"}, {"\xc2\x9bm", "\\u009bm"},
    {"\xe2\x80\xa8", "\\u2028"},          {"\xff\xe2\x80", "\\xff\\xe2\\x80"},
};

START_TEST(text_cannot_steer_a_terminal)
{
    struct buf out = {0};
    text_put_safe(&out, unsafe_texts[_i].text, strlen(unsafe_texts[_i].text));
    ck_assert_str_eq(buf_text(&out), unsafe_texts[_i].safe);
    buf_free(&out);
}
END_TEST

static const struct {
    const char *text;
    const char *clipped;
} long_texts[] = {
    {"12345678", "12345678"}, {"123456789", "12345..."}, {"one\ntwo", "one..."},
    {"one\n", "one"},         {"日本語の文", "日本..."},
};

START_TEST(clipped_text_says_so)
{
    struct buf out = {0};
    text_put_clipped(&out, long_texts[_i].text, 8);
    ck_assert_str_eq(buf_text(&out), long_texts[_i].clipped);
    buf_free(&out);
}
END_TEST

START_TEST(rounding_moves_to_the_next_unit)
{
    ck_assert_str_eq(text_duration(999).text, "999 us");
    ck_assert_str_eq(text_duration(-12345).text, "-12.3 ms");
    ck_assert_str_eq(text_duration(999600).text, "1.00 s");
    ck_assert_str_eq(text_duration(59960000).text, "1m");
    ck_assert_str_eq(text_duration(125000000).text, "2m 05s");
    ck_assert_str_eq(text_duration(3599600000).text, "1h");
    ck_assert_str_eq(text_duration(2592000000000).text, "30d");
    ck_assert_str_eq(text_duration(INT64_MIN).text, "-106751991d 04h");
    ck_assert_str_eq(text_size(999).text, "999 B");
    ck_assert_str_eq(text_size(999600).text, "1.0 MB");
    ck_assert_str_eq(text_size(10000000000).text, "10 GB");
    ck_assert_str_eq(text_count(-1234567).text, "-1,234,567");
    ck_assert_str_eq(text_count(INT64_MIN).text, "-9,223,372,036,854,775,808");
}
END_TEST

START_TEST(reals_are_short_and_exact)
{
    ck_assert_str_eq(text_real(0.1).text, "0.1");
    ck_assert_str_eq(text_real(0.1 + 0.2).text, "0.30000000000000004");
    ck_assert_str_eq(text_real(-3).text, "-3.0");
    ck_assert_str_eq(text_real(1e300).text, "1e+300");
}
END_TEST

START_TEST(quantities_take_units)
{
    int64_t value = 0;
    ck_assert(text_parse_duration("0.25", &value) && value == 250000);
    ck_assert(text_parse_duration("7d", &value) && value == INT64_C(604800000000));
    ck_assert(text_parse_size("1.5 GB", &value) && value == 1500000000);
    ck_assert(text_parse_size("2kib", &value) && value == 2048);
}
END_TEST

static const char *const not_quantities[] = {
    "", "-1", " 1", "1x", "nan", "0x10", "1e3", "1.2.3", "99999999999999999999"};

START_TEST(other_text_is_no_quantity)
{
    int64_t value = 7;
    ck_assert(!text_parse_duration(not_quantities[_i], &value));
    ck_assert(!text_parse_size(not_quantities[_i], &value));
    ck_assert_int_eq(value, 7);
}
END_TEST

START_TEST(comments_go_to_their_columns)
{
    json_t *view = view_doc_parse("-- One row\n-- per thing.\nCREATE VIEW things AS\n"
                                  "WITH w AS (SELECT 1 AS hidden, 2 FROM t)\nSELECT\n"
                                  "  w.id, -- Beside, with a comma.\n"
                                  "  -- Above (it's long).\n"
                                  "  coalesce((SELECT a FROM b), ', -- ') AS \"order\",\n"
                                  "  last -- Last.\nFROM w; -- Not a column's.\n");
    char *text = json_dumps(view, JSON_COMPACT);
    ck_assert_str_eq(text,
                     "{\"view\":\"things\",\"description\":\"One row per thing.\",\"columns\":["
                     "{\"name\":\"id\",\"description\":\"Beside, with a comma.\"},"
                     "{\"name\":\"order\",\"description\":\"Above (it's long).\"},"
                     "{\"name\":\"last\",\"description\":\"Last.\"}]}");
    free(text);
    json_decref(view);
}
END_TEST

int main(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    TCase *tests = tcase_create("text");
    tcase_add_loop_test(tests, text_cannot_steer_a_terminal, 0, COUNT(unsafe_texts));
    tcase_add_loop_test(tests, clipped_text_says_so, 0, COUNT(long_texts));
    tcase_add_test(tests, rounding_moves_to_the_next_unit);
    tcase_add_test(tests, reals_are_short_and_exact);
    tcase_add_test(tests, quantities_take_units);
    tcase_add_loop_test(tests, other_text_is_no_quantity, 0, COUNT(not_quantities));
    tcase_add_test(tests, comments_go_to_their_columns);

    Suite *suite = suite_create("command line");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
