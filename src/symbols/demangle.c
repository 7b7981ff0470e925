/* Demangling, by libiberty. */
#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/number.h"

/* Back references let a short name stand for gigabytes, so one that grows past a limit stays mangled. */
enum { MAX_MANGLED_BYTES = 4096, MAX_DEMANGLED_BYTES = 64 * 1024 };
enum { RUST_HASH_DIGITS = 16 };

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

/* Takes one of Rust's escapes, such as "$LT$" or "$u20$", off the front of `text`. */
static bool take_rust_escape(sm_slice *text, char *meaning)
{
    static const char *const escapes[] = {"$SP$", "$BP$", "$RF$", "$LT$", "$GT$", "$LP$", "$RP$", "$C$"};
    for (size_t i = 0; i < SM_COUNT(escapes); i++) {
        *meaning = "@*&<>(),"[i];
        if (sm_slice_skip(text, escapes[i]))
            return true;
    }
    uint64_t code;
    if (!sm_slice_starts(*text, "$u") || text->size < 5 || text->at[4] != '$' ||
        !sm_parse_hex((sm_slice){text->at + 2, 2}, &code) || code < ' ' || code > '~')
        return false;
    *meaning = (char)code;
    *text = sm_slice_from(*text, 5);
    return true;
}

/* Where "::h" and 16 digits end a name, but for a mark or a compiler's suffix; or NULL. */
static const char *find_rust_hash(sm_slice name)
{
    const char *colon = memrchr(name.at, ':', name.size);
    if (!colon || colon == name.at)
        return NULL;
    sm_slice rest = sm_slice_between(colon - 1, sm_slice_end(name));
    if (!sm_slice_skip(&rest, "::h") || rest.size < RUST_HASH_DIGITS ||
        !sm_parse_hex(sm_slice_head(rest, RUST_HASH_DIGITS), &(uint64_t){0}))
        return NULL;
    rest = sm_slice_from(rest, RUST_HASH_DIGITS);
    return !size_before_mark(rest) || rest.at[0] == '.' ? colon - 1 : NULL;
}

/* A demangler for C++ leaves Rust's names half done: _$LT$shop..Cart$GT$::add::h0123456789abcdef. */
static bool finish_rust(sm_slice name, sm_buffer *result)
{
    const char *hash = find_rust_hash(name);
    if (!hash && !(memchr(name.at, '$', name.size) && sm_slice_find(name, "::") &&
                   (sm_slice_find(name, "$LT$") || sm_slice_find(name, "$u7b$"))))
        return false;
    result->count = 0;
    for (sm_slice rest = sm_slice_between(name.at, hash ? hash : sm_slice_end(name)); rest.size;) {
        /* An underscore is put before a part that would start with an escape. */
        if (sm_slice_starts(rest, "_$") && (rest.at == name.at || rest.at[-1] == ':' || rest.at[-1] == '`'))
            rest = sm_slice_from(rest, 1);
        char c;
        if (sm_slice_skip(&rest, "..")) {
            sm_buffer_text(result, "::");
        } else if (rest.at[0] == '$' && take_rust_escape(&rest, &c)) {
            sm_buffer_char(result, c);
        } else {
            sm_buffer_char(result, rest.at[0]);
            rest = sm_slice_from(rest, 1);
        }
    }
    if (hash) {
        sm_slice after = sm_slice_between(hash + strlen("::h") + RUST_HASH_DIGITS, sm_slice_end(name));
        sm_buffer_add(result, sm_slice_from(after, size_before_mark(after)));
    }
    return result->count && !result->status;
}

bool sm_demangle(sm_slice name, sm_demangle_style style, sm_buffer *result)
{
    if (!sm_looks_mangled(name))
        return finish_rust(name, result);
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
