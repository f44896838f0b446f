/* ci.c: see ci.h. Recorded text stays text in each form. */
#include "client/term/ci.h"

#include "common/str.h"
#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SHOWN_OFFENDERS = 20,
    LINE_COLUMNS = 600
};

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static bool outcome_is(const json_t *check, const char *outcome)
{
    return strcmp(text_of(check, "outcome"), outcome) == 0;
}

/* Writes the first line of `text`, with each byte of `special` in `format`. */
static void put_escaped(const char *text, const char *special, const char *format)
{
    struct buf line = {0};
    text_put_clipped(&line, text, LINE_COLUMNS);
    for (const char *at = buf_text(&line); *at; at++) {
        /* XML has no form for U+FFFE and U+FFFF. */
        bool is_no_character = text_starts(at, "\xef\xbf\xbe") || text_starts(at, "\xef\xbf\xbf");
        if (is_no_character)
            at += 2;
        else if (strchr(special, *at))
            printf(format, *at);
        else
            putchar(*at);
    }
    buf_free(&line);
}

/* Within a code span nothing is markup, a link or a mention. Its fence outnumbers its backquotes.
 */
static void put_code(const char *text)
{
    int fence = 1;
    for (const char *at = strchr(text, '`'); at; at = strchr(at + strspn(at, "`"), '`'))
        fence = (int)strspn(at, "`") < fence ? fence : (int)strspn(at, "`") + 1;
    for (int i = 0; i < fence; i++)
        putchar('`');
    putchar(' ');
    put_escaped(text, "", "%c");
    putchar(' ');
    for (int i = 0; i < fence; i++)
        putchar('`');
}

void ci_print_markdown(json_t *answer, const struct page *page)
{
    fputs("### ", stdout);
    put_code(text_of(answer, "title"));
    fputs("\n\n", stdout);
    size_t index;
    json_t *each;
    json_array_foreach (json_object_get(answer, "checks"), index, each) {
        json_t *offenders = json_object_get(each, "offenders");
        size_t count = json_array_size(offenders);
        size_t shown = page->all || count < SHOWN_OFFENDERS ? count : SHOWN_OFFENDERS;
        printf("- %s %s\n",
               outcome_is(each, "ok")       ? "✅"
               : outcome_is(each, "failed") ? "❌"
                                            : "❓",
               text_of(each, "summary"));
        for (size_t i = 0; i < shown; i++) {
            fputs("  - ", stdout);
            put_code(text_of(json_array_get(offenders, i), "summary"));
            putchar('\n');
        }
        if (shown < count)
            printf("  - and %zu more\n", count - shown);
    }
    json_array_foreach (json_object_get(answer, "missing"), index, each) {
        fputs(index ? "- " : "\nMissing:\n\n- ", stdout);
        put_code(json_string_value(each));
        putchar('\n');
    }
}

/* GitHub finds a file by its path from the top of the checkout. */
static const char *path_in_checkout(const char *path)
{
    char *here = getcwd(NULL, 0);
    const char *top = getenv("GITHUB_WORKSPACE") ? getenv("GITHUB_WORKSPACE") : here;
    if (top && *top && text_starts(path, top) && path[strlen(top)] == '/')
        path += strlen(top) + 1;
    free(here);
    return path;
}

static void annotate(const char *level, const json_t *offender, const char *title, const char *text)
{
    bool is_users = *text_of(offender, "user_file");
    const char *file = text_of(offender, is_users ? "user_file" : "file");
    json_t *line = json_object_get(offender, is_users ? "user_line" : "line");
    printf("::%s ", level);
    if (*file) {
        fputs("file=", stdout);
        put_escaped(path_in_checkout(file), "%:,", "%%%02X");
        printf(json_is_integer(line) ? ",line=%lld," : ",", (long long)json_integer_value(line));
    }
    fputs("title=compilog ", stdout);
    put_escaped(title, "%:,", "%%%02X");
    fputs("::", stdout);
    put_escaped(text, "%", "%%%02X");
    putchar('\n');
}

void ci_print_github(json_t *answer, const struct page *page)
{
    (void)page;
    size_t index;
    json_t *each;
    json_array_foreach (json_object_get(answer, "checks"), index, each) {
        json_t *offenders = json_object_get(each, "offenders");
        if (!outcome_is(each, "ok"))
            annotate("error", NULL, "check", text_of(each, "summary"));
        for (size_t i = 0; i < json_array_size(offenders); i++)
            annotate("error", json_array_get(offenders, i), text_of(each, "check"),
                     text_of(json_array_get(offenders, i), "summary"));
    }
    json_array_foreach (json_object_get(answer, "missing"), index, each)
        annotate("warning", NULL, "missing", json_string_value(each));
}

static void put_xml(const char *text)
{
    put_escaped(text, "<>&\"", "&#%d;");
}

/* What cannot be told is an error and not a skip, since it fails the command. */
static void put_case(json_t *answer, json_t *check)
{
    bool failed = outcome_is(check, "failed");
    const char *element = failed ? "failure" : "error";
    json_t *lines =
        failed ? json_object_get(check, "offenders") : json_object_get(answer, "missing");
    printf("    <testcase classname=\"compilog\" name=\"%s\">", text_of(check, "check"));
    if (!outcome_is(check, "ok")) {
        printf("<%s message=\"", element);
        put_xml(text_of(check, "detail"));
        fputs("\">", stdout);
        for (size_t i = 0; i < json_array_size(lines); i++) {
            json_t *line = json_array_get(lines, i);
            put_xml(failed ? text_of(line, "summary") : json_string_value(line));
            putchar('\n');
        }
        printf("</%s>", element);
    }
    puts("</testcase>");
}

void ci_print_junit(json_t *answer, const struct page *page)
{
    (void)page;
    json_t *checks = json_object_get(answer, "checks");
    size_t failures = 0;
    size_t errors = 0;
    size_t index;
    json_t *check;
    json_array_foreach (checks, index, check) {
        failures += outcome_is(check, "failed");
        errors += outcome_is(check, "cannot_tell");
    }
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"", stdout);
    put_xml(text_of(json_object_get(answer, "run"), "name"));
    printf("\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n", json_array_size(checks), failures,
           errors);
    json_array_foreach (checks, index, check)
        put_case(answer, check);
    puts("  </testsuite>\n</testsuites>");
}
