/* saved.c: see saved.h. It asks what the views would, and the page looks each request up. */
#include "client/web/saved.h"

#include "client/answer/answer.h"
#include "client/answer/reports.h"
#include "client/link/line.h"
#include "client/web/answer.h"
#include "client/web/saved_page.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/print.h"
#include "common/span.h"
#include "common/str.h"
#include "common/text.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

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

/* Arrays of the ids that some answers lead to. */
struct links {
    json_t *compiles;
    json_t *records;
};

struct saver {
    struct asker asker;
    json_int_t run;
    struct buf contents; /* JSON, which ends in the open array of answers */
    json_t *notes;
    /* These stay as they are while a helper shares them. */
    json_t *heading;  /* the row of web/run */
    json_t *blank;    /* what each story starts as */
    json_t *remedies;
    json_t *kept; /* the ids of the compiles that get a page */
    json_t *batches; /* arrays of the ids of the records that are kept */
    struct links of_run;
    struct links of_compiles;
};

/* Takes `body`. */
static void keep(struct saver *saver, const char *name, json_t *body, struct span text)
{
    struct buf *out = &saver->contents;
    buf_printf(out, "%s[\"%s\",", out->len && out->data[out->len - 1] == ']' ? "," : "", name);
    line_put(out, body);
    buf_putc(out, ',');
    buf_put_json_string(out, text.data, text.len);
    buf_putc(out, ']');
    json_decref(body);
}

/* Takes `body` and `answer`. */
static void keep_json(struct saver *saver, const char *name, json_t *body, json_t *answer)
{
    struct buf text = {0};
    line_put(&text, answer);
    keep(saver, name, body, (struct span){memory_check(text.failed ? NULL : text.data), text.len});
    buf_free(&text);
    json_decref(answer);
}

static void fail(struct saver *saver, const char *why)
{
    print_note_lines(why);
    saver->asker.failed = true;
}

/* Takes `body`. After a failure it asks nothing more. */
static void save(struct saver *saver, const char *name, json_t *body)
{
    char *text = NULL;
    size_t len = 0;
    FILE *out = memory_check(open_memstream(&text, &len));
    const char *why = saver->asker.failed
                          ? NULL
                          : answer_ask(question_find(name), saver->asker.session, body, out);
    fclose(out);
    if (why)
        fail(saver, why);
    keep(saver, name, body, (struct span){text, len});
    free(text);
}

/* Notes where the rows of an answer's sections lead, as the page's parts/answer.js links them. */
static void note_links(struct links *links, json_t *part)
{
    const char *command = row_text(part, "command");
    /* A compile's id is that of its first record, so this may be either. */
    if (text_starts(command, "show ")) {
        json_int_t id = strtoll(strrchr(command, ' '), NULL, 10);
        json_array_append_new(links->compiles, json_integer(id));
        json_array_append_new(links->records, json_integer(id));
    }
    if (row_integer(part, "compile_row_id"))
        json_array_append(links->compiles, row_value(part, "compile_row_id"));
    if (row_integer(part, "event_id"))
        json_array_append(links->records, row_value(part, "event_id"));
    json_t *beneath = json_object_get(part, json_object_get(part, "rows") ? "rows" : "sections");
    for (size_t i = 0; i < json_array_size(beneath); i++)
        note_links(links, json_array_get(beneath, i));
}

/* Takes `body` and `answer`, which is NULL after a failed query. */
static void keep_answer(struct saver *saver, struct links *links, const char *name, json_t *body,
                        json_t *answer)
{
    if (!answer && !saver->asker.failed)
        fail(saver, query_error(saver->asker.session));
    note_links(links, answer);
    keep_json(saver, name, body, answer);
}

/* These take `body` or `params`. */
static void save_answer(struct saver *saver, const char *name, json_t *body)
{
    keep_answer(saver, &saver->of_run, name, body,
                saver->asker.failed ? NULL
                                    : question_find(name)->compose(saver->asker.session, body));
}

static json_t *query_body(const char *query, json_t *params)
{
    return json_pack("{ss so}", "name", query, "params", params);
}

static void save_rows(struct saver *saver, const char *query, json_t *params)
{
    save(saver, "query", query_body(query, params));
}

static void save_text(struct saver *saver, const char *query, json_t *params)
{
    save(saver, "text", query_body(query, params));
}

/* The rows as the collector gives them, as a new array. */
static json_t *ask(struct saver *saver, const char *query, json_t *params)
{
    char *path = memory_format("%s.sql", query);
    json_t *rows = saver->asker.failed
                       ? NULL
                       : query_rows(saver->asker.session, query_text(path), json_incref(params));
    if (!rows && !saver->asker.failed)
        fail(saver, query_error(saver->asker.session));
    json_decref(params);
    free(path);
    return rows ? rows : json_array();
}

/* Saves rows that are at hand as the answer to that query. */
static void keep_rows(struct saver *saver, const char *query, json_t *params, json_t *rows)
{
    json_t *table = json_pack("{s[] s[]}", "columns", "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *values = json_array();
        const char *column;
        json_t *value;
        json_object_foreach (json_array_get(rows, i), column, value) {
            if (!i)
                json_array_append_new(json_object_get(table, "columns"), json_string(column));
            json_array_append(values, value);
        }
        json_array_append_new(json_object_get(table, "rows"), values);
    }
    keep_json(saver, "query", query_body(query, params), table);
}

static json_t *save_and_ask(struct saver *saver, const char *query, json_t *params)
{
    json_t *rows = ask(saver, query, json_incref(params));
    keep_rows(saver, query, params, rows);
    return rows;
}

static void links_begin(struct saver *saver)
{
    saver->of_run = (struct links){json_array(), json_array()};
    saver->of_compiles = (struct links){json_array(), json_array()};
}

