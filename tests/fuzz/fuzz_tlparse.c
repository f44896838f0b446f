/* fuzz_tlparse.c: the importer of tlparse's raw.jsonl. */
#include "client/import/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

extern const struct import_format format_tlparse;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    import_bytes(&format_tlparse, data, size);
    return 0;
}
