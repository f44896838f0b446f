/* nvcc.h: reads the table of nvcc --time, and what ptxas -v says of each kernel. Does no I/O. */
#ifndef CLIENT_NATIVE_NVCC_H
#define CLIENT_NATIVE_NVCC_H

#include "client/native/profile.h"

/* Further kernels of one call are not recorded. */
#define NVCC_MAX_KERNELS 10000

/* The kernel that ptxas is describing. Start from {0}. */
struct nvcc_kernel {
    struct buf name;
    struct buf architecture;
    struct buf frame; /* its line on the stack and spills */
    bool in_callee;   /* the properties that follow are another function's */
    size_t count;
};

/* Reads one line of the compiler's messages, and sends a kernel once it is whole. */
void nvcc_kernel_read(struct nvcc_kernel *kernel, const char *line, const struct record_sink *sink);
void nvcc_kernel_free(struct nvcc_kernel *kernel);

/* Adds a span for each stage in `table`, for a call that took `duration_us`. */
void nvcc_read_times(const char *table, int64_t duration_us, struct profile *profile);

#endif