/* Adds them to `heir`, unless that is NULL. */
static void links_end(struct links *links, struct links *heir)
{
    if (heir) {
        json_array_extend(heir->compiles, links->compiles);
        json_array_extend(heir->records, links->records);
    }
    json_decref(links->compiles);
    json_decref(links->records);
}

struct tasks {
    void (*run)(struct saver *saver, size_t index);
    size_t count;
    atomic_size_t next;
    struct saver helper;
};

static void tasks_take(struct tasks *tasks, struct saver *saver)
{
    for (size_t index; (index = atomic_fetch_add(&tasks->next, 1)) < tasks->count;)
        tasks->run(saver, index);
}

/* It takes no task until it has a worker, since the collector may have none to spare. */
static void *helper_main(void *context)
{
    struct tasks *tasks = context;
    json_t *proof = query_rows(tasks->helper.asker.session, "SELECT 1", NULL);
    if (proof)
        tasks_take(tasks, &tasks->helper);
    json_decref(proof);
    return NULL;
}

/* For a large run, a second thread with a session of its own does some of them. */
static void tasks_run(struct saver *saver, void (*run)(struct saver *, size_t), size_t count)
{
    struct tasks tasks = {run, count, 0, *saver};
    struct saver *helper = &tasks.helper;
    helper->asker.session = query_session_beside(saver->asker.session);
    helper->contents = (struct buf){0};
    links_begin(helper);
    pthread_t thread;
    bool is_helped = ask_is_worth_ahead(&saver->asker, saver->heading) &&
                     pthread_create(&thread, NULL, helper_main, &tasks) == 0;
    tasks_take(&tasks, saver);
    if (is_helped)
        pthread_join(thread, NULL);
    if (helper->contents.len)
        buf_putc(&saver->contents, ',');
    buf_append(&saver->contents, helper->contents.data, helper->contents.len);
    saver->contents.failed |= helper->contents.failed;
    saver->asker.failed |= helper->asker.failed;
    links_end(&helper->of_run, &saver->of_run);
    links_end(&helper->of_compiles, &saver->of_compiles);
    buf_free(&helper->contents);
    query_session_free(helper->asker.session);
}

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
    json_t *chains = ask(saver, query, chains_of(saver, files));
    for (size_t i = 0; i < json_array_size(chains); i++) {
        json_t *chain = json_array_get(chains, i);
        json_array_append(json_object_get(by_file, row_text(chain, "file")), chain);
    }
    json_object_foreach (by_file, file, own)
        keep_rows(saver, query, chains_of(saver, json_pack("[s]", file)), own);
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
        keep_answer(saver, &saver->of_compiles, "story", json_pack("{sI}", "compile", id),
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
    json_t *rows = ask(saver, "web/record", json_pack("{sO}", "id", ids));
    json_array_foreach (rows, index, row) {
        json_t *one = json_pack("[O]", row);
        keep_rows(saver, "web/record", json_pack("{sO}", "id", row_value(row, "id")), one);
        json_decref(one);
    }
    json_decref(rows);
    rows = ask(saver, "web/saved_texts", json_pack("{sO}", "id", ids));
    json_array_foreach (rows, index, row) {
        for (int data = 0; data < 2; data++) {
            json_t *text = row_value(row, texts[data]);
            json_t *params = json_pack("{sO si}", "event", row_value(row, "id"), "data", data);
            keep(saver, "text", query_body("web/payload", params),
                 (struct span){json_string_value(text), json_string_length(text)});
        }
    }
    json_decref(rows);
}

static void save_records(struct saver *saver)
{
    json_t *rows = ask(saver, "web/saved_records",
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
            keep_rows(saver, "web/compile", json_pack("{sO}", "id", id), NULL);
    }
    tasks_run(saver, save_batch, json_array_size(saver->batches));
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
        ask(saver, "reports/show/remedies", json_pack("{sI sn}", "run", saver->run, "id"));
    json_t *rows = ask(saver, "web/saved_compiles",
                       json_pack("{sI sO si}", "run", saver->run, "linked", saver->of_run.compiles,
                                 "limit", MAX_COMPILES));
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(saver->kept, row_value(json_array_get(rows, i), "id"));
    tasks_run(saver, save_compile, json_array_size(rows));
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
        fail(saver, query_error(saver->asker.session));
    json_t *runs = save_and_ask(saver, "web/run", json_pack("{sI}", "run", saver->run));
    saver->heading = json_array_get(runs, 0);
    saver->kept = json_array();
    links_begin(saver);
    tasks_run(saver, save_run_part, RUN_PARTS);
    save_compiles(saver);
    save_records(saver);
    links_end(&saver->of_run, NULL);
    links_end(&saver->of_compiles, NULL);
    json_decref(saver->kept);
    json_decref(runs);

    /* What is missing from here on is that a rebuild began. */
    bool had_failed = saver->asker.failed;
    json_array_clear(row_value(saver->blank, "missing"));
    json_t *end = answer_end(&saver->asker, saver->blank);
    if (!end && !had_failed)
        fail(saver, query_error(saver->asker.session));
    json_array_extend(saver->notes, row_value(end, "missing"));
    json_decref(end);
}

int saved_write(struct query_session *session, int64_t run_id, FILE *out)
{
    struct saver saver = {.asker.session = session, .run = run_id, .notes = json_array()};
    json_array_append_new(
        saver.notes, json_sprintf("One run, as saved on %s. Comparing and SQL need compilog ui.",
                                  text_time(clock_wall_us()).text));
    buf_puts(&saver.contents, "{\"answers\":[");
    save_all(&saver);
    json_t *rest = json_pack("{so sI sI so}", "files", saved_page_files(), "run", saver.run, "time_us",
                             (json_int_t)clock_wall_us(), "notes", saver.notes);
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
