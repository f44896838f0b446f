/* why_miss.c: finds the cause of each cache miss and bypass in a run, and folds equal causes. */
#include "client/answer/key_compare.h"
#include "client/answer/key_history.h"
#include "client/answer/producer.h"
#include "client/answer/reports.h"
#include "client/answer/why_miss_layout.h"

enum {
    MISSES_A_QUERY = 10000 /* a request has a limit on its size */
};

struct inquiry {
    struct asker asker;
    json_t *against;
    struct key_history *history;
    json_t *same_keys; /* the rows of why_miss/same_key, by their miss's id */
    json_t *chunks;    /* for struct comparer */
    json_t *explained; /* causes by question, since ranks repeat each other */
    json_t *causes;    /* by what they say */
    json_t *costed;    /* the compiles whose time is already some cause's cost */
};

static const struct key_lore *lore_of(const json_t *miss)
{
    static const struct key_lore none;
    for (const struct key_lore *const *lore = key_lores; *lore; lore++)
        if (row_is(miss, "source", (*lore)->source))
            return *lore;
    return &none;
}

static json_t *cause_new(const char *kind, json_t *earlier)
{
    json_t *compared = earlier ? row_pick(earlier, "id", "run_id", "run_name", "compile_id",
                                          "compile_row_id", "time_us", "state", "other_host", NULL)
                               : json_null();
    return json_pack("{s:s, s:n, s:[], s:b, s:o, s:n, s:n, s:[]}", "cause", kind, "reason",
                     "changes", "from_fx_components", false, "compared_with", compared, "closest",
                     "cost_us", "lookups");
}

static json_t *explain_by_candidates(struct inquiry *inquiry, json_t *miss, json_t *candidates)
{
    /* Of lookups that name no compile, the one that was meant may lie beyond the limit. */
    size_t count = json_array_size(candidates);
    if (count == 0 || (count == KEY_HISTORY_MOST_CANDIDATES && row_is_null(miss, "name")))
        return cause_new(row_is_null(miss, "name") ? "unknown" : "first_compile", NULL);
    struct comparer comparer = {&inquiry->asker, lore_of(miss), inquiry->chunks};
    struct key_match match = key_match_nearest(&comparer, miss, candidates);
    const char *kind = json_array_size(match.changes)             ? "changed"
                       : row_is(match.earlier, "state", "bypass") ? "was_bypassed"
                                                                  : "unknown";
    json_t *cause = cause_new(kind, match.earlier);
    json_object_set_new(cause, "changes", match.changes);
    json_object_set_new(cause, "from_fx_components", json_boolean(match.by_stand_in));
    if (match.closest)
        json_object_set_new(cause, "closest",
                            row_pick(match.closest, "id", "run_id", "run_name", NULL));
    return cause;
}

static json_t *explain_by_same_key(struct inquiry *inquiry, json_t *miss, json_t *same)
{
    const struct key_lore *lore = lore_of(miss);
    json_t *cause = cause_new("same_key", same);
    json_t *why =
        lore->why_no_entry ? lore->why_no_entry(&inquiry->asker, miss, same) : json_incref(same);
    json_object_set(cause, "reason", row_value(why, "reason"));
    json_decref(why);
    return cause;
}

static json_t *explain(struct inquiry *inquiry, json_t *miss)
{
    if (row_is(miss, "state", "bypass")) {
        json_t *cause = cause_new("bypass", NULL);
        json_object_set(cause, "reason", row_value(miss, "reason"));
        return cause;
    }
    json_t *same = json_object_get(inquiry->same_keys, name_of_id(row_value(miss, "id")).text);
    const struct key_lore *lore = lore_of(miss);
    const char *stated = lore->stated_cause ? lore->stated_cause(miss) : NULL;
    json_t *cause;
    if (stated) {
        cause = cause_new(stated, same);
    } else if (same) {
        cause = explain_by_same_key(inquiry, miss, same);
    } else {
        json_t *candidates = key_history_candidates(inquiry->history, miss);
        cause = explain_by_candidates(inquiry, miss, candidates);
        json_decref(candidates);
    }
    /* A reason that is only the name of a cause adds nothing. */
    if (stated ? !row_is(miss, "reason", stated)
               : !lore->stated_cause && !row_is_null(miss, "reason"))
        json_object_set(cause, "reason", row_value(miss, "reason"));
    return cause;
}

/* The cause that `miss` shares with others, borrowed from the inquiry. */
static json_t *shared_cause(struct inquiry *inquiry, json_t *miss)
{
    const char *question = row_text(miss, "question");
    json_t *shared = json_object_get(inquiry->explained, question);
    if (!shared) {
        json_t *cause = explain(inquiry, miss);
        json_t *changes = json_object_get(cause, "changes");
        struct buf words = {0};
        buf_printf(&words, "%s %s %s", row_text(miss, "source"), row_text(cause, "cause"),
                   row_text(cause, "reason"));
        for (size_t i = 0; i < json_array_size(changes); i++) {
            json_t *change = json_array_get(changes, i);
            buf_printf(&words, "\n%s %s %s", row_text(change, "label"), row_text(change, "summary"),
                       row_text(change, "diff"));
        }
        if (!json_object_get(inquiry->causes, buf_text(&words)))
            json_object_set(inquiry->causes, buf_text(&words), cause);
        shared = json_object_get(inquiry->causes, buf_text(&words));
        json_object_set(inquiry->explained, question, shared);
        json_decref(cause);
        buf_free(&words);
    }
    return shared;
}

