/* fuzz_time_trace.c: clang time traces, as the launcher reads them and as the importer does. */
#include "client/import/format.h"
#include "client/native/time_trace.h"
#include "tests/fuzz/native_sink.h"

extern const struct import_format format_time_trace;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct time_trace trace = {0};
    if (time_trace_parse((const char *)data, size, &trace) == 0)
        profile_send(&trace.profile, &(struct record_sink){.emit = check_record});
    time_trace_free(&trace);
    import_bytes(&format_time_trace, data, size);
    return 0;
}
