/* DWARF look-up. This uses libdw and not libdwfl, which would ask debuginfod servers. It keeps its own
 * indexes: clang writes no .debug_aranges, and dwarf_getscopes() walks a whole unit for each address. */
#include "symbols/debug_info.h"

#include <dwarf.h>

static sm_status add_ranges(sm_ranges *ranges, Dwarf_Die *die, size_t item)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        /* Code that the linker dropped is left at address 0. */
        if (start && start < end)
            SM_TRY(SM_VEC_PUSH(ranges, (sm_range){.start = start, .end = end, .item = item}));
    }
    return SM_OK;
}

sm_status sm_debug_info_init(sm_debug_info *info, Dwarf *dwarf)
{
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        if (!die.addr)
            continue;
        SM_TRY(add_ranges(&info->unit_ranges, &die, info->units.count));
        SM_TRY(SM_VEC_PUSH(&info->units, (sm_debug_unit){.die = die}));
    }
    sm_ranges_sort(&info->unit_ranges);
    return SM_OK;
}

/* A walk through all that lies below an entry, in the order of the file. */
typedef struct walk {
    Dwarf_Die die;
    size_t depth; /* 0 at the start and at the end */
} walk;

/* clang and rustc do not say where an entry's sibling is, so libdw would read each subtree once more for each
 * level above it. A list of children ends with a zero byte, and the parent's sibling follows that. */
static bool step(walk *w)
{
    Dwarf_Die next = {0};
    if (dwarf_child(&w->die, &next) == 0) {
        *w = (walk){next, w->depth + 1};
        return true;
    }
    int ending = w->depth ? dwarf_siblingof(&w->die, &next) : -1;
    Dwarf_CU *unit = w->die.cu;
    while (ending > 0 && next.addr && --w->depth &&
           dwarf_die_addr_die(dwarf_cu_getdwarf(unit), (char *)next.addr + 1, &next) && next.cu == unit)
        ending = !*(const char *)next.addr;
    w->die = next;
    return !ending;
}

/* Functions can lie anywhere: in namespaces, in classes, and in other functions. */
static sm_status index_unit(sm_debug_info *info, sm_debug_unit *unit)
{
    uint8_t type;
    Dwarf_Die split;
    unit->is_indexed = true;
    bool is_split = dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
                    type == DW_UT_skeleton && split.addr;
    for (walk w = {.die = is_split ? split : unit->die}; step(&w);) {
        if (dwarf_tag(&w.die) != DW_TAG_subprogram)
            continue;
        size_t before = unit->functions.count;
        SM_TRY(add_ranges(&unit->functions, &w.die, info->functions.count));
        if (unit->functions.count > before)
            SM_TRY(SM_VEC_PUSH(&info->functions, (sm_debug_function){.die = w.die}));
    }
    sm_ranges_sort(&unit->functions);
    return SM_OK;
}

static sm_status index_function(sm_debug_info *info, sm_debug_function *function)
{
    SM_TRY(SM_VEC_PUSH(&info->calls, (sm_debug_call){.die = function->die}));
    function->first_call = info->calls.count;
    /* By depth: the call that an entry is in, plus one; 0 in another function. */
    sm_u32_vec *callers = &info->callers;
    SM_TRY(SM_VEC_COVER(callers, 1));
    callers->at[0] = (uint32_t)info->calls.count;
    for (walk w = {.die = function->die}; step(&w);) {
        int tag = dwarf_tag(&w.die);
        SM_TRY(SM_VEC_COVER(callers, w.depth + 1));
        callers->at[w.depth] = tag == DW_TAG_subprogram ? 0 : callers->at[w.depth - 1];
        if (tag != DW_TAG_inlined_subroutine || !callers->at[w.depth])
            continue;
        SM_TRY(add_ranges(&function->calls, &w.die, info->calls.count));
        SM_TRY(SM_VEC_PUSH(&info->calls, (sm_debug_call){w.die, .caller = callers->at[w.depth]}));
        callers->at[w.depth] = (uint32_t)info->calls.count;
    }
    sm_ranges_sort(&function->calls);
    return SM_OK;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? (uint32_t)number : 0;
}

/* The number is a position among the files of the unit that holds the attribute, which may be another. */
static const char *file_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Half version;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (!number && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, number, NULL, NULL);
}

/* An inlined call refers to its function, and that perhaps to a declaration within its class. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
    enum { MAX_STEPS = 8 };
    Dwarf_Attribute attribute;
    for (int i = 0; i < MAX_STEPS; i++) {
        if (!dwarf_attr(&die, DW_AT_abstract_origin, &attribute) &&
            !dwarf_attr(&die, DW_AT_specification, &attribute))
            break;
        Dwarf_Die next;
        if (dwarf_formref_die(&attribute, &next))
            die = next;
    }
    return die;
}

/* Appends "shop::Cart::". An entry does not know its parent, but lies between that and its next sibling. */
static void add_scopes(sm_buffer *text, Dwarf_Die *declaration)
{
    Dwarf_Off wanted = dwarf_dieoffset(declaration);
    Dwarf_Die scope, next;
    if (!dwarf_diecu(declaration, &scope, NULL, NULL))
        return;
    while (dwarf_child(&scope, &scope) == 0) {
        while (dwarf_siblingof(&scope, &next) == 0 && dwarf_dieoffset(&next) <= wanted)
            scope = next;
        if (dwarf_dieoffset(&scope) >= wanted)
            return;
        int tag = dwarf_tag(&scope);
        const char *name = dwarf_diename(&scope);
        if (tag != DW_TAG_lexical_block)
            sm_buffer_printf(text, "%s::",
                             name                      ? name
                             : tag == DW_TAG_namespace ? "(anonymous namespace)"
                                                       : "{unnamed type}");
    }
}

