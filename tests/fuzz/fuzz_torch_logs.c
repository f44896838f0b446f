/* fuzz_torch_logs.c: the importer of a job's plain output. */
#include "client/import/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

extern const struct import_format format_torch_logs;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    import_bytes(&format_torch_logs, data, size);
    return 0;
}
