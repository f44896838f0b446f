/* saved.c: see saved.h. It asks what the views would, and the page looks each request up. */
#include "client/web/saved.h"

#include "client/answer/answer.h"
#include "client/answer/reports.h"
#include "client/link/line.h"
#include "client/web/saved_page.h"
#include "client/web/saver.h"
#include "common/clock.h"
#include "common/print.h"
#include "common/text.h"

enum {
    MAX_COMPILES = 300,
    MAX_TEXT_BYTES = 8 << 20,
    MAX_ALL_TEXT_BYTES = 48 << 20,
    BATCH_RECORDS = 1000,
    /* As in the page. */
    SPANS_MAX = 200000,
    ROWS_MAX = 20000,
    TRACED_MAX = 50000,
    STACKS_MAX = 5000,
    LIST_MAX = 1000,
    CHAINS_MAX = 10,
};

static json_t *limited(const struct saver *saver, int limit)
{
    return json_pack("{sI si}", "run", saver->run, "limit", limit);
}

/* With one more than is shown, to tell that there are more. */
static json_t *costliest(const struct saver *saver)
{
    return json_pack("{sI si sn}", "run", saver->run, "limit", LIST_MAX + 1, "find");
}

static json_t *chains_of(const struct saver *saver, json_t *files)
{
    return json_pack("{sI si so}", "run", saver->run, "limit", CHAINS_MAX, "files", files);
}

/* The page asks for one header's chains at a time, but each asking reads all of the run's. */
static void save_headers(struct saver *saver)
{
    static const char *const lists[] = {"producers/native/queries/headers",
                                        "producers/native/profile_lists/10_own_headers"};
    static const char query[] = "producers/native/queries/chains";
    json_t *by_file = json_object();
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        json_t *rows = save_and_ask(saver, lists[i], costliest(saver));
        for (size_t k = 0; k < json_array_size(rows); k++)
            json_object_set_new(by_file, row_text(json_array_get(rows, k), "file"), json_array());
        json_decref(rows);
    }
    json_t *files = json_array();
    const char *file;
    json_t *own;
    json_object_foreach (by_file, file, own)
        json_array_append_new(files, json_string(file));
    json_t *chains = saver_ask(saver, query, chains_of(saver, files));
    for (size_t i = 0; i < json_array_size(chains); i++) {
        json_t *chain = json_array_get(chains, i);
        json_array_append(json_object_get(by_file, row_text(chain, "file")), chain);
    }
    json_object_foreach (by_file, file, own)
        saver_keep_rows(saver, query, chains_of(saver, json_pack("[s]", file)), own);
    json_decref(chains);
    json_decref(by_file);
}

static void save_build(struct saver *saver)
{
    static const char *const lists[] = {"producers/native/profile_lists/20_templates",
                                        "producers/native/profile_lists/30_template_sets",
                                        "producers/native/profile_lists/40_functions",
                                        "producers/native/profile_lists/50_function_sets"};
    save_rows(saver, "producers/native/findings/86_long_tail",
              json_pack("{sI}", "run", saver->run));
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        save_rows(saver, lists[i], costliest(saver));
    save_headers(saver);
}

static void save_lists(struct saver *saver)
{
    static const char *const lists[] = {"web/processes", "web/tasks", "web/marks", "web/compiles",
                                        "web/verdict"};
    json_int_t id = saver->run;
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        save_rows(saver, lists[i], json_pack("{sI}", "run", id));
    save_rows(saver, "web/recompiles", limited(saver, ROWS_MAX));
    save_rows(saver, "web/errors", limited(saver, LIST_MAX));
    save_rows(saver, "producers/torch/queries/stacks", limited(saver, STACKS_MAX));
    save_rows(saver, "web/artifacts", json_pack("{sI sn si}", "run", id, "kin", "limit", ROWS_MAX));
}

