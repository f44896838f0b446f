/* fuzz_json_scan.c: the JSON scanner, with jansson as its oracle. */
#include "common/json_scan.h"
#include "daemon/derive/kit/members.h"
#include "tests/fuzz/require.h"

#include <jansson.h>

static json_t *oracle_read(struct span text)
{
    /* jansson takes a raw NUL after a number or word for white space. */
    if (memchr(text.data, '\0', text.len))
        return NULL;
    return json_loadb(text.data, text.len, JSON_DECODE_ANY, NULL);
}

static void string_check(struct span text, const json_t *value)
{
    if (text.data[0] != '"' || text.data[text.len - 1] != '"')
        return;
    struct buf bytes = {0};
    json_unescape(&bytes, text);
    require(bytes.len == json_string_length(value) &&
                memcmp(buf_text(&bytes), json_string_value(value), bytes.len) == 0,
            "a string unescapes as jansson reads it");
    buf_free(&bytes);
}

/* Where a key repeats, jansson keeps the last; and it compares keys after unescaping them. */
static void pick_check(struct span text, bool accepted)
{
    scratch_clear();
    struct members top = members_of(text);
    struct span values[] = {member_json(top, "a"), member_json(members_in(top, "a"), "b")};
    require(accepted || !(values[0].data || values[1].data), "nothing is picked from a fault");
    if (!accepted || memchr(text.data, '\\', text.len))
        return;

    json_t *object = json_loadb(text.data, text.len, JSON_REJECT_DUPLICATES, NULL);
    json_t *outer = json_object_get(object, "a");
    const json_t *expected[] = {outer, json_object_get(outer, "b")};
    for (size_t i = 0; object && i < 2; i++) {
        json_t *picked = values[i].data ? oracle_read(values[i]) : NULL;
        require(expected[i] ? json_equal(picked, expected[i]) : !values[i].data,
                "a picked member is the one that jansson finds");
        json_decref(picked);
    }
    json_decref(object);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span text = {size ? (const char *)data : "", size};
    struct json_scan scan = json_scan_of(text);
    bool accepted = json_scan_document(&scan);
    json_t *strict = oracle_read(text);
    if (accepted)
        require(!strict == scan.needs_repair, "repair is needed just where jansson refuses");
    else
        require(!strict || strstr(scan.error, "nesting"), "all that jansson reads is accepted");
    if (json_is_string(strict))
        string_check(text, strict);
    json_decref(strict);
    pick_check(text, accepted);

    struct buf repaired = {0};
    require(json_repair(&repaired, text) == accepted, "repair accepts what the check accepts");
    if (accepted) {
        json_t *value = oracle_read((struct span){repaired.data, repaired.len});
        require(value != NULL, "jansson reads repaired text");
        require(scan.needs_repair || (repaired.len == size && !memcmp(repaired.data, data, size)),
                "clean text is kept byte for byte");
        json_decref(value);
    }
    buf_free(&repaired);
    return 0;
}
