/* The functions of an ELF file's symbol table, by address. */
#ifndef SM_SYMBOLS_SYMBOL_TABLE_H
#define SM_SYMBOLS_SYMBOL_TABLE_H

#include "base/pool.h"
#include "symbols/elf_file.h"
#include "symbols/ranges.h"

/* Texts live as long as the file. */
typedef struct sm_symbol {
    const char *name;
    const char *file; /* the source file of a symbol that is private to it, or NULL */
    unsigned binding;
    bool is_stub;   /* see plt.h */
    bool is_chosen; /* from among the names for its address */
} sm_symbol;

/* A zeroed one is empty. */
typedef struct sm_symbol_table {
    SM_VEC(sm_symbol) symbols;
    sm_ranges ranges; /* each item is a position among those */
    bool is_whole;    /* otherwise it has only what the file exports */
    sm_pool files;
} sm_symbol_table;

/* Fills an empty table. */
sm_status sm_symbol_table_read(sm_symbol_table *table, Elf *elf);
void sm_symbol_table_fini(sm_symbol_table *table);

/* NULL if there is none. Of several names for a function, it gives the one that perf does. */
const sm_symbol *sm_symbol_table_find(sm_symbol_table *table, uint64_t address);

/* Where private functions have one name and one file's name, the later ones get files such as "util.c#2".
 * Call it once, before any look-up. */
sm_status sm_symbol_table_tell_apart(sm_symbol_table *table);

#endif
