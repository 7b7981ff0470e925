/* The kernel's symbols, from /proc/kallsyms or a copy of it. */
#ifndef SM_SYMBOLS_KALLSYMS_H
#define SM_SYMBOLS_KALLSYMS_H

#include "base/buffer.h"
#include "symbols/elf_file.h"
#include "symbols/ranges.h"

/* What a recording tells of its kernel. What is not known is zeroed. */
typedef struct sm_recorded_kernel {
    sm_build_id build_id;
    bool may_have_own_release; /* without a build id, this and the length of its code must agree */
    /* A symbol such as "_text", and where it was. The kernel lies at another address after each boot. */
    const char *anchor;
    uint64_t anchor_address;
    uint64_t end_address; /* another symbol's, or UINT64_MAX */
    const char *copy;     /* the path of a list that came with the recording */
} sm_recorded_kernel;

typedef struct sm_symbol_list {
    bool is_read;
    sm_buffer text;
    sm_ranges ranges; /* each item is where a name starts in `text`; a module's name follows its NUL */
    uint64_t shift;   /* from the recording's addresses to the list's */
} sm_symbol_list;

/* It starts zeroed. */
typedef struct sm_kallsyms {
    sm_recorded_kernel kernel;
    sm_symbol_list saved, live;
} sm_kallsyms;

sm_status sm_kallsyms_open(sm_kallsyms *symbols, const sm_recorded_kernel *kernel);
void sm_kallsyms_fini(sm_kallsyms *symbols);

static inline bool sm_kallsyms_has_any(const sm_kallsyms *symbols)
{
    return symbols->saved.ranges.count || symbols->live.ranges.count;
}

/* `module` is the path or the bracketed name of a loadable module, or NULL for the kernel itself. The name is
 * NULL if there is none. */
sm_status sm_kallsyms_find(sm_kallsyms *symbols, const char *module, uint64_t address, const char **name);

#endif
