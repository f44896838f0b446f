/* digest.h: MD5 in hex. It checks PyTorch's payloads and names streams; nothing trusts it. */
#ifndef CLIENT_LINK_DIGEST_H
#define CLIENT_LINK_DIGEST_H

#include <md5.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DIGEST_HEX = 32
};

struct digest {
    char hex[DIGEST_HEX + 1];
};

static inline struct digest digest_end(MD5_CTX *md5)
{
    struct digest digest;
    MD5End(md5, digest.hex);
    return digest;
}

static inline struct digest digest_of(const char *bytes, size_t len)
{
    MD5_CTX md5;
    MD5Init(&md5);
    MD5Update(&md5, (const uint8_t *)bytes, len);
    return digest_end(&md5);
}

/* Adds one of several fields, closed by a NUL so that two cannot run together. */
static inline void digest_add_field(MD5_CTX *md5, const char *bytes, size_t len)
{
    MD5Update(md5, (const uint8_t *)bytes, len);
    MD5Update(md5, (const uint8_t *)"", 1);
}

#endif
