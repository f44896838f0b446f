/* test_json_scan.c: what the scanner accepts, repairs and refuses. */
#include "common/json_scan.h"
#include "compilog_wire.h"
#include "tests/unit/suite.h"

#include <jansson.h>
#include <stdlib.h>

static const struct {
    const char *sent;
    const char *stored;
} repairs[] = {
    {" {\"a\" : [1, 2.50, -0, 1E+2]} ", " {\"a\" : [1, 2.50, -0, 1E+2]} "},
    {"[NaN,Infinity,-Infinity]", "[\"NaN\",\"Infinity\",\"-Infinity\"]"},
    {"[9223372036854775807,-9223372036854775808]", "[9223372036854775807,-9223372036854775808]"},
    {"[9223372036854775808,1e999,1e-999]", "[\"9223372036854775808\",\"1e999\",1e-999]"},
    {"{\"\\u0000\":\"\\udc80\\ud83d\\ude00\"}", "{\"\\ufffd\":\"\\ufffd\\ud83d\\ude00\"}"},
    {"\"\\\\u0000\"", "\"\\\\u0000\""},
    {"\"caf\xe9 caf\xc3\xa9 \xc0\x80\"",
     "\"caf\xef\xbf\xbd caf\xc3\xa9 \xef\xbf\xbd\xef\xbf\xbd\""},
    {"\"a\tb\x1b\"", "\"a\\u0009b\\u001b\""},
};

START_TEST(repair_changes_only_what_strict_json_forbids)
{
    struct buf out = {0};
    ck_assert(json_repair(&out, span_of(repairs[_i].sent)));
    ck_assert_str_eq(buf_text(&out), repairs[_i].stored);
    buf_free(&out);
}
END_TEST

static const struct {
    const char *text;
    int offset;
    const char *cause;
} faults[] = {
    {"", 0, "ends"},          {"{\"a\":1,}", 7, "key"},  {"{'a':1}", 1, "key"},
    {"[1 2]", 3, "comma"},    {"[01]", 2, "comma"},      {"[1.]", 3, "digit"},
    {"\"\\x\"", 1, "escape"}, {"\"abc", 4, "ends"},      {"{} {}", 3, "follows"},
    {"[None]", 1, "value"},   {"{\"a\" 1}", 5, "colon"},
};

START_TEST(a_fault_has_a_place_and_a_cause)
{
    struct json_scan scan = json_scan_of(span_of(faults[_i].text));
    ck_assert(!json_scan_document(&scan));
    ck_assert_int_eq(scan.p - scan.start, faults[_i].offset);
    ck_assert_ptr_nonnull(strstr(scan.error, faults[_i].cause));
}
END_TEST

START_TEST(nesting_is_accepted_up_to_its_limit)
{
    char text[2 * (COMPILOG_MAX_NESTING + 1)];
    memset(text, '[', sizeof text / 2);
    memset(text + sizeof text / 2, ']', sizeof text / 2);
    struct json_scan within = json_scan_of((struct span){text + 1, sizeof text - 2});
    struct json_scan beyond = json_scan_of((struct span){text, sizeof text});
    ck_assert(json_scan_document(&within));
    ck_assert(!json_scan_document(&beyond));
}
END_TEST

START_TEST(a_long_array_is_listed_in_place_of_what_it_holds)
{
    struct buf text = {0};
    struct buf found = {0};
    buf_printf(&text, "{\"a\":[\"%4094s\"],\"b\":\"%4093s\",\"c\":{\"d\":\"%4094s\"}}", "", "", "");
    struct json_scan scan = json_scan_of(span_of(text.data));
    scan.long_values = &found;
    ck_assert(json_scan_document(&scan));

    struct json_range expected[] = {{5, 4098}, {(uint32_t)text.len - 2 - 4096, 4096}};
    ck_assert_uint_eq(found.len, sizeof expected);
    ck_assert_mem_eq(found.data, expected, sizeof expected);
    buf_free(&text);
    buf_free(&found);
}
END_TEST

static void random_pieces(struct buf *out, unsigned *seed, const char *const *pieces, int count)
{
    int density = 1 + rand_r(seed) % 20;
    for (int left = rand_r(seed) % 200; left > 0; left--)
        buf_puts(out, rand_r(seed) % density ? "n" : pieces[rand_r(seed) % count]);
}

/* Strings are read a block at a time, so each escape must work at each place in a block. */
START_TEST(long_strings_are_judged_and_read_as_jansson_does)
{
    static const char *const pieces[] = {"\\\\",    "\\\\",           "\\\"",     "\\n", "\\t",
                                         "\\u00e9", "\\ud83d\\ude00", "\xc3\xa9", "u",   "\\"};
    int valid = 0;
    for (unsigned round = 0, seed = 1; round < 20000; round++) {
        struct buf text = {0};
        struct buf read = {0};
        buf_putc(&text, '"');
        random_pieces(&text, &seed, pieces, sizeof pieces / sizeof *pieces - round % 2);
        buf_putc(&text, '"');
        json_t *expected = json_loadb(text.data, text.len, JSON_DECODE_ANY, NULL);
        struct json_scan scan = json_scan_of(span_of(text.data));
        bool is_sound = json_scan_document(&scan) && !scan.needs_repair;
        if (expected)
            json_unescape(&read, span_of(text.data));
        if (is_sound != !!expected ||
            (expected && strcmp(buf_text(&read), json_string_value(expected)) != 0))
            ck_abort_msg("misread: %s", text.data);
        valid += is_sound;
        json_decref(expected);
        buf_free(&text);
        buf_free(&read);
    }
    ck_assert(valid > 10000 && valid < 20000);
}
END_TEST

START_TEST(jansson_reads_back_long_strings_and_integers)
{
    static const char *const pieces[] = {"\\", "\"", "\n", "\x01", "\xc3\xa9", "\xf0\x9f\x98\x80"};
    static const int64_t integers[] = {INT64_MIN, -10, 0, 9, INT64_MAX};
    for (unsigned round = 0, seed = 1; round < 20000; round++) {
        struct buf text = {0};
        struct buf json = {0};
        int64_t integer = integers[round % 5];
        random_pieces(&text, &seed, pieces, (int)(1 + round % 6));
        buf_putc(&json, '[');
        buf_put_json_string(&json, text.data, text.len);
        buf_putc(&json, ',');
        buf_put_integer(&json, integer);
        buf_putc(&json, ']');
        json_t *read = json_loads(json.data, 0, NULL);
        json_t *expected = json_pack("[sI]", buf_text(&text), (json_int_t)integer);
        if (!json_equal(read, expected))
            ck_abort_msg("miswritten: %s", json.data);
        json_decref(read);
        json_decref(expected);
        buf_free(&text);
        buf_free(&json);
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("scan");
    tcase_add_loop_test(tests, repair_changes_only_what_strict_json_forbids, 0,
                        sizeof repairs / sizeof *repairs);
    tcase_add_loop_test(tests, a_fault_has_a_place_and_a_cause, 0, sizeof faults / sizeof *faults);
    tcase_add_test(tests, nesting_is_accepted_up_to_its_limit);
    tcase_add_test(tests, a_long_array_is_listed_in_place_of_what_it_holds);
    tcase_add_test(tests, long_strings_are_judged_and_read_as_jansson_does);
    tcase_add_test(tests, jansson_reads_back_long_strings_and_integers);
    return suite_run("json_scan", tests);
}
