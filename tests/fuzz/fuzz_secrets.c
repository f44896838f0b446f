/* fuzz_secrets.c: the rule for secrets, on each form of text. Masking must keep JSON valid. */
#include "common/json_scan.h"
#include "common/secret/secret.h"
#include "tests/fuzz/require.h"

#include <stdint.h>

static bool is_json(const struct buf *text)
{
    struct json_scan scan = json_scan_of((struct span){buf_text(text), text->len});
    return json_scan_document(&scan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (enum secret_form form = SECRET_IN_WORDS; form <= SECRET_IN_JSON_MESSAGES; form++) {
        struct buf text = {0};
        buf_append(&text, data, size);
        bool was_json =
            (form == SECRET_IN_JSON || form == SECRET_IN_JSON_MESSAGES) && is_json(&text);
        secret_mask(&text, form);
        require(!was_json || is_json(&text), "JSON stays JSON");
        buf_free(&text);
    }
    return 0;
}
