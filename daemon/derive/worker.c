#include "daemon/derive/worker.h"

int derive_worker_main(const struct embedded_file *files)
{
    return files != NULL;
}
