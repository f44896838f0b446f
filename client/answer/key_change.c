/* key_change.c: see key_change.h. Hashes decide what differs, because values hold addresses. */
#include "client/answer/key_change.h"

#include "client/link/line.h"
#include "common/memory.h"
#include "common/str.h"
#include "common/utf8.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHORT_VALUE_BYTES = 60,
    EXCERPT_CONTEXT_BYTES = 24,
    EXCERPT_MAX_BYTES = 200,
};

/* Either form of sql/model/derive/tables/caches.sql, as [hash, value] under its label. */
static void add_component(json_t *labels, const char *text)
{
    json_t *pair = text_starts(text, "[\"") ? line_parse(text, strlen(text)) : NULL;
    const char *label = strstr(text, "] ");
    const char *value = label ? strstr(label, ": ") : NULL;
    if (pair)
        json_object_set_new(labels, json_string_value(json_array_get(pair, 0)),
                            json_pack("[O, O]", json_array_get(pair, 1), json_array_get(pair, 1)));
    else if (value) {
        char *name = memory_format("%.*s", (int)(value - label - 2), label + 2);
        json_object_set_new(labels, name,
                            json_pack("[s%, s]", text, (size_t)(label - text), value + 2));
        free(name);
    }
    json_decref(pair);
}

json_t *key_components(json_t *texts)
{
    json_t *labels = json_object();
    for (size_t i = 0; i < json_array_size(texts); i++)
        if (json_is_string(json_array_get(texts, i)))
            add_component(labels, json_string_value(json_array_get(texts, i)));
    return labels;
}

static void note_change(struct key_changes *changes, const char *label, json_t *old, json_t *new)
{
    const struct key_lore *lore = changes->lore;
    if (old && new ? json_equal(json_array_get(old, 0), json_array_get(new, 0))
                   : changes->is_partial)
        return;
    const char *kind = lore->kind_of ? lore->kind_of(label) : "setting";
    changes->count++;
    changes->in_program += strcmp(kind, "setting") != 0;
    changes->has_graph |= strcmp(kind, "graph") == 0;
    changes->has_version |= lore->version_label && strcmp(label, lore->version_label) == 0;
    if (changes->list)
        json_array_append_new(changes->list, json_pack("{s:s, s:s, s:O?, s:O?}", "label", label,
                                                       "kind", kind, "old", json_array_get(old, 1),
                                                       "new", json_array_get(new, 1)));
}

void key_changes_find(struct key_changes *changes, json_t *old, json_t *new)
{
    const char *label;
    json_t *component;
    json_object_foreach (new, label, component)
        note_change(changes, label, json_object_get(old, label), component);
    json_object_foreach (old, label, component)
        if (!json_object_get(new, label))
            note_change(changes, label, component, NULL);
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

void key_change_describe(const struct key_lore *lore, json_t *change)
{
    struct buf summary = {0};
    if (lore->summarise)
        lore->summarise(change, &summary);
    const char *old = row_is_null(change, "old") ? "(absent)" : row_text(change, "old");
    const char *new = row_is_null(change, "new") ? "(absent)" : row_text(change, "new");
    if (summary.len == 0 && strcmp(old, new) == 0)
        buf_puts(&summary, "changed, though it prints the same");
    if (summary.len == 0)
        put_value_change(&summary, old, new);
    json_object_set_new(change, "summary", query_string(buf_text(&summary)));
    buf_free(&summary);
}
