/* Names for the stubs through which code calls other libraries, as in "malloc@plt". They have no symbols. */
#ifndef SM_SYMBOLS_PLT_H
#define SM_SYMBOLS_PLT_H

#include "base/arena.h"
#include "symbols/symbol_table.h"

/* Fills an empty table with the stubs of a file that holds its code. `functions` are the file's symbols. */
sm_status sm_plt_read(sm_symbol_table *stubs, sm_arena *names, Elf *elf, sm_symbol_table *functions);

#endif
