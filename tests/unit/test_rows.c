/* test_rows.c: a row as the collector writes it and a client reads it, held against jansson. */
#include "client/link/line.h"
#include "common/buf.h"
#include "tests/unit/suite.h"

#include <string.h>

enum {
    TEXT_BYTES = 100 /* some whole blocks, which are copied at once, and a rest */
};

static const char *const lines[] = {
    "[1,-9223372036854775808,null,1.0,1e3,-0.5,true]",
    "[\"\",\"a\\n\\\"\\\\\\u00e9\\ud83d\\ude00\",\"a\\u0000b\",\"null\"]",
    "[{\"blob\":\"00ff\"},[1,[2]]]",
    "[]",
    "{\"done\":true}",
    " { \"a\\n\\u00e9\" : [ { } , [ ] , { \"\" : null } ] , \"b\" : 1 , \"b\" : 2 } ",
    "[[[[[[[[[[{\"deep\":[1,\"a\"]}]]]]]]]]]]",
    /* None of these is JSON that jansson takes. */
    "[9223372036854775808]",
    "[\"\\ud83d\"]",
    "[\"\xff\"]",
    "[NaN]",
    "[nul]",
    "[1,]",
    "[1",
    "[,1]",
    "[1}",
    "{\"a\":1,}",
    "{\"a\" 1}",
    "{\"a\":[NaN]}",
    "{\"\xff\":1}",
    "{\"\\ud83d\":1}",
    "{1:1}",
    "\"a\"",
    "[1] x",
    "",
};

START_TEST(a_line_reads_as_jansson_reads_it)
{
    json_t *right = json_loads(lines[_i], JSON_ALLOW_NUL, NULL);
    json_t *read = line_parse(lines[_i], strlen(lines[_i]));
    ck_assert_msg(right ? json_equal(read, right) : !read, "%s", lines[_i]);
    json_decref(right);
    json_decref(read);
}
END_TEST

START_TEST(any_ascii_byte_at_any_place_comes_back)
{
    for (size_t place = 0; place < TEXT_BYTES; place++) {
        char text[TEXT_BYTES];
        memset(text, '#', sizeof text);
        text[place] = (char)_i;
        struct buf line = {0};
        buf_putc(&line, '[');
        buf_put_json_string(&line, text, sizeof text);
        buf_putc(&line, ']');
        json_t *right = json_pack("[s%]", text, sizeof text);
        json_t *read = line_parse(line.data, line.len);
        json_t *loaded = json_loadb(line.data, line.len, JSON_ALLOW_NUL, NULL);
        ck_assert(json_equal(read, right) && json_equal(loaded, right));
        json_decref(right);
        json_decref(read);
        json_decref(loaded);
        buf_free(&line);
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("rows");
    tcase_add_loop_test(tests, a_line_reads_as_jansson_reads_it, 0, sizeof lines / sizeof *lines);
    tcase_add_loop_test(tests, any_ascii_byte_at_any_place_comes_back, 0, 128);
    return suite_run("rows", tests);
}
