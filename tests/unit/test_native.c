/* test_native.c: the launcher's parsers, on commands and messages of tools that tests cannot run.
 */
#include "client/native/ccache.h"
#include "client/native/invocation.h"
#include "client/native/messages.h"
#include "client/native/names.h"
#include "tests/unit/suite.h"

#include <string.h>

#define COUNT(table) ((int)(sizeof(table) / sizeof *(table)))

static const char *response_text;

static int read_response(const char *path, size_t max_bytes, struct buf *out)
{
    (void)path;
    (void)max_bytes;
    buf_puts(out, response_text);
    return 0;
}

static const struct {
    const char *command;
    const char *expected; /* action, compiler, source and output */
} commands[] = {
    {"cc -c a.c -o a.o", "compile cc a.c a.o"},
    {"cc -include pre.h -MF x.c -MT y.c -oa.o -c a.cc", "compile cc a.cc a.o"},
    {"env A=b /bin/ccache depend_mode=true g++ -c a.cc", "compile g++ a.cc -"},
    {"sccache nvcc -gencode arch=x -c k.cu", "compile nvcc k.cu -"},
    {"cc -x c++-header pch -o pch.gch", "compile cc pch pch.gch"},
    {"cc -v -c a.c", "compile cc a.c -"},
    {"cc -MD -x c - -c -o a.o", "compile cc - a.o"},
    {"cc a.c b.o -o app", "compile cc a.c app"},
    {"cc a.o libz.so.1 -lm -o app", "link cc - app"},
    {"ar qc liba.a a.o", "link ar - -"},
    {"cc -MM a.c", "preprocess cc a.c -"},
    {"cc -v", "probe cc - -"},
    {"cc -print-file-name=a.o", "probe cc - -"},
    {"cc -dM -E -", "probe cc - -"},
    {"cc -x c - -c -o /dev/null", "probe cc - /dev/null"},
    {"cc -E /tmp/cgJHLzfA/dummy.c", "probe cc /tmp/cgJHLzfA/dummy.c -"},
    {"cc -c src/cgi/dummy.c", "compile cc src/cgi/dummy.c -"},
    {"cc -c /t/out/flag_check.c", "probe cc /t/out/flag_check.c -"},
    {"cc x.o -o cmTC_1a2b3", "probe cc - cmTC_1a2b3"},
    {"cc -c /b/CMakeFiles/CMakeScratch/TryCompile-x/t.c -o",
     "probe cc /b/CMakeFiles/CMakeScratch/TryCompile-x/t.c -"},
};

START_TEST(a_command_is_told_by_what_it_does)
{
    struct words words = {0};
    struct invocation call;
    struct buf found = {0};
    response_text = commands[_i].command;
    words_add(&words, "@all", read_response);
    invocation_parse(&words, "/src", &call);
    buf_printf(&found, "%s %s %s %s", action_name(call.action), call.compiler,
               call.source ? call.source : "-", call.output ? call.output : "-");
    ck_assert_str_eq(found.data, commands[_i].expected);
    buf_free(&found);
    words_free(&words);
}
END_TEST

START_TEST(a_response_file_that_includes_itself_ends)
{
    struct words words = {0};
    response_text = "@again @again @again";
    words_add(&words, "@again", read_response);
    ck_assert_str_eq(words_next(&words, NULL), "@again");
    ck_assert_uint_lt(words.text.len, WORDS_MAX_RESPONSE_BYTES);
    words_free(&words);
}
END_TEST

static int collect(void *context, const struct native_record *record)
{
    buf_puts(context, record->data.data);
    return 0;
}

static const struct {
    const char *printed;
    const char *records;
    int signal;
} printouts[] = {
    {"C:\\s\\a.c(12,3): warning: w\r\n",
     "{\"type\":\"warning\",\"message\":\"w\",\"file\":\"C:\\\\s\\\\a.c\",\"line\":12,\"column\":"
     "3}",
     0},
    {"k.cu(7): error: e", "{\"type\":\"error\",\"message\":\"e\",\"file\":\"k.cu\",\"line\":7}", 0},
    {"a.s:3: Error: e\n", "{\"type\":\"error\",\"message\":\"e\",\"file\":\"a.s\",\"line\":3}", 0},
    {"/usr/bin/ld: a b.c:9: undefined reference to `f'\n",
     "{\"type\":\"error\",\"message\":\"undefined reference to `f'\",\"file\":\"a "
     "b.c\",\"line\":9}",
     0},
    {"a.c:1:2: warning: w [\033]8;;https://example.org\a-Ww\033]8;;\033\\]\n",
     "{\"type\":\"warning\",\"message\":\"w "
     "[-Ww]\",\"code\":\"-Ww\",\"file\":\"a.c\",\"line\":1,\"column\":2}",
     0},
    {"a.c:1:2: Warnung: w [-Ww]\na.c:1:2: Anmerkung: n\n",
     "{\"type\":\"warning\",\"message\":\"w "
     "[-Ww]\",\"code\":\"-Ww\",\"file\":\"a.c\",\"line\":1,\"column\":2}",
     0},
    {"a.c:1:2: note: error: no\nIn file included from a.h:1:\n10000 | x: error: no\n", "", 0},
    {"clang: error: unable to execute command: Killed\n",
     "{\"type\":\"error\",\"message\":\"unable to execute command: Killed\"}", 9},
    {"collect2: fatal error: ld terminated with signal 9 [Killed]\n",
     "{\"type\":\"error\",\"message\":\"ld terminated with signal 9 [Killed]\"}", 9},
    {"a.c:1: internal compiler error: Segmentation fault\n",
     "{\"type\":\"error\",\"message\":\"internal compiler error: Segmentation "
     "fault\",\"file\":\"a.c\",\"line\":1}",
     11},
    {"a.c:1: error: #error Killed (program x)\n",
     "{\"type\":\"error\",\"message\":\"#error Killed (program x)\",\"file\":\"a.c\",\"line\":1}",
     0},
};

