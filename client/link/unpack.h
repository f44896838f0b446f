/* unpack.h: a file's bytes, with gzip or zstd undone. The first stage of input.h. */
#ifndef CLIENT_LINK_UNPACK_H
#define CLIENT_LINK_UNPACK_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct unpack;

/* Reads `fd`, or `bytes` if `fd` is negative, and borrows either. NULL when out of memory. */
struct unpack *unpack_new(int fd, const void *bytes, size_t len);
void unpack_free(struct unpack *unpack);

/* As read(2), but a failure is -errno. Damaged compressed data ends the content. */
ssize_t unpack_read(struct unpack *unpack, char *out, size_t room);

/* What was wrong with the compressed data, or NULL. */
const char *unpack_damage(const struct unpack *unpack);

uint64_t unpack_consumed_bytes(const struct unpack *unpack);

#endif
