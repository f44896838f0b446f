/* story.c: one compile's story: why it began, what it met, where its time went and what it left. */
#include "client/answer/answer.h"
#include "client/answer/reports.h"
#include "common/text.h"

static void set_title(json_t *story, const json_t *compile)
{
    struct buf line = {0};
    buf_printf(&line, "Compile %s%sof ", row_text(compile, "compile_id"),
               row_is_null(compile, "compile_id") ? "" : " ");
    put_function(&line, compile);
    if (!row_is_null(compile, "file"))
        buf_printf(&line, "  %s", row_text(compile, "file"));
    if (!row_is_null(compile, "file") && !row_is_null(compile, "line"))
        buf_printf(&line, ":%lld", (long long)row_integer(compile, "line"));
    answer_set_title(story, "%s", buf_text(&line));
    buf_free(&line);
}

static void add_outcome(json_t *story, const json_t *compile)
{
    struct buf line = {0};
    if (row_integer(compile, "has_phases"))
        buf_printf(&line, "%s, ", row_text(compile, "phase"));
    buf_puts(&line, row_text(compile, "status"));
    if (!row_is_null(compile, "duration_us"))
        buf_printf(&line, ", %s", text_duration(row_integer(compile, "duration_us")).text);
    if (row_integer(compile, "eager"))
        buf_puts(&line, ", then ran uncompiled");
    if (!row_is_null(compile, "op_count"))
        buf_printf(&line, "; %lld op%s, %lld guards", (long long)row_integer(compile, "op_count"),
                   plural(row_integer(compile, "op_count")),
                   (long long)row_integer(compile, "guard_count"));
    buf_printf(&line, "; run %lld (%s)", (long long)row_integer(compile, "run_id"),
               row_text(compile, "run_name"));
    if (!row_is_null(compile, "rank"))
        buf_printf(&line, ", rank %lld", (long long)row_integer(compile, "rank"));
    answer_add_lead(story, "%s, %s", buf_text(&line),
                    text_time(row_integer(compile, "start_us")).text);
    buf_free(&line);
    if (!row_is_null(compile, "command"))
        section_say(story, "code", "%s", row_text(compile, "command"));
}

static json_t *compile_of(struct asker *asker, int64_t id)
{
    return ask_row(asker, "show/compile", json_pack("{s:I}", "id", (json_int_t)id));
}

static json_t *params_of(const json_t *compile)
{
    return json_pack("{s:O, s:O, s:O}", "id", row_value(compile, "id"), "run",
                     row_value(compile, "run_id"), "process", row_value(compile, "process_id"));
}

/* Takes `compile`, and returns `story`. */
static json_t *tell(struct asker *asker, json_t *story, json_t *compile, json_t *remedies)
{
    json_object_set_new(story, "compile", compile);
    set_title(story, compile);
    add_outcome(story, compile);
    json_t *params = params_of(compile);
    json_object_set(params, "remedies", remedies);
    section_add_lists(asker, story, story, "story", params);
    return story;
}

json_t *story_build(struct query_session *session, int64_t compile_row_id)
{
    struct asker asker = {.session = session};
    json_t *story = answer_begin(&asker);
    json_t *compile = compile_of(&asker, compile_row_id);
    if (!compile) {
        json_decref(story);
        return ask_finish(&asker, json_null());
    }
    json_t *run = json_pack("{s:O}", "id", row_value(compile, "run_id"));
    answer_add_gaps(&asker, story, run, GAPS_INCOMPLETE, false);
    json_t *remedies = ask_rows(&asker, "show/remedies", params_of(compile));
    tell(&asker, story, compile, remedies);
    json_decref(remedies);
    json_decref(run);
    return answer_end(&asker, story);
}

json_t *story_of_many(struct asker *asker, const json_t *blank, int64_t compile_row_id,
                      json_t *remedies)
{
    json_t *compile = compile_of(asker, compile_row_id);
    return compile ? tell(asker, json_deep_copy(blank), compile, remedies) : json_null();
}
