/* native_sink.h: a record sink for fuzzers, which aborts on a record that is not valid JSON. */
#ifndef TESTS_FUZZ_NATIVE_SINK_H
#define TESTS_FUZZ_NATIVE_SINK_H

#include "client/native/record.h"
#include "tests/fuzz/require.h"

#include <jansson.h>

static inline void require_json(const struct buf *text)
{
    json_t *value = json_loadb(text->data, text->len, 0, NULL);
    require(value != NULL, "a record is valid JSON");
    json_decref(value);
}

static inline int check_record(void *context, const struct native_record *record)
{
    (void)context;
    require_json(&record->data);
    if (record->payload.len)
        require_json(&record->payload);
    return 0;
}

#endif
