/* producer.c: what native builds add to the answers. */
#include "client/answer/producer.h"
#include "client/answer/native/native.h"

json_t *native_summary(struct asker *asker, json_t *run)
{
    json_t *summary = ask_row(asker, NATIVE_QUERY("summary"), params_for_run(run));
    return summary ? summary : json_null();
}

json_t *native_add_line(json_t *lines, const char *tone, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *line = json_pack("{s:s*, s:o?}", "tone", tone, "text", json_vsprintf(format, args));
    va_end(args);
    json_array_append_new(lines, line);
    return line;
}

const struct producer producer_native = {"native", native_report, native_why_miss, native_diff};
