/* members.c: see members.h. Extractor only. */
#include "daemon/derive/kit/members.h"

#include "common/json_scan.h"
#include "daemon/base/memory.h"

/* Returns false if the text needs repair. */
static bool members_find(struct span json, struct members *members)
{
    static struct buf list;
    struct json_scan scan = json_scan_of(json);
    const char *first = json.data;
    while (first < scan.end && *first <= ' ')
        first++;
    *members = (struct members){0};
    if (first == scan.end || (*first != '{' && *first != '['))
        return true;

    bool is_strict = true;
    list.len = 0;
    for (struct member next = {0};
         *first == '{' ? json_scan_key(&scan, &next.key) : json_scan_item(&scan, !list.len);) {
        is_strict &= !scan.needs_repair;
        if (!json_scan_value(&scan, 1, &next.value))
            break;
        is_strict &= !scan.needs_repair;
        buf_append(&list, &next, sizeof next);
    }
    if (json_scan_finish(&scan))
        *members = (struct members){*first, list.len / sizeof *members->all,
                                    (const void *)copy_of(memory_span(&list))};
    return is_strict || !members->bracket;
}

const char *json_repaired(struct span text)
{
    struct buf repaired = {0};
    bool is_json = text.data && json_repair(&repaired, text);
    const char *json = built(&repaired);
    return is_json ? json : NULL;
}

struct members members_of(struct span json)
{
    struct members members = {0};
    if (json.data && !members_find(json, &members))
        members_find(span_of(json_repaired(json)), &members);
    return members;
}

struct span member_json(struct members object, const char *key)
{
    size_t len = strlen(key);
    for (size_t i = 0; i < object.count; i++)
        if (object.all[i].key.len == len + 2 && memcmp(object.all[i].key.data + 1, key, len) == 0)
            return object.all[i].value;
    return span_of(NULL);
}

struct span item_json(struct members array, size_t index)
{
    return array.bracket == '[' && index < array.count ? array.all[index].value : span_of(NULL);
}

bool is_string(struct span json)
{
    return json.data && *json.data == '"';
}

bool is_integer(struct span json)
{
    int64_t integer;
    return json_to_integer(json, &integer);
}

const char *text_of(struct span json)
{
    struct buf text = {0};
    if (!json.data || *json.data == 'n')
        return NULL;
    if (*json.data == 't' || *json.data == 'f')
        return flag(*json.data == 't');
    if (*json.data == '{' || *json.data == '[')
        return replaced(copy_of(json), "\"(?:[^\"\\\\]++|\\\\.)*+\"(*SKIP)(*FAIL)|\\s++", "");
    if (!is_string(json))
        return copy_of(json);
    if (!memchr(json.data, '\\', json.len))
        return copy_of((struct span){json.data + 1, json.len - 2});
    buf_reserve(&text, json.len);
    json_unescape(&text, json);
    return built(&text);
}

const char *member(struct members object, const char *key)
{
    return text_of(member_json(object, key));
}

const char *item(struct members array, size_t index)
{
    return text_of(item_json(array, index));
}

struct members members_in(struct members object, const char *key)
{
    return members_of(member_json(object, key));
}

const char *json_text(json_t *json)
{
    bool is_empty = !json_object_size(json) && !json_array_size(json);
    char *dumped = is_empty ? NULL : memory_require(json_dumps(json, JSON_COMPACT));
    const char *text = copy_of(span_of(dumped));
    free(dumped);
    json_decref(json);
    return text;
}

void json_put(json_t *object, const char *key, const char *text)
{
    /* A pattern may have cut a character in two. */
    struct buf quoted = {0};
    if (!text)
        return;
    buf_put_json_string(&quoted, text, strlen(text));
    json_object_set_new(object, key, json_loads(built(&quoted), JSON_DECODE_ANY, NULL));
}
