/* A handler is told nothing of its own, and closures and subclasses copy it. So each wrapped built-in gets an
 * entry point to itself, which knows its row. */
#include "wrapping.h"

/* clang-format off */
#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define SIXTY_FOUR(each, n) \
    EIGHT(each, n##0) EIGHT(each, n##1) EIGHT(each, n##2) EIGHT(each, n##3) \
    EIGHT(each, n##4) EIGHT(each, n##5) EIGHT(each, n##6) EIGHT(each, n##7)
/* The numbers are octal. phpredis alone has some 500 methods. */
#define ALL(each) \
    SIXTY_FOUR(each, 000) SIXTY_FOUR(each, 001) SIXTY_FOUR(each, 002) SIXTY_FOUR(each, 003) \
    SIXTY_FOUR(each, 004) SIXTY_FOUR(each, 005) SIXTY_FOUR(each, 006) SIXTY_FOUR(each, 007) \
    SIXTY_FOUR(each, 010) SIXTY_FOUR(each, 011) SIXTY_FOUR(each, 012) SIXTY_FOUR(each, 013)
/* clang-format on */
enum { MAX_WRAPPED = 014 * 64 };

static sm_wrapped wrapped[MAX_WRAPPED];
static size_t wrapped_count;
/* Those that are wrapped. Their handlers do not tell: another extension may have wrapped ours. */
static HashTable functions;

#define DEFINE_ENTRY(n)                                                          \
    static ZEND_NAMED_FUNCTION(enter_##n)                                        \
    {                                                                            \
        wrapped[n].wrapper->call(&wrapped[n], INTERNAL_FUNCTION_PARAM_PASSTHRU); \
    }
#define LIST_ENTRY(n) enter_##n,

ALL(DEFINE_ENTRY)
static const zif_handler entries[MAX_WRAPPED] = {ALL(LIST_ENTRY)};

void sm_wrapping_startup(void)
{
    wrapped_count = 0;
    zend_hash_init(&functions, 0, NULL, NULL, true);
}

void sm_wrapping_shutdown(void)
{
    zend_hash_destroy(&functions);
}

static void wrap(const sm_wrapper *wrapper, zend_function *function)
{
    if (!function || function->type != ZEND_INTERNAL_FUNCTION || wrapped_count == MAX_WRAPPED ||
        !zend_hash_index_add_empty_element(&functions, (uintptr_t)function / sizeof(void *)))
        return;
    wrapped[wrapped_count] = (sm_wrapped){function->internal_function.handler, wrapper};
    function->internal_function.handler = entries[wrapped_count++];
}

static void wrap_all_methods(const sm_wrapper *wrapper, zend_class_entry *class)
{
    zend_string *name;
    zend_function *method;
    ZEND_HASH_FOREACH_STR_KEY_PTR(&class->function_table, name, method)
    {
        if (!name)
            continue;
        const char *found = wrapper->except;
        while ((found = strstr(found + 1, ZSTR_VAL(name))) &&
               (found[-1] != ' ' || found[ZSTR_LEN(name)] != ' '))
            ;
        if (!found && *ZSTR_VAL(name) != '_')
            wrap(wrapper, method);
    }
    ZEND_HASH_FOREACH_END();
}

static void wrap_named(const sm_wrapper *wrapper, sm_slice name)
{
    sm_slice method;
    if (!sm_slice_cut_last(&name, ':', &method)) {
        wrap(wrapper, zend_hash_str_find_ptr(CG(function_table), name.at, name.size));
        return;
    }
    zend_class_entry *class = zend_hash_str_find_ptr(CG(class_table), name.at, name.size - 1), *other;
    if (!class || class->type != ZEND_INTERNAL_CLASS)
        return;
    if (sm_slice_is(method, "*")) {
        wrap_all_methods(wrapper, class);
        return;
    }
    ZEND_HASH_FOREACH_PTR(CG(class_table), other)
    {
        if (other == class || (other->type == ZEND_INTERNAL_CLASS && other->parent == class))
            wrap(wrapper, zend_hash_str_find_ptr(&other->function_table, method.at, method.size));
    }
    ZEND_HASH_FOREACH_END();
}

void sm_wrap(const sm_wrapper *wrappers, size_t count)
{
    for (const sm_wrapper *wrapper = wrappers; wrapper < wrappers + count; wrapper++) {
        for (sm_slice names = sm_slice_of(wrapper->names), name; sm_slice_next(&names, ' ', &name);)
            wrap_named(wrapper, name);
    }
}
