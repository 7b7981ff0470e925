/* Preparing a file's compressed debug sections for libdw. */
#ifndef SM_SYMBOLS_DEBUG_SECTIONS_H
#define SM_SYMBOLS_DEBUG_SECTIONS_H

#include <gelf.h>

#include "base/arena.h"

/* Unpacks those that we use into `arena`, which must outlive `elf`, and hides the others. libdw would unpack
 * them all, with zlib, and for Debian's C library that takes longer than reading most profiles. `elf` is a
 * private mapping. What cannot be unpacked is left to libdw. */
void sm_debug_sections_unpack(Elf *elf, sm_arena *arena);

#endif
