/* Segments, symbol tables and DWARF of the files of one build. */
#include "symbols/binary.h"

#include <elfutils/libdwelf.h>

#include "symbols/demangle.h"
#include "symbols/plt.h"

static bool next_segment(Elf *elf, int *index, GElf_Phdr *header)
{
    while (gelf_getphdr(elf, (*index)++, header)) {
        if (header->p_type == PT_LOAD)
            return true;
    }
    return false;
}

static bool holds_its_code(Elf *elf)
{
    GElf_Phdr header;
    for (int i = 0; next_segment(elf, &i, &header);) {
        if (header.p_flags & PF_X)
            return header.p_filesz == header.p_memsz;
    }
    return false;
}

/* `objcopy --only-keep-debug` drops the code and with it the offsets. They are then worked out as a linker
 * does: each segment at the first offset that agrees with its address, modulo its alignment. */
static sm_status read_segments(sm_binary *binary, Elf *elf)
{
    binary->code = holds_its_code(elf) ? elf : NULL;
    binary->segments.count = 0;
    uint64_t end = 0;
    GElf_Phdr header;
    for (int i = 0; next_segment(elf, &i, &header);) {
        sm_segment segment = {header.p_offset, header.p_vaddr, header.p_filesz};
        if (!binary->code) {
            segment.offset = end + (header.p_align ? (header.p_vaddr - end) % header.p_align : 0);
            segment.size = header.p_memsz;
        }
        end = segment.offset + segment.size;
        SM_TRY(SM_VEC_PUSH(&binary->segments, segment));
    }
    return SM_OK;
}

/* Appends to `files`. `*dwarf` becomes that of the first that has any. */
static sm_status open_files(sm_binary *binary, const sm_pool *paths, Dwarf **dwarf)
{
    SM_TRY(SM_VEC_RESERVE(&binary->files, binary->files.count + paths->count));
    for (uint32_t i = 0; i < paths->count; i++) {
        if ((binary->files.at[binary->files.count] =
                 sm_elf_open_with_dwarf(paths->at[i].at, dwarf, &binary->arena)))
            binary->files.count++;
        Dwarf_CU *unit;
        if (*dwarf && dwarf == &binary->dwarf &&
            dwarf_get_units(*dwarf, NULL, &unit, NULL, NULL, NULL, NULL) != 0) {
            dwarf_end(*dwarf);
            *dwarf = NULL;
        }
    }
    return SM_OK;
}

/* Distributions move what several debug files have in common into one more, with dwz. Where the system keeps
 * that, libdw finds it by itself. */
static sm_status attach_shared_dwarf(sm_binary *binary, const sm_catalog *catalog)
{
    const char *name;
    const void *bytes;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(binary->dwarf, &name, &bytes);
    if (size <= 0)
        return SM_OK;
    sm_build_id id = sm_build_id_of_bytes(bytes, (size_t)size);
    sm_pool paths = {0};
    sm_status status = sm_catalog_find(catalog, &id, &paths);
    status = status ? status : open_files(binary, &paths, &binary->shared_dwarf);
    sm_pool_fini(&paths);
    if (binary->shared_dwarf)
        dwarf_setalt(binary->dwarf, binary->shared_dwarf);
    return status;
}

sm_status sm_binary_open(sm_binary *binary, const sm_pool *paths, const sm_catalog *catalog)
{
    SM_TRY(open_files(binary, paths, &binary->dwarf));
    Elf *with_symbols = NULL;
    for (size_t i = 0; i < binary->files.count; i++) {
        Elf *elf = binary->files.at[i];
        if (!binary->code)
            SM_TRY(read_segments(binary, elf));
        if (!with_symbols && sm_elf_section_of_type(elf, SHT_SYMTAB, &(GElf_Shdr){0}))
            with_symbols = elf;
    }
    if (with_symbols || binary->code)
        SM_TRY(sm_symbol_table_read(&binary->symbols, with_symbols ? with_symbols : binary->code));
    if (!binary->dwarf)
        return sm_symbol_table_tell_apart(&binary->symbols);
    SM_TRY(attach_shared_dwarf(binary, catalog));
    return sm_debug_info_init(&binary->debug_info, binary->dwarf);
}

bool sm_binary_address_of(const sm_binary *binary, uint64_t offset, uint64_t *address)
{
    for (size_t i = 0; i < binary->segments.count; i++) {
        const sm_segment *segment = &binary->segments.at[i];
        if (offset - segment->offset < segment->size) {
            *address = offset - segment->offset + segment->address;
            return true;
        }
    }
    return false;
}

sm_status sm_binary_symbol(sm_binary *binary, uint64_t address, const sm_symbol **symbol)
{
    if ((*symbol = sm_symbol_table_find(&binary->symbols, address)) || !binary->code)
        return SM_OK;
    if (!binary->has_read_stubs)
        SM_TRY(sm_plt_read(&binary->stubs, &binary->arena, binary->code, &binary->symbols));
    binary->has_read_stubs = true;
    *symbol = sm_symbol_table_find(&binary->stubs, address);
    return SM_OK;
}

sm_status sm_binary_find(sm_binary *binary, uint64_t address, sm_sites *sites)
{
    const sm_symbol *symbol;
    SM_TRY(sm_binary_symbol(binary, address, &symbol));
    SM_TRY(sm_debug_info_find(&binary->debug_info, address, sites));
    SM_TRY(SM_VEC_COVER(sites, 1));
    sm_site *outermost = &sites->at[0];
    /* GCC's DWARF has no linker's name for a C++ function that is private to its file, but its symbol has. */
    if (symbol && (!outermost->name || (sm_looks_mangled(sm_slice_of(symbol->name)) &&
                                        !sm_looks_mangled(sm_slice_of(outermost->name)))))
        outermost->name = symbol->name;
    if (!outermost->name)
        sites->count = 0;
    return SM_OK;
}

void sm_binary_fini(sm_binary *binary)
{
    sm_debug_info_fini(&binary->debug_info);
    dwarf_end(binary->dwarf);
    dwarf_end(binary->shared_dwarf);
    for (size_t i = 0; i < binary->files.count; i++)
        elf_end(binary->files.at[i]);
    SM_VEC_FINI(&binary->files);
    SM_VEC_FINI(&binary->segments);
    sm_symbol_table_fini(&binary->symbols);
    sm_symbol_table_fini(&binary->stubs);
    sm_arena_fini(&binary->arena);
}
