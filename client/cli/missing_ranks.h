/* missing_ranks.h: says which ranks the runs that an import's bundles went into still lack. */
#ifndef CLIENT_CLI_MISSING_RANKS_H
#define CLIENT_CLI_MISSING_RANKS_H

#include "client/cli/command.h"

/* `keys` holds the runs' keys, each ending with a NUL. */
void missing_ranks_tell(struct invocation *call, const struct buf *keys);

#endif