/* A byte at a time, since a pipe may cut anywhere. */
static void feed(struct messages *messages, const char *text, struct buf *shown)
{
    for (; *text; text++)
        messages_feed(messages, text, 1, shown);
    messages_finish(messages, shown);
}

START_TEST(a_message_gives_its_place_and_reaches_the_user)
{
    struct buf records = {0};
    struct buf shown = {0};
    struct record_sink sink = {.emit = collect, .context = &records};
    struct messages messages = {.diagnostics.sink = &sink};
    feed(&messages, printouts[_i].printed, &shown);
    ck_assert_str_eq(buf_text(&records), printouts[_i].records);
    ck_assert_str_eq(shown.data, printouts[_i].printed);
    ck_assert_int_eq(messages.diagnostics.child_signal, printouts[_i].signal);
    messages_free(&messages);
    buf_free(&records);
    buf_free(&shown);
}
END_TEST

/* As gcc 7, 12 and 15 lay it out. */
static const char *const reports[] = {
    "Execution times (seconds)\n"
    " phase parsing  :   0.40 (80%) usr   0.10 (90%) sys   1.25 (85%) wall   16384 kB (85%) ggc\n"
    " TOTAL          :   0.50             0.11             1.30              20000 kB\n",
    "Time variable           usr           sys          wall           GGC\n"
    " phase parsing  :   0.40 ( 80%)   0.10 ( 90%)   1.25 ( 85%)    16M ( 85%)\n"
    " TOTAL          :   0.50          0.11          1.30           20M\n",
    "Time variable          wall           GGC\n"
    " phase parsing  :   1.25 ( 85%)    16M ( 85%)\n"
    " TOTAL          :   1.30           20M\n",
};

START_TEST(a_report_gives_wall_time_and_only_it_is_hidden)
{
    struct messages messages = {.hide_report = true};
    struct buf text = {0};
    struct buf shown = {0};
    buf_printf(&text, "before\n\n\n%s after: 1.5\n\n", reports[_i]);
    feed(&messages, text.data, &shown);
    ck_assert_str_eq(shown.data, "before\n\n after: 1.5\n\n");
    ck_assert_int_eq(messages.report.profile.frontend_us, 1250000);
    ck_assert_uint_eq(profile_count(&messages.report.profile), 1);
    messages_free(&messages);
    buf_free(&text);
    buf_free(&shown);
}
END_TEST

START_TEST(a_line_past_the_limit_is_shown_whole_and_recorded_cut)
{
    struct buf records = {0};
    struct buf text = {0};
    struct buf shown = {0};
    struct record_sink sink = {.emit = collect, .context = &records};
    struct messages messages = {.diagnostics.sink = &sink, .hide_report = _i};
    buf_printf(&text, "\na.c:1: error: %0*d\nnext\n", (int)MESSAGES_MAX_LINE_BYTES, 0);
    feed(&messages, text.data, &shown);
    ck_assert(strcmp(buf_text(&shown), text.data) == 0);
    ck_assert_ptr_nonnull(strstr(buf_text(&records), "0 [cut]\""));
    messages_free(&messages);
    buf_free(&records);
    buf_free(&text);
    buf_free(&shown);
}
END_TEST

static const char *const sets[][2] = {
    {"std::map<int, std::pair<A, B>>::find<C>", "std::map<$>::find<$>"},
    {"std::basic_ostream<char>::operator<<", "std::basic_ostream<$>::operator<<"},
    {"std::operator<<<std::char_traits<char>>", "std::operator<<<$>"},
    {"std::operator<<int, int>", "std::operator<<$>"},
    {"ptr<T>::operator->", "ptr<$>::operator->"},
    {"my_operator<auto (*)() -> int>::f", "my_operator<$>::f"},
};

START_TEST(template_arguments_fold_and_operators_do_not)
{
    struct buf set = {0};
    names_put_set(&set, sets[_i][0]);
    ck_assert_str_eq(set.data, sets[_i][1]);
    buf_free(&set);
}
END_TEST

START_TEST(a_remote_hit_is_told_from_a_local_one)
{
    struct ccache ccache = {0};
    ccache_parse(&ccache, "# cache_miss.c\ndirect_cache_miss\nlocal_storage_miss\n"
                          "preprocessed_cache_hit\nremote_storage_hit\n");
    ck_assert_str_eq(ccache.state, "hit");
    ck_assert_str_eq(ccache.reason, "preprocessed_cache_hit");
    ck_assert(ccache.remote);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("native");
    tcase_add_loop_test(tests, a_command_is_told_by_what_it_does, 0, COUNT(commands));
    tcase_add_test(tests, a_response_file_that_includes_itself_ends);
    tcase_add_loop_test(tests, a_message_gives_its_place_and_reaches_the_user, 0, COUNT(printouts));
    tcase_add_loop_test(tests, a_report_gives_wall_time_and_only_it_is_hidden, 0, COUNT(reports));
    tcase_add_loop_test(tests, a_line_past_the_limit_is_shown_whole_and_recorded_cut, 0, 2);
    tcase_add_loop_test(tests, template_arguments_fold_and_operators_do_not, 0, COUNT(sets));
    tcase_add_test(tests, a_remote_hit_is_told_from_a_local_one);

    return suite_run("native", tests);
}
