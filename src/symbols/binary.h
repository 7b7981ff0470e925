/* One build of a program or library, from all files that have its build id: a stripped one tells where its
 * code lies, and a separate debug file what it is called. */
#ifndef SM_SYMBOLS_BINARY_H
#define SM_SYMBOLS_BINARY_H

#include "symbols/catalog.h"
#include "symbols/debug_info.h"

typedef struct sm_segment {
    uint64_t offset, address, size;
} sm_segment;

typedef struct sm_binary {
    SM_VEC(sm_elf_file) files; /* none if the catalog has no such build */
    SM_VEC(sm_segment) segments;
    bool segments_are_exact;
    sm_ranges symbols; /* each item is a row of `names` */
    SM_VEC(const char *) names;
    bool has_all_symbols;
    Dwarf *dwarf, *shared_dwarf;
    sm_debug_info debug_info;
} sm_binary;

/* `binary` is zeroed, and `build_id` a row of the catalog. Call sm_binary_fini() whether or not this
 * succeeds. */
sm_status sm_binary_open(sm_binary *binary, sm_catalog *catalog, uint32_t build_id);
void sm_binary_fini(sm_binary *binary);

/* From an offset in the file to the address that its symbols use; false if nothing is loaded from there. */
bool sm_binary_address_of(const sm_binary *binary, uint64_t offset, uint64_t *address);

/* Sets `sites`, outermost first. There are none unless the outermost has a name. */
sm_status sm_binary_find(sm_binary *binary, uint64_t address, sm_sites *sites);

#endif
