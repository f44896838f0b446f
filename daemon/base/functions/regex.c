/*
 * regex.c: PCRE2 patterns in SQL.
 *
 * Patterns match bytes, so no text is ever refused as bad UTF-8. Each connection keeps its
 * compiled patterns: SQLite's own auxiliary data would be dropped after every statement.
 *
 * PCRE2's own limit starts anew at each place in the text, and passes over what a repeat scans.
 * So a callout before each item of the pattern counts the work. A search that is cut off is an
 * error: to call it no match would be a wrong answer.
 */
#include "daemon/base/functions/regex.h"

#include "daemon/base/functions/work.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

enum {
    CACHE_PATTERNS = 512, /* more than the derive steps have, or each slice would compile them */
    WORK_PER_SEARCH = 100,
    WORK_PER_ITEM = 20,
    /* What one call may do. A pattern that reads its text once stays far below it. */
    CALL_WORK = 200000000,
    CALL_WORK_PER_BYTE = 400,
    BACKTRACKING_KIB = 256 << 10
};

/* Python's default reprs, bare pointers, id() values, and the ids that guards compare with. */
#define ADDRESS_PATTERN " at 0x[0-9a-fA-F]+"
#define ID_PATTERN                                                                                 \
    "\\b0x[0-9a-fA-F]{7,}\\b|(?<![\\w.])\\d{14,15}\\b|"                                            \
    "_id\\((?:(?!_id\\()[^\\n])*?, \\K\\d{5,}(?=\\))"

struct pattern {
    char *text;
    size_t len;
    pcre2_code *code;
};

struct pattern_cache {
    struct pattern patterns[CACHE_PATTERNS];
    size_t next;
    int users;
    pcre2_match_context *limits;
};

struct subject {
    const char *text;
    size_t len;
};

/* One call's use of a pattern. */
struct search {
    sqlite3_context *context;
    const pcre2_code *code;
    pcre2_match_data *match;
    struct subject subject;
    size_t position;
    int64_t work_left;
    bool failed; /* the function's error is set */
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
    pcre2_match_context_free(cache->limits);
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
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)source.text, source.len, PCRE2_AUTO_CALLOUT,
                                     &error, &offset, NULL);
    if (!code) {
        report_bad_pattern(context, error, offset);
        return NULL;
    }

    struct pattern *pattern = &cache->patterns[cache->next];
    cache->next = (cache->next + 1) % CACHE_PATTERNS;
    pattern_clear(pattern);
    *pattern = (struct pattern){.text = malloc(source.len + 1), .len = source.len, .code = code};
    if (!pattern->text) {
        pattern_clear(pattern);
        sqlite3_result_error_nomem(context);
        return NULL;
    }
    memcpy(pattern->text, source.text, source.len);
    return pattern;
}

/* Its text is NULL for an SQL NULL. */
static struct subject subject_of(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    return (struct subject){text, (size_t)sqlite3_value_bytes(value)};
}

/* On false the function's result is NULL or an error. Otherwise it needs search_close(). */
static bool search_open(struct search *search, sqlite3_context *context, struct subject subject,
                        struct subject source)
{
    const struct pattern *pattern =
        subject.text && source.text ? pattern_get(context, source) : NULL;
    if (!pattern)
        return false;
    *search = (struct search){context, pattern->code,
                              pcre2_match_data_create_from_pattern(pattern->code, NULL), subject,
                              .work_left = CALL_WORK + (int64_t)subject.len * CALL_WORK_PER_BYTE};
    if (!search->match)
        sqlite3_result_error_nomem(context);
    work_charge((int64_t)subject.len / 2);
    return search->match != NULL;
}

/* Returns whether the function should set its result. */
static bool search_close(struct search *search)
{
    pcre2_match_data_free(search->match);
    return !search->failed;
}

static int item_reached(pcre2_callout_block *block, void *context)
{
    struct search *search = context;
    int64_t units = WORK_PER_ITEM + llabs((int64_t)(block->current_position - search->position));
    search->position = block->current_position;
    search->work_left -= units;
    return work_charge(units) && search->work_left > 0 ? 0 : PCRE2_ERROR_CALLOUT;
}

static void search_fail(struct search *search)
{
    search->failed = true;
    if (!work_charge_call(search->context, 0))
        return;
    char message[128];
    sqlite3_snprintf(sizeof message, message,
                     "a regular expression needs too much work for a text of %lld bytes",
                     (long long)search->subject.len);
    sqlite3_result_error(search->context, message, -1);
}