static bool has_scopes(Dwarf_Die *function)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(function, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* GCC gives no linker's name for a C++ function that is private to its file. */
static sm_status name_of(sm_debug_info *info, Dwarf_Die *function, const char **name)
{
    if ((*name = text_of(function, DW_AT_linkage_name)) ||
        (*name = text_of(function, DW_AT_MIPS_linkage_name)) || !(*name = text_of(function, DW_AT_name)))
        return SM_OK;
    Dwarf_Die declaration = declaration_of(*function);
    if (!has_scopes(&declaration))
        return SM_OK;
    const void *key = declaration.addr;
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&info->declarations, &key, &row));
    if (row == info->qualified.count) {
        info->text.count = 0;
        add_scopes(&info->text, &declaration);
        sm_buffer_text(&info->text, *name);
        sm_slice whole;
        SM_TRY(sm_arena_keep(&info->texts, &info->text, &whole));
        SM_TRY(SM_VEC_PUSH(&info->qualified, whole.at));
    }
    *name = info->qualified.at[row];
    return SM_OK;
}

static sm_status describe(sm_debug_info *info, sm_debug_call *call, const char *folder)
{
    Dwarf_Die *die = &call->die;
    call->site = (sm_site){NULL,
                           folder,
                           file_of(die, DW_AT_decl_file),
                           file_of(die, DW_AT_call_file),
                           number_of(die, DW_AT_decl_line),
                           number_of(die, DW_AT_call_line),
                           number_of(die, DW_AT_call_column)};
    call->is_described = true;
    return name_of(info, die, &call->site.name);
}

/* Of the calls that hold an address, the innermost comes last in the file. */
static sm_status add_functions(sm_debug_info *info, sm_debug_function *function, uint64_t address,
                               const char *folder, sm_sites *sites)
{
    if (!function->first_call)
        SM_TRY(index_function(info, function));
    size_t innermost = function->first_call - 1, count = 0;
    for (const sm_range *range = sm_ranges_find(&function->calls, address); range;
         range = sm_ranges_find_next(&function->calls, address, range))
        innermost = range->item > innermost ? range->item : innermost;
    for (size_t call = innermost + 1; call; call = info->calls.at[call - 1].caller)
        count++;
    SM_TRY(SM_VEC_COVER(sites, count));
    sm_site callee = {0};
    for (size_t row = innermost + 1; row; row = info->calls.at[row - 1].caller) {
        sm_debug_call *call = &info->calls.at[row - 1];
        if (!call->is_described)
            SM_TRY(describe(info, call, folder));
        sites->at[--count] = (sm_site){
            call->site.name, folder,       call->site.function_file, callee.file, call->site.function_line,
            callee.line,     callee.column};
        callee = call->site;
    }
    return SM_OK;
}

sm_status sm_debug_info_find(sm_debug_info *info, uint64_t address, sm_sites *sites)
{
    sites->count = 0;
    const sm_range *range = sm_ranges_find(&info->unit_ranges, address);
    if (!range)
        return SM_OK;
    sm_debug_unit *unit = &info->units.at[range->item];
    if (!unit->is_indexed)
        SM_TRY(index_unit(info, unit));
    const char *folder = text_of(&unit->die, DW_AT_comp_dir);
    range = sm_ranges_find(&unit->functions, address);
    /* Assembly has lines but no functions. */
    SM_TRY(range ? add_functions(info, &info->functions.at[range->item], address, folder, sites)
                 : SM_VEC_PUSH(sites, (sm_site){.folder = folder}));
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line, column;
    if (row && dwarf_lineno(row, &line) == 0 && dwarf_linecol(row, &column) == 0) {
        sm_site *leaf = &sites->at[sites->count - 1];
        leaf->file = dwarf_linesrc(row, NULL, NULL);
        leaf->line = (uint32_t)line;
        leaf->column = (uint32_t)column;
    }
    return SM_OK;
}

void sm_debug_info_fini(sm_debug_info *info)
{
    for (size_t i = 0; i < info->units.count; i++)
        SM_VEC_FINI(&info->units.at[i].functions);
    for (size_t i = 0; i < info->functions.count; i++)
        SM_VEC_FINI(&info->functions.at[i].calls);
    SM_VEC_FINI(&info->units);
    SM_VEC_FINI(&info->unit_ranges);
    SM_VEC_FINI(&info->functions);
    SM_VEC_FINI(&info->calls);
    SM_VEC_FINI(&info->callers);
    SM_DICT_FINI(&info->declarations);
    SM_VEC_FINI(&info->qualified);
    sm_arena_fini(&info->texts);
    sm_buffer_fini(&info->text);
}

sm_status sm_site_path(sm_buffer *whole, const char *folder, const char *file)
{
    whole->count = 0;
    if (file && folder && file[0] != '/' && folder[0] == '/')
        sm_buffer_printf(whole, "%s/", folder);
    sm_buffer_text(whole, file ? file : "");
    return whole->status;
}
