/* The symbols that another process's program and libraries export, read from its memory.
 *
 * No file is opened, so it makes no difference if the process is in a container, or if its program has been
 * deleted or upgraded since it started. */
#ifndef SM_RECORD_ATTACH_DYNAMIC_SYMBOLS_H
#define SM_RECORD_ATTACH_DYNAMIC_SYMBOLS_H

#include "base/slice.h"
#include "sampling/memory.h"

/* A loaded ELF file. What it lacks is 0. */
typedef struct sm_loaded_object {
    sm_address bias; /* added to the addresses in the file */
    sm_address symbols, names, gnu_hash, sysv_hash;
    sm_address loader_state; /* the r_debug that lists all objects; only a program has it */
} sm_loaded_object;

/* A library's symbols as the process sees them. */
typedef struct sm_dynamic_symbols {
    sm_memory *memory;
    sm_loaded_object program, library; /* the same, if the library is linked into the program */
} sm_dynamic_symbols;

/* `auxv` is the content of /proc/PID/auxv. */
bool sm_auxv_is_32_bit(sm_slice auxv);

/* Finds the first object that exports the function `marker`. `memory` is borrowed, and has any failure. */
bool sm_dynamic_symbols_open(sm_dynamic_symbols *symbols, sm_memory *memory, sm_slice auxv,
                             const char *marker);

/* 0 if there is no such symbol. */
sm_address sm_dynamic_symbols_find(const sm_dynamic_symbols *symbols, const char *name);

#endif
