/* C++ and Rust names, from the linker's spelling to the programmer's. */
#ifndef SM_SYMBOLS_DEMANGLE_H
#define SM_SYMBOLS_DEMANGLE_H

#include "base/buffer.h"

typedef enum sm_demangle_style {
    SM_DEMANGLE_FULL, /* ns::f(int) const */
    SM_DEMANGLE_SHORT /* ns::f */
} sm_demangle_style;

/* Looks at the prefix only. */
bool sm_looks_mangled(sm_slice name);

/* Sets `result` to the demangled name and returns true, or returns false for a name that is not mangled or if
 * `result->status` is set. A mark after the name, such as "@plt" or "_[k]", stays; Rust's hash goes.
 * A Rust name that another tool has half demangled is finished. */
bool sm_demangle(sm_slice name, sm_demangle_style style, sm_buffer *result);

#endif
