/*
 * regex.c: PCRE2 patterns in SQL.
 *
 * Patterns match bytes, so no text is ever refused as bad UTF-8. Each connection keeps its
 * compiled patterns: SQLite's own auxiliary data would be dropped after every statement.
 * A match that exceeds PCRE2's limits counts as no match, so one odd record fails no script.
 */
#include "daemon/base/functions/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

#define CACHE_PATTERNS 128

/* Python's default reprs, bare pointers, id() values, and the ids that guards compare with. */
#define ADDRESS_PATTERN " at 0x[0-9a-fA-F]+"
#define ID_PATTERN                                                                                 \
    "\\b0x[0-9a-fA-F]{7,}\\b|(?<![\\w.])\\d{14,15}\\b|_id\\([^\\n]*?, \\K\\d{5,}(?=\\))"

struct pattern {
    char *text;
    size_t len;
    pcre2_code *code;
    pcre2_match_data *match;
};

struct pattern_cache {
    struct pattern patterns[CACHE_PATTERNS];
    size_t next;
    int users;
};

struct subject {
    const char *text;
    size_t len;
};

void function_return_text(sqlite3_context *context, struct buf *text)
{
    if (text->failed)
        sqlite3_result_error_nomem(context);
    else
        sqlite3_result_text64(context, buf_text(text), text->len, SQLITE_TRANSIENT, SQLITE_UTF8);
    buf_free(text);
}

static void pattern_clear(struct pattern *pattern)
{
    free(pattern->text);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    *pattern = (struct pattern){0};
}

static void cache_release(void *pointer)
{
    struct pattern_cache *cache = pointer;
    if (--cache->users > 0)
        return;
    for (size_t i = 0; i < CACHE_PATTERNS; i++)
        pattern_clear(&cache->patterns[i]);
    free(cache);
}

static void report_bad_pattern(sqlite3_context *context, int code, size_t offset)
{
    PCRE2_UCHAR cause[128];
    char message[192];
    pcre2_get_error_message(code, cause, sizeof cause);
    sqlite3_snprintf(sizeof message, message, "bad regular expression: %s at byte %lld", cause,
                     (long long)offset);
    sqlite3_result_error(context, message, -1);
}

/* The compiled pattern, valid until the next call. On NULL the function's error is set. */
static struct pattern *pattern_get(sqlite3_context *context, struct subject source)
{
    struct pattern_cache *cache = sqlite3_user_data(context);
    for (size_t i = 0; i < CACHE_PATTERNS; i++) {
        struct pattern *known = &cache->patterns[i];
        if (known->len == source.len && known->text &&
            !memcmp(known->text, source.text, source.len))
            return known;
    }

    int error = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)source.text, source.len, 0, &error, &offset, NULL);
    if (!code) {
        report_bad_pattern(context, error, offset);
        return NULL;
    }

    struct pattern *pattern = &cache->patterns[cache->next];
    cache->next = (cache->next + 1) % CACHE_PATTERNS;
    pattern_clear(pattern);
    *pattern = (struct pattern){.text = malloc(source.len + 1), .len = source.len, .code = code};
    pattern->match = pcre2_match_data_create_from_pattern(code, NULL);
    if (!pattern->text || !pattern->match) {
        pattern_clear(pattern);
        sqlite3_result_error_nomem(context);
        return NULL;
    }
    memcpy(pattern->text, source.text, source.len);
    return pattern;
}

/* Returns false for an SQL NULL. */
static bool subject_read(sqlite3_value *value, struct subject *out)
{
    out->text = (const char *)sqlite3_value_text(value);
    out->len = (size_t)sqlite3_value_bytes(value);
    return out->text != NULL;
}

/* Reads a function's text and pattern. On NULL its result is NULL or an error. */
static struct pattern *arguments_read(sqlite3_context *context, sqlite3_value *text,
                                      sqlite3_value *pattern, struct subject *subject)
{
    struct subject source;
    if (!subject_read(text, subject) || !subject_read(pattern, &source))
        return NULL;
    return pattern_get(context, source);
}

/* Searches from `offset`. Returns the offsets of the match and its groups, or NULL. */
static const PCRE2_SIZE *pattern_find(struct pattern *pattern, struct subject subject,
                                      size_t offset)
{
    if (offset > subject.len)
        return NULL;
    int found = pcre2_match(pattern->code, (PCRE2_SPTR)subject.text, subject.len, offset, 0,
                            pattern->match, NULL);
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(pattern->match);
    return found > 0 && offsets[0] >= offset && offsets[0] <= offsets[1] ? offsets : NULL;
}

