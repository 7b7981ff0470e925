/* What DWARF says of an address: its function, those inlined there, and the line in each. */
#ifndef SM_SYMBOLS_DEBUG_INFO_H
#define SM_SYMBOLS_DEBUG_INFO_H

#include <elfutils/libdw.h>

#include "base/arena.h"
#include "base/dict.h"
#include "symbols/ranges.h"

/* Texts live as long as the file, and each may be NULL. */
typedef struct sm_site {
    const char *name;   /* the linker's; failing that, the programmer's with its namespaces and classes */
    const char *folder; /* that relative paths start from */
    const char *function_file, *file;
    uint32_t function_line, line, column;
} sm_site;

typedef SM_VEC(sm_site) sm_sites;

/* Sets `whole` to one of a site's files, as an absolute path if that can be told. */
sm_status sm_site_path(sm_buffer *whole, const char *folder, const char *file);

typedef struct sm_debug_unit {
    Dwarf_Die die;
    bool is_indexed;
    sm_ranges functions;
} sm_debug_unit;

/* A function's own body, or a call that was inlined into it. */
typedef struct sm_debug_call {
    Dwarf_Die die;
    uint32_t caller; /* a position among the calls, plus one; 0 for the body */
    bool is_described;
    sm_site site; /* its file, line and column are those of the call */
} sm_debug_call;

typedef struct sm_debug_function {
    Dwarf_Die die;
    size_t first_call; /* the position of its body, plus one; 0 until it is indexed */
    sm_ranges calls;
} sm_debug_function;

/* A zeroed one knows no address. */
typedef struct sm_debug_info {
    SM_VEC(sm_debug_unit) units;
    sm_ranges unit_ranges;
    SM_VEC(sm_debug_function) functions;
    SM_VEC(sm_debug_call) calls;
    sm_u32_vec callers;
    SM_DICT(const void *) declarations; /* whose names have been qualified */
    sm_words qualified;                 /* by row of those */
    sm_arena texts;
    sm_buffer text;
} sm_debug_info;

/* Borrows `dwarf`. */
sm_status sm_debug_info_init(sm_debug_info *info, Dwarf *dwarf);
void sm_debug_info_fini(sm_debug_info *info);

/* Sets `sites`, outermost first. There are none for an unknown address. */
sm_status sm_debug_info_find(sm_debug_info *info, uint64_t address, sm_sites *sites);

#endif
