/*
 * view_doc.c: reads a view's name, columns and comments.
 *
 * The columns are those listed after the view's name, or else those of its first outermost SELECT.
 * Either way, a column's name is the last word before its comma.
 */
#include "client/link/view_doc.h"

#include "client/link/query.h"
#include "common/buf.h"
#include "common/memory.h"
#include "common/str.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_VIEWS = 128
};

struct token {
    const char *text;
    size_t len; /* 0 at the end */
    bool starts_line;
};

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

static struct token token_after(struct token last)
{
    const char *at = last.text + last.len;
    size_t space = strspn(at, " \t\r\n");
    struct token next = {at + space, at[space] != '\0', memchr(at, '\n', space) != NULL};
    if (strncmp(next.text, "--", 2) == 0) {
        next.len = strcspn(next.text, "\n");
    } else if (*next.text == '\'' || *next.text == '"') {
        const char *end = strchrnul(next.text + 1, *next.text);
        next.len = (size_t)(end - next.text) + (*end != '\0');
    } else if (is_word_byte(*next.text)) {
        while (is_word_byte(next.text[next.len]))
            next.len++;
    }
    return next;
}

static bool token_is(struct token token, const char *word)
{
    return token.len == strlen(word) && strncasecmp(token.text, word, token.len) == 0;
}

static bool is_comment(struct token token)
{
    return strncmp(token.text, "--", 2) == 0;
}

static int depth_change(struct token token)
{
    return token_is(token, "(") - token_is(token, ")");
}

static json_t *name_of(struct token token)
{
    size_t quotes = *token.text == '"' && token.len >= 2;
    return json_stringn(token.text + quotes, token.len - 2 * quotes);
}

static void put_comment(struct buf *out, struct token comment)
{
    size_t marks = strspn(comment.text, "- ");
    buf_puts(out, out->len && comment.len > marks ? " " : "");
    buf_append(out, comment.text + marks, comment.len - marks);
}

/* Adds the column that follows `token`, and returns the token that ended it. */
static struct token read_column(struct token token, json_t *columns)
{
    struct buf description = {0};
    struct token name = token;
    for (int depth = 0; (token = token_after(token)).len;) {
        depth += depth_change(token);
        if (depth < 0 || (!depth && (token_is(token, ",") || token_is(token, "FROM"))))
            break;
        if (is_comment(token))
            put_comment(&description, token);
        else
            name = token;
    }
    struct token beside = token_after(token);
    bool has_beside = token_is(token, ",") && is_comment(beside) && !beside.starts_line;
    if (has_beside)
        put_comment(&description, beside);
    json_array_append_new(columns, json_pack("{s:o, s:s}", "name", name_of(name), "description",
                                             buf_text(&description)));
    buf_free(&description);
    return has_beside ? beside : token;
}

static struct token skip_to_select(struct token token)
{
    for (int depth = 0; token.len && (depth || !token_is(token, "SELECT"));) {
        token = token_after(token);
        depth += depth_change(token);
    }
    return token;
}

json_t *view_doc_parse(const char *sql)
{
    struct buf description = {0};
    struct token token = token_after((struct token){sql, 0, true});
    for (; token.len && !token_is(token, "VIEW"); token = token_after(token))
        if (is_comment(token))
            put_comment(&description, token);
    struct token name = token_after(token);

    json_t *columns = json_array();
    token = token_after(name);
    if (!token_is(token, "("))
        token = skip_to_select(token);
    do
        token = read_column(token, columns);
    while (token_is(token, ",") || is_comment(token));

    json_t *view = json_pack("{s:o, s:s, s:o}", "view", name_of(name), "description",
                             buf_text(&description), "columns", columns);
    buf_free(&description);
    return memory_check(view);
}

static json_t *docs_in(const char *folder)
{
    const struct embedded_file *files[MAX_VIEWS];
    size_t count = embedded_list(client_sql, folder, files, MAX_VIEWS);
    json_t *docs = memory_check(json_array());
    for (size_t i = 0; i < count; i++)
        if (!text_starts(embedded_name(files[i]), "d_"))
            json_array_append_new(docs, view_doc_parse(files[i]->text));
    return docs;
}

json_t *view_docs(void)
{
    json_t *docs = docs_in("views");
    json_t *computed = docs_in("computed");
    json_array_extend(docs, computed);
    json_decref(computed);
    return docs;
}
