/* values.c: reads the values of PyTorch's key components: tensors, graphs and pickles. */
#include "client/answer/torch/values.h"

#include "client/answer/line_diff.h"
#include "common/memory.h"
#include "common/str.h"
#include "common/utf8.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The bytes before the first comma or closing bracket that no bracket of `text` holds. */
static size_t argument_bytes(const char *text)
{
    size_t len = 0;
    for (int depth = 0; text[len] && (depth > 0 || !strchr(",)", text[len])); len++)
        depth += strchr("([{", text[len]) ? 1 : strchr(")]}", text[len]) ? -1 : 0;
    return len;
}

/* "torch.float32" as "float32", and "torch.Size([2, 3])" as "[2, 3]". */
static json_t *plain_value(const char *text, size_t len)
{
    if (text_starts(text, "torch.Size(") && len > strlen("torch.Size("))
        return json_stringn(text + strlen("torch.Size("), len - strlen("torch.Size()"));
    size_t prefix = text_starts(text, "torch.") ? strlen("torch.") : 0;
    return json_stringn(text + prefix, len - prefix);
}

/* The fields of a value that is printed as Name(a=1, b=2), or NULL. */
static json_t *fields_of(const char *text)
{
    static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    text += strspn(text, word);
    if (*text != '(')
        return NULL;
    json_t *fields = json_object();
    do {
        text += 1 + strspn(text + 1, " ");
        size_t name_len = strspn(text, word);
        if (name_len == 0 || text[name_len] != '=')
            break;
        char *name = memory_format("%.*s", (int)name_len, text);
        text += name_len + 1;
        size_t len = argument_bytes(text);
        json_object_set_new(fields, name, plain_value(text, len));
        free(name);
        text += len;
    } while (*text == ',');
    if (strcmp(text, ")") == 0)
        return fields;
    json_decref(fields);
    return NULL;
}

static bool field_differs(json_t *old, json_t *new, const char *name)
{
    return strcmp(row_text(old, name), row_text(new, name)) != 0;
}

/* A tensor's strides and size in bytes change with its shape, and then say nothing more. */
static bool field_is_implied(json_t *old, json_t *new, const char *name)
{
    bool is_bytes = strcmp(name, "storage_bytes") == 0;
    return ((is_bytes || strcmp(name, "stride") == 0) && field_differs(old, new, "shape")) ||
           (is_bytes && field_differs(old, new, "dtype"));
}

static void put_field_changes(struct buf *out, const char *old_text, const char *new_text)
{
    json_t *old = fields_of(old_text);
    json_t *new = old ? fields_of(new_text) : NULL;
    const char *name;
    json_t *value;
    json_object_foreach (new, name, value)
        if (field_differs(old, new, name) && !field_is_implied(old, new, name))
            buf_printf(out, "%s%s %s -> %s", out->len ? ", " : "", name,
                       json_object_get(old, name) ? row_text(old, name) : "(absent)",
                       json_string_value(value));
    json_decref(old);
    json_decref(new);
}

/* PyTorch prints a pickle or a digest as a placeholder, or as if its bytes were text. */
static bool is_binary(const char *text)
{
    for (const char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c) && !isspace((unsigned char)*c))
            return true;
    return strstr(text, UTF8_REPLACEMENT) || strcmp(text, "<bytes>") == 0;
}

/* Generated code frees each value after its last use, which only repeats what the lines say. */
static void put_graph_code(struct buf *out, const char *text)
{
    while (*text) {
        size_t len = strcspn(text, "\n");
        const char *freeing = memmem(text, len, ";  ", strlen(";  "));
        size_t indent = strspn(text, " ");
        if (indent < len && text[indent] != '#')
            buf_printf(out, "%.*s\n", (int)(freeing ? (size_t)(freeing - text) : len), text);
        text += len + (text[len] != '\0');
    }
}

static void describe_graph(json_t *change, struct buf *summary)
{
    struct buf old = {0};
    struct buf new = {0};
    struct buf diff = {0};
    put_graph_code(&old, row_text(change, "old"));
    put_graph_code(&new, row_text(change, "new"));
    line_diff(&diff, buf_text(&old), buf_text(&new), 1);
    buf_puts(summary, diff.len
                          ? "the graph changed"
                          : "the graph's code is the same; a constant or a module in it changed");
    json_object_set_new(change, "diff", json_string(buf_text(&diff)));
    json_object_del(change, "old");
    json_object_del(change, "new");
    buf_free(&old);
    buf_free(&new);
    buf_free(&diff);
}

void torch_change_summarise(json_t *change, struct buf *summary)
{
    if (row_is(change, "kind", "graph")) {
        describe_graph(change, summary);
    } else if (is_binary(row_text(change, "old")) || is_binary(row_text(change, "new"))) {
        bool is_version = row_is(change, "label", "torch_version");
        buf_puts(summary, is_version ? "PyTorch is another version or build"
                                     : "changed, but the log does not show how");
        json_object_del(change, "old");
        json_object_del(change, "new");
    } else {
        put_field_changes(summary, row_text(change, "old"), row_text(change, "new"));
    }
}
