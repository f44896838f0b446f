/* why_miss.c: finds the cause of each cache miss and bypass in a run, and folds equal causes. */
#include "client/answer/key_compare.h"
#include "client/answer/producer.h"
#include "client/answer/reports.h"
#include "client/answer/why_miss_layout.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

struct inquiry {
    struct asker asker;
    json_t *run;
    json_t *against;
    json_t *chunks;    /* the components in each chunk that was needed, by its id */
    json_t *explained; /* causes by compile id and key, since ranks repeat each other */
    json_t *causes;    /* by what they say */
    json_t *costed;    /* the compiles whose time is already some cause's cost */
};

static json_t *cause_new(const char *kind, json_t *earlier)
{
    json_t *compared = earlier ? row_pick(earlier, "id", "run_id", "run_name", "compile_id",
                                          "compile_row_id", "time_us", "state", "other_host", NULL)
                               : json_null();
    return json_pack("{s:s, s:n, s:[], s:b, s:o, s:n, s:i, s:[]}", "cause", kind, "reason",
                     "changes", "from_fx_components", false, "compared_with", compared, "closest",
                     "cost_us", 0, "lookups");
}

static json_t *explain_by_candidates(struct inquiry *inquiry, json_t *miss, json_t *candidates)
{
    if (json_array_size(candidates) == 0)
        return cause_new(row_is_null(miss, "name") ? "unknown" : "first_compile", NULL);
    struct comparer comparer = {&inquiry->asker, inquiry->run, inquiry->chunks};
    struct key_match match = key_match_nearest(&comparer, miss, candidates);
    const char *kind = json_array_size(match.changes)             ? "changed"
                       : row_is(match.earlier, "state", "bypass") ? "was_bypassed"
                                                                  : "unknown";
    json_t *cause = cause_new(kind, match.earlier);
    json_object_set_new(cause, "changes", match.changes);
    json_object_set_new(cause, "from_fx_components", json_boolean(match.by_fx));
    if (match.closest)
        json_object_set_new(cause, "closest",
                            row_pick(match.closest, "id", "run_id", "run_name", NULL));
    return cause;
}

/* Why an earlier lookup of the same key left no entry to find, where the records tell. */
static json_t *why_no_entry(json_t *same)
{
    const char *old = row_text(same, "old_directory");
    const char *new = row_text(same, "new_directory");
    if (*old && *new &&strcmp(old, new) != 0)
        return json_sprintf("The cache directory changed: %s -> %s", old, new);
    if (row_integer(same, "was_cut_short"))
        return json_string("The earlier compile failed or never finished.");
    if (row_integer(same, "was_at_work"))
        return json_string("The earlier compile had not yet finished.");
    if (row_integer(same, "lacked_backward"))
        return json_string("The earlier process never ran this graph's backward, and AOTAutograd "
                           "stores a training graph only then.");
    return json_null();
}

static json_t *explain(struct inquiry *inquiry, json_t *miss)
{
    if (row_is(miss, "state", "bypass")) {
        json_t *cause = cause_new("bypass", NULL);
        json_object_set(cause, "reason", row_value(miss, "reason"));
        return cause;
    }
    json_t *params = json_pack("{s:O, s:O}", "id", row_value(miss, "id"), "against",
                               row_value(inquiry->against, "id"));
    json_t *same = ask_row(&inquiry->asker, "why_miss/same_key", json_incref(params));
    json_t *cause;
    if (row_is(miss, "reason", "guard_miss")) {
        cause = cause_new("guard_miss", same);
    } else if (same) {
        cause = cause_new("same_key", same);
        json_object_set_new(cause, "reason", why_no_entry(same));
    } else {
        json_t *candidates = ask_rows(&inquiry->asker, "why_miss/candidates", json_incref(params));
        cause = explain_by_candidates(inquiry, miss, candidates);
        json_decref(candidates);
    }
    json_decref(same);
    json_decref(params);
    return cause;
}