/* Where to search after a match. An empty one must not be found again. */
static size_t offset_after(const PCRE2_SIZE *offsets)
{
    return offsets[1] + (offsets[0] == offsets[1]);
}

/* The first group that took part in the match, or all of it if the pattern has no group. */
static bool match_part(struct pattern *pattern, struct subject subject, struct subject *out)
{
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(pattern->match);
    size_t count = pcre2_get_ovector_count(pattern->match);
    for (size_t i = count > 1; i < count; i++) {
        if (offsets[2 * i] == PCRE2_UNSET)
            continue;
        *out = (struct subject){subject.text + offsets[2 * i], offsets[2 * i + 1] - offsets[2 * i]};
        return true;
    }
    return false;
}

static void pattern_replace(struct pattern *pattern, struct subject subject, const char *with,
                            struct buf *out)
{
    size_t copied = 0;
    const PCRE2_SIZE *offsets;
    for (size_t at = 0; (offsets = pattern_find(pattern, subject, at));
         at = offset_after(offsets)) {
        buf_append(out, subject.text + copied, offsets[0] - copied);
        buf_puts(out, with);
        copied = offsets[1];
    }
    buf_append(out, subject.text + copied, subject.len - copied);
}

/* `text REGEXP pattern` calls this with the pattern first. */
static void sql_regexp(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct subject subject;
    struct pattern *pattern = arguments_read(context, argv[1], argv[0], &subject);
    if (pattern)
        sqlite3_result_int(context, pattern_find(pattern, subject, 0) != NULL);
}

static void sql_regexp_extract(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct subject subject;
    struct subject part;
    struct pattern *pattern = arguments_read(context, argv[0], argv[1], &subject);
    if (pattern && pattern_find(pattern, subject, 0) && match_part(pattern, subject, &part))
        sqlite3_result_text64(context, part.text, part.len, SQLITE_TRANSIENT, SQLITE_UTF8);
}

static void sql_regexp_all(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct subject subject;
    struct pattern *pattern = arguments_read(context, argv[0], argv[1], &subject);
    if (!pattern)
        return;

    struct buf out = {0};
    buf_putc(&out, '[');
    const PCRE2_SIZE *offsets;
    for (size_t at = 0; (offsets = pattern_find(pattern, subject, at));
         at = offset_after(offsets)) {
        struct subject part;
        if (!match_part(pattern, subject, &part))
            continue;
        if (out.len > 1)
            buf_putc(&out, ',');
        buf_put_json_string(&out, part.text, part.len);
    }
    buf_putc(&out, ']');
    function_return_text(context, &out);
}

static void sql_regexp_replace(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct subject subject;
    struct subject with;
    struct pattern *pattern = arguments_read(context, argv[0], argv[1], &subject);
    if (!pattern || !subject_read(argv[2], &with))
        return;
    struct buf out = {0};
    pattern_replace(pattern, subject, with.text, &out);
    function_return_text(context, &out);
}

static void sql_without_addresses(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct subject subject;
    if (!subject_read(argv[0], &subject))
        return;
    struct pattern *pattern =
        pattern_get(context, (struct subject){ADDRESS_PATTERN, sizeof ADDRESS_PATTERN - 1});
    if (!pattern)
        return;
    struct buf shorter = {0};
    pattern_replace(pattern, subject, "", &shorter);

    pattern = pattern_get(context, (struct subject){ID_PATTERN, sizeof ID_PATTERN - 1});
    if (pattern) {
        struct buf out = {.failed = shorter.failed};
        pattern_replace(pattern, (struct subject){buf_text(&shorter), shorter.len}, "<id>", &out);
        function_return_text(context, &out);
    }
    buf_free(&shorter);
}

int regex_register(sqlite3 *db)
{
    static const struct {
        const char *name;
        int argc;
        void (*call)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {
        {"regexp", 2, sql_regexp},
        {"regexp_extract", 2, sql_regexp_extract},
        {"regexp_all", 2, sql_regexp_all},
        {"regexp_replace", 3, sql_regexp_replace},
        {"without_addresses", 1, sql_without_addresses},
    };

    struct pattern_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return SQLITE_NOMEM;
    cache->users = 1;
    int result = SQLITE_OK;
    for (size_t i = 0; i < sizeof functions / sizeof *functions && result == SQLITE_OK; i++) {
        /* SQLite releases the cache even when this call fails. */
        cache->users++;
        result = sqlite3_create_function_v2(db, functions[i].name, functions[i].argc, FUNCTION_PURE,
                                            cache, functions[i].call, NULL, NULL, cache_release);
    }
    cache_release(cache);
    return result;
}
