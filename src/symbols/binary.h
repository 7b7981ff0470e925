/* One build of a program or library, from all its files: a stripped one tells where its code lies, and a
 * separate debug file what it is called. One thread may use it at a time. */
#ifndef SM_SYMBOLS_BINARY_H
#define SM_SYMBOLS_BINARY_H

#include "symbols/catalog.h"
#include "symbols/debug_info.h"
#include "symbols/symbol_table.h"

typedef struct sm_segment {
    uint64_t offset, address, size;
} sm_segment;

typedef struct sm_binary {
    SM_VEC(Elf *) files;
    Elf *code; /* the one that holds the code, or NULL */
    SM_VEC(sm_segment) segments;
    sm_symbol_table symbols, stubs;
    bool has_read_stubs;
    sm_arena arena; /* of the stubs' names, and of unpacked sections */
    Dwarf *dwarf, *shared_dwarf;
    sm_debug_info debug_info;
} sm_binary;

/* `binary` is zeroed. Of the `paths`, earlier ones are preferred. `catalog` may be NULL. Call
 * sm_binary_fini() whether or not this succeeds. */
sm_status sm_binary_open(sm_binary *binary, const sm_pool *paths, const sm_catalog *catalog);
void sm_binary_fini(sm_binary *binary);

/* From an offset in the file to the address that its symbols use; false if nothing is loaded from there. */
bool sm_binary_address_of(const sm_binary *binary, uint64_t offset, uint64_t *address);

/* NULL if there is none. */
sm_status sm_binary_symbol(sm_binary *binary, uint64_t address, const sm_symbol **symbol);

/* Sets `sites`, outermost first. There are none unless the outermost has a name. */
sm_status sm_binary_find(sm_binary *binary, uint64_t address, sm_sites *sites);

#endif
