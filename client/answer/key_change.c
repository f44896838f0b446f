/* key_change.c: see key_change.h. Hashes decide what differs, because values hold addresses. */
#include "client/answer/key_change.h"

#include "client/answer/ask.h"
#include "client/answer/line_diff.h"
#include "common/memory.h"
#include "common/utf8.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHORT_VALUE_BYTES = 60,
    EXCERPT_CONTEXT_BYTES = 24,
    EXCERPT_MAX_BYTES = 200,
};

/* The components by label, each as [hash, value]. */
static json_t *by_label(json_t *components)
{
    json_t *labels = json_object();
    for (size_t i = 0; i < json_array_size(components); i++) {
        const char *text = json_string_value(json_array_get(components, i));
        const char *label = text ? strstr(text, "] ") : NULL;
        const char *value = label ? strstr(label, ": ") : NULL;
        if (!value)
            continue;
        char *name = memory_format("%.*s", (int)(value - label - 2), label + 2);
        json_object_set_new(labels, name,
                            json_pack("[s%, s]", text, (size_t)(label - text), value + 2));
        free(name);
    }
    return labels;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* What follows from the graph and its inputs is of their kind, so that it is not blamed first. */
static const char *kind_of(const char *label)
{
    if (strcmp(label, "gm") == 0)
        return "graph";
    bool is_input = starts_with(label, "example_inputs") || starts_with(label, "inputs_to_check") ||
                    starts_with(label, "fx_kwargs[static_input_idxs]") ||
                    strcmp(label, "aot_config") == 0;
    return is_input ? "input" : "setting";
}

static void add_change(json_t *changes, const char *label, json_t *old, json_t *new)
{
    if (old && new &&json_equal(json_array_get(old, 0), json_array_get(new, 0)))
        return;
    json_array_append_new(changes, json_pack("{s:s, s:s, s:O?, s:O?}", "label", label, "kind",
                                             kind_of(label), "old", json_array_get(old, 1), "new",
                                             json_array_get(new, 1)));
}

json_t *key_changes(json_t *old, json_t *new)
{
    json_t *old_labels = by_label(old);
    json_t *new_labels = by_label(new);
    json_t *changes = json_array();
    const char *label;
    json_t *component;
    json_object_foreach (new_labels, label, component)
        add_change(changes, label, json_object_get(old_labels, label), component);
    json_object_foreach (old_labels, label, component)
        if (!json_object_get(new_labels, label))
            add_change(changes, label, component, NULL);
    json_decref(old_labels);
    json_decref(new_labels);
    return changes;
}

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
    if (starts_with(text, "torch.Size(") && len > strlen("torch.Size("))
        return json_stringn(text + strlen("torch.Size("), len - strlen("torch.Size()"));
    size_t prefix = starts_with(text, "torch.") ? strlen("torch.") : 0;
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

static bool is_word_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.' || (c & 0x80);
}

static void put_excerpt(struct buf *out, const char *text, size_t head, size_t tail)
{
    size_t len = strlen(text) - head - tail;
    size_t kept = len < EXCERPT_MAX_BYTES ? len : utf8_clean_bytes(text + head, EXCERPT_MAX_BYTES);
    buf_printf(out, "%s%.*s%s", head ? "..." : "", (int)kept, text + head,
               tail || kept < len ? "..." : "");
    if (!*text)
        buf_puts(out, "''");
}

/* Both values, less most of what long ones share at either end. Cuts fall between words. */
static void put_value_change(struct buf *out, const char *old, const char *new)
{
    size_t old_len = strlen(old);
    size_t new_len = strlen(new);
    size_t shorter = old_len < new_len ? old_len : new_len;
    size_t head = 0;
    size_t tail = 0;
    if (old_len > SHORT_VALUE_BYTES || new_len > SHORT_VALUE_BYTES) {
        while (head < shorter && old[head] == new[head])
            head++;
        while (head + tail < shorter && old[old_len - 1 - tail] == new[new_len - 1 - tail])
            tail++;
        head = head > EXCERPT_CONTEXT_BYTES ? head - EXCERPT_CONTEXT_BYTES : 0;
        tail = tail > EXCERPT_CONTEXT_BYTES ? tail - EXCERPT_CONTEXT_BYTES : 0;
        while (head && is_word_byte(old[head - 1]))
            head--;
        while (tail && is_word_byte(old[old_len - tail]))
            tail--;
    }
    put_excerpt(out, old, head, tail);
    buf_puts(out, " -> ");
    put_excerpt(out, new, head, tail);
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

void key_change_describe(json_t *change)
{
    const char *old = row_is_null(change, "old") ? "(absent)" : row_text(change, "old");
    const char *new = row_is_null(change, "new") ? "(absent)" : row_text(change, "new");
    struct buf summary = {0};
    if (row_is(change, "kind", "graph")) {
        describe_graph(change, &summary);
    } else if (is_binary(old) || is_binary(new)) {
        bool is_version = row_is(change, "label", "torch_version");
        buf_puts(&summary, is_version ? "PyTorch is another version or build"
                                      : "changed, but the log does not show how");
        json_object_del(change, "old");
        json_object_del(change, "new");
    } else if (strcmp(old, new) == 0) {
        buf_puts(&summary, "changed, though it prints the same");
    } else {
        put_field_changes(&summary, old, new);
        if (summary.len == 0)
            put_value_change(&summary, old, new);
    }
    json_object_set_new(change, "summary", query_string(buf_text(&summary)));
    buf_free(&summary);
}
