/* Segments, symbol tables and DWARF of the files of one build. */
#include "symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>

#include "symbols/demangle.h"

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
    binary->segments_are_exact = holds_its_code(elf);
    binary->segments.count = 0;
    uint64_t end = 0;
    GElf_Phdr header;
    for (int i = 0; next_segment(elf, &i, &header);) {
        sm_segment segment = {header.p_offset, header.p_vaddr, header.p_filesz};
        if (!binary->segments_are_exact) {
            segment.offset = end + (header.p_align ? (header.p_vaddr - end) % header.p_align : 0);
            segment.size = header.p_memsz;
        }
        end = segment.offset + segment.size;
        SM_TRY(SM_VEC_PUSH(&binary->segments, segment));
    }
    return SM_OK;
}

static Elf_Scn *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    }
    return NULL;
}

static sm_status read_symbols(sm_binary *binary, Elf *elf)
{
    GElf_Ehdr file;
    GElf_Shdr header = {0};
    Elf_Scn *section = find_section(elf, SHT_SYMTAB, &header);
    binary->has_all_symbols = section != NULL;
    Elf_Data *data = elf_getdata(section ? section : find_section(elf, SHT_DYNSYM, &header), NULL);
    if (!data || !gelf_getehdr(elf, &file))
        return SM_OK;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        int type = GELF_ST_TYPE(symbol.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF || !name || !*name)
            continue;
        /* On 32-bit Arm the lowest bit marks Thumb code. */
        uint64_t start = symbol.st_value & (file.e_machine == EM_ARM ? UINT64_MAX - 1 : UINT64_MAX);
        sm_range range = {.start = start, .end = start + symbol.st_size, .item = binary->names.count};
        SM_TRY(SM_VEC_PUSH(&binary->symbols, range));
        SM_TRY(SM_VEC_PUSH(&binary->names, name));
    }
    return SM_OK;
}

/* NULL unless the file describes code. */
static Dwarf *open_dwarf(Elf *elf)
{
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_CU *unit;
    if (dwarf && dwarf_get_units(dwarf, NULL, &unit, NULL, NULL, NULL, NULL) == 0)
        return dwarf;
    dwarf_end(dwarf);
    return NULL;
}

/* Appends to `files`. */
static sm_status open_files(sm_binary *binary, const sm_catalog *catalog, uint32_t build_id)
{
    for (size_t i = 0; i < catalog->entries.count; i++) {
        sm_catalog_entry entry = catalog->entries.at[i];
        SM_TRY(SM_VEC_RESERVE(&binary->files, binary->files.count + 1));
        if (entry.build_id == build_id &&
            sm_elf_file_open(&binary->files.at[binary->files.count], catalog->texts.at[entry.path].at))
            binary->files.count++;
    }
    return SM_OK;
}

/* Distributions move what several debug files have in common into one more, with dwz. */
static sm_status attach_shared_dwarf(sm_binary *binary, sm_catalog *catalog)
{
    const char *name;
    const void *bytes;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(binary->dwarf, &name, &bytes);
    if (size <= 0)
        return SM_OK;
    uint32_t build_id;
    size_t first = binary->files.count;
    SM_TRY(sm_catalog_id_of_bytes(catalog, bytes, (size_t)size, &build_id));
    SM_TRY(open_files(binary, catalog, build_id));
    if (binary->files.count > first)
        binary->shared_dwarf = dwarf_begin_elf(binary->files.at[first].elf, DWARF_C_READ, NULL);
    if (binary->shared_dwarf)
        dwarf_setalt(binary->dwarf, binary->shared_dwarf);
    return SM_OK;
}

sm_status sm_binary_open(sm_binary *binary, sm_catalog *catalog, uint32_t build_id)
{
    SM_TRY(open_files(binary, catalog, build_id));
    for (size_t i = 0; i < binary->files.count; i++) {
        Elf *elf = binary->files.at[i].elf;
        if (!binary->segments_are_exact)
            SM_TRY(read_segments(binary, elf));
        if (!binary->has_all_symbols)
            SM_TRY(read_symbols(binary, elf));
        if (!binary->dwarf)
            binary->dwarf = open_dwarf(elf);
    }
    sm_ranges_sort(&binary->symbols);
    if (!binary->dwarf)
        return SM_OK;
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

sm_status sm_binary_find(sm_binary *binary, uint64_t address, sm_sites *sites)
{
    SM_TRY(sm_debug_info_find(&binary->debug_info, address, sites));
    SM_TRY(SM_VEC_COVER(sites, 1));
    sm_site *outermost = &sites->at[0];
    const sm_range *range = sm_ranges_find(&binary->symbols, address);
    const char *symbol = range ? binary->names.at[range->item] : NULL;
    /* For a C++ function that is private to its file, GCC's DWARF has only the last part of the name. */
    if (!outermost->name ||
        (symbol && sm_looks_mangled(sm_slice_of(symbol)) && !sm_looks_mangled(sm_slice_of(outermost->name))))
        outermost->name = symbol;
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
        sm_elf_file_close(&binary->files.at[i]);
    SM_VEC_FINI(&binary->files);
    SM_VEC_FINI(&binary->segments);
    SM_VEC_FINI(&binary->symbols);
    SM_VEC_FINI(&binary->names);
}