static void save_times(struct saver *saver)
{
    json_int_t id = saver->run;
    if (!row_integer(saver->heading, "is_build"))
        save_rows(saver, "model/report/20_phases", json_pack("{sI}", "run", id));
    json_t *cutoff = save_and_ask(saver, "web/span_cutoff", limited(saver, SPANS_MAX));
    json_t *shortest = row_value(json_array_get(cutoff, 0), "shortest");
    save_text(saver, "web/span_tree", json_pack("{sI sO}", "run", id, "shortest", shortest));
    save_text(saver, "web/span_times",
              json_pack("{sI sO sO sn}", "run", id, "shortest", shortest, "origin",
                        row_value(saver->heading, "started_us"), "compile"));
    if (row_integer(saver->heading, "has_steps"))
        save_build(saver);
    json_decref(cutoff);
}

/* Those that can be slowest come first. */
enum run_part {
    PART_REPORT,
    PART_MISSES,
    PART_TIMES,
    PART_LISTS,
    PART_RANKS,
    RUN_PARTS
};

static void save_run_part(struct saver *saver, size_t part)
{
    if (part == PART_TIMES)
        save_times(saver);
    else if (part == PART_LISTS)
        save_lists(saver);
    else if (part == PART_MISSES)
        save_answer(saver, "why-miss", json_pack("{sI sn}", "run", saver->run, "against"));
    else
        save_answer(saver, part == PART_RANKS ? "ranks" : "report",
                    json_pack("{sI}", "run", saver->run));
}

static void save_story(struct saver *saver, json_int_t id)
{
    if (!saver->asker.failed) {
        struct asker asker = saver->asker;
        json_t *story = story_of_many(&asker, saver->blank, id, saver->remedies);
        saver_keep_answer(saver, &saver->of_compiles, "story", json_pack("{sI}", "compile", id),
                          ask_finish(&asker, story));
    }
}

static void save_compile(struct saver *saver, size_t index)
{
    json_int_t id = json_integer_value(json_array_get(saver->kept, index));
    json_t *rows = save_and_ask(saver, "web/compile", json_pack("{sI}", "id", id));
    json_t *compile = json_array_get(rows, 0);
    json_t *kin = row_value(compile, "kin");
    json_int_t run = saver->run;
    save_story(saver, id);
    save_rows(saver, "web/links", json_pack("{sI}", "id", id));
    save_text(saver, "web/span_times",
              json_pack("{sI sI sI si}", "run", run, "compile", id, "origin",
                        (json_int_t)row_integer(compile, "start_us"), "shortest", -1));
    save_rows(saver, "web/artifacts",
              json_pack("{sI sO si}", "run", run, "kin", kin, "limit", ROWS_MAX));
    save_rows(saver, "web/guards", json_pack("{sI sO}", "run", run, "kin", kin));
    save_rows(saver, "web/traced",
              json_pack("{sI sO sO sO si}", "run", run, "process", row_value(compile, "process_id"),
                        "compile_id", row_value(compile, "compile_id"), "kin", kin, "limit",
                        TRACED_MAX));
    json_decref(rows);
}

static void leave_out(struct saver *saver, int64_t count, const char *what)
{
    if (!count)
        return;
    json_t *note = json_sprintf("Left out for size: %s of %s.", text_count(count).text, what);
    print_note("%s", json_string_value(note));
    json_array_append_new(saver->notes, note);
}

/* Saves what the page asks of each record in a batch. */
static void save_batch(struct saver *saver, size_t batch)
{
    static const char *const texts[] = {"payload", "data"};
    json_t *ids = json_array_get(saver->batches, batch);
    size_t index;
    json_t *row;
    json_t *rows = saver_ask(saver, "web/record", json_pack("{sO}", "id", ids));
    json_array_foreach (rows, index, row) {
        json_t *one = json_pack("[O]", row);
        saver_keep_rows(saver, "web/record", json_pack("{sO}", "id", row_value(row, "id")), one);
        json_decref(one);
    }
    json_decref(rows);
    rows = saver_ask(saver, "web/saved_texts", json_pack("{sO}", "id", ids));
    json_array_foreach (rows, index, row) {
        for (int data = 0; data < 2; data++) {
            json_t *text = row_value(row, texts[data]);
            json_t *params = json_pack("{sO si}", "event", row_value(row, "id"), "data", data);
            saver_keep(saver, "text", saver_query_body("web/payload", params),
                       (struct span){json_string_value(text), json_string_length(text)});
        }
    }
    json_decref(rows);
}

