/* The names under which a shipper holds files.
 *
 *     log.folded                                 as its producer left it
 *     log.folded.1234-0.shipping                 taken: a producer that appends now makes a new file
 *     log.folded.1234-0-4096-TIME.shipping       sealed: bytes 0 to 4096 are one input, of that time in ns
 *
 * Only a sealed file is read, so whoever reads it, after whatever crash, gets the same runs with the same
 * ids. If a writer that still held it has added more, it is then taken again, from 4096. The first number is
 * the file's inode, which keeps the names apart. */
#ifndef SM_STORE_CLAIM_H
#define SM_STORE_CLAIM_H

#include "base/buffer.h"

typedef enum sm_claim_state { SM_CLAIM_FREE, SM_CLAIM_TAKEN, SM_CLAIM_SEALED } sm_claim_state;

typedef struct sm_claim {
    sm_claim_state state;
    sm_slice original; /* the path that its producer gave it */
    uint64_t inode, begin, end, changed_ns;
} sm_claim;

/* `original` points into `path`. */
sm_claim sm_claim_of(const char *path);
/* Appends the path. A name that would be too long loses its end. */
void sm_claim_add_path(sm_buffer *path, const sm_claim *claim);

#endif
