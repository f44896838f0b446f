/* saver.c: see saver.h. */
#include "client/web/saver.h"

#include "client/link/line.h"
#include "client/web/answer.h"
#include "common/memory.h"
#include "common/print.h"
#include "common/str.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

void saver_keep(struct saver *saver, const char *name, json_t *body, struct span text)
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
    saver_keep(saver, name, body,
               (struct span){memory_check(text.failed ? NULL : text.data), text.len});
    buf_free(&text);
    json_decref(answer);
}

void saver_fail(struct saver *saver, const char *why)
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
        saver_fail(saver, why);
    saver_keep(saver, name, body, (struct span){text, len});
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

void saver_keep_answer(struct saver *saver, struct links *links, const char *name, json_t *body,
                       json_t *answer)
{
    if (!answer && !saver->asker.failed)
        saver_fail(saver, query_error(saver->asker.session));
    note_links(links, answer);
    keep_json(saver, name, body, answer);
}

void save_answer(struct saver *saver, const char *name, json_t *body)
{
    saver_keep_answer(
        saver, &saver->of_run, name, body,
        saver->asker.failed ? NULL : question_find(name)->compose(saver->asker.session, body));
}

json_t *saver_query_body(const char *query, json_t *params)
{
    return json_pack("{ss so}", "name", query, "params", params);
}

void save_rows(struct saver *saver, const char *query, json_t *params)
{
    save(saver, "query", saver_query_body(query, params));
}

void save_text(struct saver *saver, const char *query, json_t *params)
{
    save(saver, "text", saver_query_body(query, params));
}

json_t *saver_ask(struct saver *saver, const char *query, json_t *params)
{
    char *path = memory_format("%s.sql", query);
    json_t *rows = saver->asker.failed
                       ? NULL
                       : query_rows(saver->asker.session, query_text(path), json_incref(params));
    if (!rows && !saver->asker.failed)
        saver_fail(saver, query_error(saver->asker.session));
    json_decref(params);
    free(path);
    return rows ? rows : json_array();
}

void saver_keep_rows(struct saver *saver, const char *query, json_t *params, json_t *rows)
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
    keep_json(saver, "query", saver_query_body(query, params), table);
}

json_t *save_and_ask(struct saver *saver, const char *query, json_t *params)
{
    json_t *rows = saver_ask(saver, query, json_incref(params));
    saver_keep_rows(saver, query, params, rows);
    return rows;
}

void links_begin(struct saver *saver)
{
    saver->of_run = (struct links){json_array(), json_array()};
    saver->of_compiles = (struct links){json_array(), json_array()};
}

void links_end(struct links *links, struct links *heir)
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

void saver_share_out(struct saver *saver, void (*run)(struct saver *, size_t), size_t count)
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