static void add_lookup(struct inquiry *inquiry, json_t *cause, json_t *miss)
{
    json_array_append_new(json_object_get(cause, "lookups"),
                          row_pick(miss, "id", "rank", "compile_id", "compile_row_id", "name",
                                   "file", "line", "source", "cache", "direction", "key", "wraps",
                                   NULL));
    struct id_name compile = name_of_id(row_value(miss, "compile_row_id"));
    int64_t cost_us;
    if (!json_object_get(inquiry->costed, compile.text) && !row_is_null(miss, "cost_us") &&
        !__builtin_add_overflow(row_integer(cause, "cost_us"), row_integer(miss, "cost_us"),
                                &cost_us))
        json_object_set_new(cause, "cost_us", json_integer(cost_us));
    json_object_set_new(inquiry->costed, compile.text, json_true());
}

static int compare_costs(const json_t *a, const json_t *b)
{
    return (row_integer(a, "cost_us") < row_integer(b, "cost_us")) -
           (row_integer(a, "cost_us") > row_integer(b, "cost_us"));
}

static int depth_of(const json_t *miss)
{
    const char *const *caches = lore_of(miss)->caches;
    int depth = 0;
    while (caches && caches[depth] && !row_is(miss, "cache", caches[depth]))
        depth++;
    return depth;
}

static int compare_places(const json_t *a, const json_t *b)
{
    int64_t apart = row_integer(a, "family") - row_integer(b, "family");
    return apart ? (apart > 0) - (apart < 0) : depth_of(a) - depth_of(b);
}

/* For the first miss with each question, which is the one that is explained. */
static void find_same_keys(struct inquiry *inquiry, json_t *misses)
{
    json_t *asked = json_object();
    for (size_t next = 0; next < json_array_size(misses);) {
        json_t *ids = json_array();
        for (json_t *miss;
             json_array_size(ids) < MISSES_A_QUERY && (miss = json_array_get(misses, next));
             next++) {
            if (!json_object_get(asked, row_text(miss, "question")))
                json_array_append(ids, row_value(miss, "id"));
            json_object_set_new(asked, row_text(miss, "question"), json_true());
        }
        json_t *rows = ask_rows(
            &inquiry->asker, "why_miss/same_key",
            json_pack("{s:o, s:O}", "ids", ids, "against", row_value(inquiry->against, "id")));
        size_t index;
        json_t *row;
        json_array_foreach (rows, index, row)
            json_object_set(inquiry->same_keys, name_of_id(row_value(row, "miss_id")).text, row);
        json_decref(rows);
    }
    json_decref(asked);
}

static json_t *find_causes(struct inquiry *inquiry, json_t *misses)
{
    rows_sort(misses, compare_places);
    find_same_keys(inquiry, misses);
    json_t *first = NULL;
    json_t *leading = NULL;
    size_t index;
    json_t *miss;
    json_array_foreach (misses, index, miss) {
        json_t *cause = shared_cause(inquiry, miss);
        if (!first || !json_equal(row_value(first, "family"), row_value(miss, "family"))) {
            first = miss;
            leading = cause;
        } else if (lore_of(miss)->follows && lore_of(miss)->follows(miss, cause, first, leading)) {
            cause = leading;
        }
        add_lookup(inquiry, cause, miss);
    }

    json_t *causes = json_array();
    const char *words;
    json_t *cause;
    json_object_foreach (inquiry->causes, words, cause)
        if (json_array_size(json_object_get(cause, "lookups")))
            json_array_append(causes, cause);
    rows_sort(causes, compare_costs);
    return causes;
}

json_t *why_miss_build(struct query_session *session, json_t *run, json_t *against)
{
    struct inquiry inquiry = {.asker = {.session = session},
                              .against = against,
                              .same_keys = json_object(),
                              .chunks = json_object(),
                              .explained = json_object(),
                              .causes = json_object(),
                              .costed = json_object()};
    struct asker *asker = &inquiry.asker;
    json_t *answer = answer_begin(asker);
    key_history_ask_ahead(asker, run, against);
    answer_add_gaps(asker, answer, run, "cache_hit_rate", false);
    if (against)
        answer_add_gaps(asker, answer, against, "cache_hit_rate", true);
    json_t *misses = ask_rows(asker, "why_miss/lookups", params_for_run(run));
    inquiry.history = key_history_new(asker, run, against);
    json_object_update_new(answer,
                           json_pack("{s:o, s:o, s:o, s:o}", "run", run_heading(run), "against",
                                     run_heading(against), "caches", run_caches(asker, run),
                                     "causes", find_causes(&inquiry, misses)));
    json_t *words = ask_rows(asker, "why_miss/words", params_for_run(run));
    why_miss_lay_out(answer, words);
    json_decref(words);
    for (const struct producer *const *each = producers; *each; each++)
        json_object_set_new(answer, (*each)->name, (*each)->why_miss(asker, answer, run, against));
    json_decref(misses);
    key_history_free(inquiry.history);
    json_decref(inquiry.same_keys);
    json_decref(inquiry.chunks);
    json_decref(inquiry.explained);
    json_decref(inquiry.causes);
    json_decref(inquiry.costed);
    return answer_end(asker, answer);
}