static void save_records(struct saver *saver)
{
    json_t *rows =
        saver_ask(saver, "web/saved_records",
                  json_pack("{sI sO sO sO}", "run", saver->run, "compiles", saver->kept, "linked",
                            saver->of_run.records, "told", saver->of_compiles.records));
    int64_t room = MAX_ALL_TEXT_BYTES;
    int64_t left_out = 0;
    json_t *batch = NULL;
    saver->batches = json_array();
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        json_t *id = row_value(row, "id");
        int64_t bytes = row_integer(row, "bytes");
        if (!row_integer(row, "wanted") || bytes > MAX_TEXT_BYTES || bytes > room) {
            left_out++;
            continue;
        }
        room -= bytes;
        if (!batch || json_array_size(batch) == BATCH_RECORDS)
            json_array_append_new(saver->batches, batch = json_array());
        json_array_append(batch, id);
        if (!row_integer(row, "is_compile"))
            saver_keep_rows(saver, "web/compile", json_pack("{sO}", "id", id), NULL);
    }
    saver_share_out(saver, save_batch, json_array_size(saver->batches));
    json_decref(saver->batches);
    leave_out(saver, left_out, "its graphs, code and other texts");
    json_decref(rows);
}

static void save_compiles(struct saver *saver)
{
    json_t *gaps = save_and_ask(saver, "reports/gaps", json_pack("{sI}", "run", saver->run));
    answer_add_gap_rows(&saver->asker, saver->blank, gaps, GAPS_INCOMPLETE, "");
    json_decref(gaps);
    saver->remedies =
        saver_ask(saver, "reports/show/remedies", json_pack("{sI sn}", "run", saver->run, "id"));
    json_t *rows = saver_ask(saver, "web/saved_compiles",
                             json_pack("{sI sO si}", "run", saver->run, "linked",
                                       saver->of_run.compiles, "limit", MAX_COMPILES));
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(saver->kept, row_value(json_array_get(rows, i), "id"));
    saver_share_out(saver, save_compile, json_array_size(rows));
    leave_out(saver,
              row_integer(json_array_get(rows, 0), "compiles") - (int64_t)json_array_size(rows),
              "its compiles' own pages, the shortest first");
    json_decref(rows);
    json_decref(saver->remedies);
}

static void save_all(struct saver *saver)
{
    saver->blank = answer_begin(&saver->asker);
    if (saver->asker.failed)
        saver_fail(saver, query_error(saver->asker.session));
    json_t *runs = save_and_ask(saver, "web/run", json_pack("{sI}", "run", saver->run));
    saver->heading = json_array_get(runs, 0);
    saver->kept = json_array();
    links_begin(saver);
    saver_share_out(saver, save_run_part, RUN_PARTS);
    save_compiles(saver);
    save_records(saver);
    links_end(&saver->of_run, NULL);
    links_end(&saver->of_compiles, NULL);
    json_decref(saver->kept);
    json_decref(runs);
    json_decref(saver->blank);
}

int saved_write(struct query_session *session, int64_t run_id, FILE *out)
{
    struct saver saver = {.asker.session = session, .run = run_id, .notes = json_array()};
    json_array_append_new(
        saver.notes, json_sprintf("One run, as saved on %s. Comparing and SQL need compilog ui.",
                                  text_time(clock_wall_us()).text));
    buf_puts(&saver.contents, "{\"answers\":[");
    save_all(&saver);
    json_t *rest = json_pack("{so sI sI so}", "files", saved_page_files(), "run", saver.run,
                             "time_us", (json_int_t)clock_wall_us(), "notes", saver.notes);
    const char *key;
    json_t *value;
    buf_putc(&saver.contents, ']');
    json_object_foreach (rest, key, value) {
        buf_printf(&saver.contents, ",\"%s\":", key);
        line_put(&saver.contents, value);
    }
    buf_putc(&saver.contents, '}');
    json_decref(rest);
    if (!saver.asker.failed)
        saved_page_put(&saver.contents, out);
    buf_free(&saver.contents);
    return saver.asker.failed ? -1 : 0;
}