/* Searches from `offset`. Returns the offsets of the match and its groups, or NULL. */
static const PCRE2_SIZE *search_from(struct search *search, size_t offset)
{
    if (offset > search->subject.len)
        return NULL;
    const struct pattern_cache *cache = sqlite3_user_data(search->context);
    pcre2_set_callout(cache->limits, item_reached, search);
    work_charge(WORK_PER_SEARCH);
    int found = pcre2_match(search->code, (PCRE2_SPTR)search->subject.text, search->subject.len,
                            offset, 0, search->match, cache->limits);
    if (found < PCRE2_ERROR_NOMATCH)
        search_fail(search);
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(search->match);
    return found > 0 && offsets[0] >= offset && offsets[0] <= offsets[1] ? offsets : NULL;
}

/* Where to search after a match. An empty one must not be found again. */
static size_t offset_after(const PCRE2_SIZE *offsets)
{
    return offsets[1] + (offsets[0] == offsets[1]);
}

/* The first group that took part in the match, or all of it if the pattern has no group. */
static struct subject search_part(const struct search *search)
{
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(search->match);
    size_t count = pcre2_get_ovector_count(search->match);
    for (size_t i = count > 1; i < count; i++)
        if (offsets[2 * i] != PCRE2_UNSET)
            return (struct subject){search->subject.text + offsets[2 * i],
                                    offsets[2 * i + 1] - offsets[2 * i]};
    return (struct subject){0};
}

/* On false the function's result is NULL or an error. */
static bool matches_replace(sqlite3_context *context, struct subject subject, struct subject source,
                            const char *with, struct buf *out)
{
    struct search search;
    if (!search_open(&search, context, subject, source))
        return false;
    size_t copied = 0;
    const PCRE2_SIZE *offsets;
    for (size_t at = 0; (offsets = search_from(&search, at)); at = offset_after(offsets)) {
        buf_append(out, subject.text + copied, offsets[0] - copied);
        buf_puts(out, with);
        copied = offsets[1];
    }
    buf_append(out, subject.text + copied, subject.len - copied);
    return search_close(&search);
}

/* `text REGEXP pattern` calls this with the pattern first. */
static void sql_regexp(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct search search;
    if (!search_open(&search, context, subject_of(argv[1]), subject_of(argv[0])))
        return;
    bool found = search_from(&search, 0) != NULL;
    if (search_close(&search))
        sqlite3_result_int(context, found);
}

static void sql_regexp_extract(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct search search;
    if (!search_open(&search, context, subject_of(argv[0]), subject_of(argv[1])))
        return;
    struct subject part = search_from(&search, 0) ? search_part(&search) : (struct subject){0};
    if (search_close(&search) && part.text)
        sqlite3_result_text64(context, part.text, part.len, SQLITE_TRANSIENT, SQLITE_UTF8);
}

static void sql_regexp_all(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct search search;
    if (!search_open(&search, context, subject_of(argv[0]), subject_of(argv[1])))
        return;

    struct buf out = {0};
    buf_putc(&out, '[');
    const PCRE2_SIZE *offsets;
    for (size_t at = 0; (offsets = search_from(&search, at)); at = offset_after(offsets)) {
        struct subject part = search_part(&search);
        if (!part.text)
            continue;
        if (out.len > 1)
            buf_putc(&out, ',');
        buf_put_json_string(&out, part.text, part.len);
    }
    buf_putc(&out, ']');
    if (search_close(&search))
        function_return_text(context, &out);
    buf_free(&out);
}

static void sql_regexp_replace(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    const char *with = subject_of(argv[2]).text;
    struct buf out = {0};
    if (with && matches_replace(context, subject_of(argv[0]), subject_of(argv[1]), with, &out))
        function_return_text(context, &out);
    buf_free(&out);
}

static void sql_without_addresses(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    static const struct subject addresses = {ADDRESS_PATTERN, sizeof ADDRESS_PATTERN - 1};
    static const struct subject ids = {ID_PATTERN, sizeof ID_PATTERN - 1};
    struct buf shorter = {0};
    struct buf out = {0};
    if (matches_replace(context, subject_of(argv[0]), addresses, "", &shorter) &&
        matches_replace(context, (struct subject){buf_text(&shorter), shorter.len}, ids, "<id>",
                        &out)) {
        out.failed |= shorter.failed;
        function_return_text(context, &out);
    }
    buf_free(&shorter);
    buf_free(&out);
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
    cache->limits = pcre2_match_context_create(NULL);
    int result = cache->limits ? SQLITE_OK : SQLITE_NOMEM;
    if (cache->limits) {
        pcre2_set_match_limit(cache->limits, UINT32_MAX);
        pcre2_set_depth_limit(cache->limits, UINT32_MAX);
        pcre2_set_heap_limit(cache->limits, BACKTRACKING_KIB);
    }
    for (size_t i = 0; i < sizeof functions / sizeof *functions && result == SQLITE_OK; i++) {
        /* SQLite releases the cache even when this call fails. */
        cache->users++;
        result = sqlite3_create_function_v2(db, functions[i].name, functions[i].argc, FUNCTION_PURE,
                                            cache, functions[i].call, NULL, NULL, cache_release);
    }
    cache_release(cache);
    return result;
}