/* The cause that `miss` shares with others, borrowed from the inquiry. */
static json_t *shared_cause(struct inquiry *inquiry, json_t *miss)
{
    char *question = memory_format("%s %s %s %lld %s", row_text(miss, "compile_id"),
                                   row_text(miss, "cache"), row_text(miss, "key"),
                                   (long long)row_integer(miss, "nth"), row_text(miss, "reason"));
    json_t *shared = json_object_get(inquiry->explained, question);
    if (!shared) {
        json_t *cause = explain(inquiry, miss);
        json_t *changes = json_object_get(cause, "changes");
        struct buf words = {0};
        buf_printf(&words, "%s %s", row_text(cause, "cause"), row_text(cause, "reason"));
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
    free(question);
    return shared;
}

/*
 * Whether a later miss of one compile only follows from the first one's cause. The later graphs
 * are made from the first, so they change whenever it or its inputs do, and a backward
 * graph can be new for the same reason.
 */
static bool follows_from(json_t *miss, json_t *cause, json_t *leading)
{
    if (row_is(miss, "cache", "aot_autograd"))
        return false;
    if (row_is(miss, "direction", "backward") && row_is(cause, "cause", "first_compile"))
        return !row_is(leading, "cause", "bypass");
    if (!row_is(cause, "cause", "changed") || !row_is(leading, "cause", "changed"))
        return false;
    json_t *changes = json_object_get(cause, "changes");
    json_t *known = json_object_get(leading, "changes");
    for (size_t i = 0; i < json_array_size(changes); i++) {
        json_t *change = json_array_get(changes, i);
        bool named = !row_is(change, "kind", "setting");
        for (size_t k = 0; k < json_array_size(known) && !named; k++)
            named = row_is(json_array_get(known, k), "label", row_text(change, "label"));
        if (!named)
            return false;
    }
    return true;
}

static void add_lookup(struct inquiry *inquiry, json_t *cause, json_t *miss)
{
    json_array_append_new(json_object_get(cause, "lookups"),
                          row_pick(miss, "id", "rank", "compile_id", "compile_row_id", "name",
                                   "file", "line", "cache", "direction", "key", NULL));
    char *compile = name_of_id(row_value(miss, "compile_row_id"));
    int64_t cost_us;
    if (!json_object_get(inquiry->costed, compile) &&
        !__builtin_add_overflow(row_integer(cause, "cost_us"), row_integer(miss, "cost_us"),
                                &cost_us))
        json_object_set_new(cause, "cost_us", json_integer(cost_us));
    json_object_set_new(inquiry->costed, compile, json_true());
    free(compile);
}

static int compare_costs(const json_t *a, const json_t *b)
{
    return (row_integer(a, "cost_us") < row_integer(b, "cost_us")) -
           (row_integer(a, "cost_us") > row_integer(b, "cost_us"));
}

static json_t *find_causes(struct inquiry *inquiry, json_t *misses)
{
    json_t *first = NULL;
    json_t *leading = NULL;
    size_t index;
    json_t *miss;
    json_array_foreach (misses, index, miss) {
        json_t *cause = shared_cause(inquiry, miss);
        if (!first || !json_equal(row_value(first, "family"), row_value(miss, "family"))) {
            first = miss;
            leading = cause;
        } else if (follows_from(miss, cause, leading)) {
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
    struct inquiry inquiry = {{.session = session}, run,           against,      json_object(),
                              json_object(),        json_object(), json_object()};
    struct asker *asker = &inquiry.asker;
    json_t *answer = answer_begin(asker);
    answer_add_gaps(asker, answer, run, "cache_hit_rate", false);
    if (against)
        answer_add_gaps(asker, answer, against, "cache_hit_rate", true);
    json_t *misses = ask_rows(asker, "why_miss/lookups", params_for_run(run));
    json_object_update_new(answer,
                           json_pack("{s:o, s:o, s:o, s:o}", "run", run_heading(run), "against",
                                     run_heading(against), "caches", run_caches(asker, run),
                                     "causes", find_causes(&inquiry, misses)));
    why_miss_lay_out(answer);
    for (const struct producer *const *each = producers; *each; each++)
        json_object_set_new(answer, (*each)->name, (*each)->why_miss(asker, answer, run, against));
    json_decref(misses);
    json_decref(inquiry.chunks);
    json_decref(inquiry.explained);
    json_decref(inquiry.causes);
    json_decref(inquiry.costed);
    return answer_end(asker, answer);
}
