/* Demangling, by libiberty. */
#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

/* Back references let a short name stand for gigabytes, so one that grows past a limit stays mangled. */
enum { MAX_MANGLED_BYTES = 4096, MAX_DEMANGLED_BYTES = 64 * 1024 };

typedef int demangler(const char *mangled, int options, demangle_callbackref emit, void *context);

typedef struct printing {
    sm_buffer *result;
    jmp_buf too_long;
} printing;

static void emit(const char *text, size_t size, void *context)
{
    printing *p = context;
    sm_buffer_add(p->result, (sm_slice){text, size});
    if (p->result->count > MAX_DEMANGLED_BYTES || p->result->status)
        longjmp(p->too_long, 1);
}

static bool attempt(demangler *demangle, const char *mangled, int options, sm_buffer *result)
{
    printing p = {.result = result};
    result->count = 0;
    if (setjmp(p.too_long))
        return false;
    return demangle(mangled, options, emit, &p) && result->count;
}

bool sm_looks_mangled(sm_slice name)
{
    /* Mach-O puts one more underscore before every name. */
    if (!sm_slice_skip(&name, "__") && !sm_slice_skip(&name, "_"))
        return false;
    return sm_slice_starts(name, "Z") || sm_slice_starts(name, "R");
}

static size_t size_before_mark(sm_slice name)
{
    for (size_t i = 0; i < name.size; i++) {
        if (strchr("@'+ ", name.at[i]) || sm_slice_starts(sm_slice_from(name, i), "_["))
            return i;
    }
    return name.size;
}

bool sm_demangle(sm_slice name, sm_demangle_style style, sm_buffer *result)
{
    if (!sm_looks_mangled(name))
        return false;
    name = sm_slice_from(name, name.at[1] == '_');
    size_t size = size_before_mark(name);
    char mangled[MAX_MANGLED_BYTES];
    if (size >= sizeof mangled)
        return false;
    memcpy(mangled, name.at, size);
    mangled[size] = '\0';
    int options = style == SM_DEMANGLE_FULL ? DMGL_PARAMS | DMGL_ANSI : DMGL_ANSI;
    /* Rust's older names are valid C++ names too, so it goes first. */
    if (!attempt(rust_demangle_callback, mangled, options, result) &&
        !attempt(cplus_demangle_v3_callback, mangled, options, result))
        return false;
    sm_buffer_add(result, sm_slice_from(name, size));
    return !result->status;
}
