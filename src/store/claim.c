/* Reading and writing those names. */
#include "store/claim.h"

#include <inttypes.h>
#include <limits.h>

#include "base/number.h"

#define ENDING ".shipping"

enum { TAKEN_NUMBERS = 2, SEALED_NUMBERS = 4 };

sm_claim sm_claim_of(const char *path)
{
    const sm_claim unclaimed = {SM_CLAIM_FREE, .original = sm_slice_of(path)};
    sm_slice original = unclaimed.original, rest, word;
    if (!sm_slice_ends(original, ENDING))
        return unclaimed;
    original.size -= strlen(ENDING);
    uint64_t numbers[SEALED_NUMBERS] = {0};
    size_t count = 0;
    if (!sm_slice_cut_last(&original, '.', &rest))
        return unclaimed;
    while (sm_slice_next(&rest, '-', &word)) {
        if (count == SEALED_NUMBERS || !sm_parse_u64(word, &numbers[count]) || numbers[count++] > INT64_MAX)
            return unclaimed;
    }
    if (count != TAKEN_NUMBERS && (count != SEALED_NUMBERS || numbers[1] > numbers[2]))
        return unclaimed;
    return (sm_claim){count == TAKEN_NUMBERS ? SM_CLAIM_TAKEN : SM_CLAIM_SEALED,
                      original,
                      numbers[0],
                      numbers[1],
                      numbers[2],
                      numbers[3]};
}

void sm_claim_add_path(sm_buffer *path, const sm_claim *claim)
{
    const size_t room = NAME_MAX - strlen(ENDING) - SEALED_NUMBERS * sizeof "9223372036854775807";
    size_t size = sm_slice_basename(claim->original).size;
    sm_buffer_add(path,
                  sm_slice_head(claim->original, claim->original.size - (size > room ? size - room : 0)));
    sm_buffer_printf(path, ".%" PRIu64 "-%" PRIu64, claim->inode & INT64_MAX, claim->begin);
    if (claim->state == SM_CLAIM_SEALED)
        sm_buffer_printf(path, "-%" PRIu64 "-%" PRIu64, claim->end, claim->changed_ns);
    sm_buffer_text(path, ENDING);
}
