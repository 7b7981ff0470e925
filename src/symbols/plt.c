/* A stub jumps by way of a slot of the global offset table, and that slot's relocation names the function.
 * Linkers differ in the order and size of stubs, so the slot is read from each stub's instructions. */
#include "symbols/plt.h"

#include "base/dict.h"
#include "base/scan.h"

typedef struct decoder {
    sm_symbol_table *stubs;
    sm_arena *names;
    sm_symbol_table *functions;
    SM_DICT(uint64_t) slots;
    sm_ranges code;   /* each item is a row of `slots` */
    sm_words targets; /* by row of `slots` */
    sm_buffer name;
} decoder;

static sm_status add_stub(decoder *d, uint64_t start, uint64_t end, uint64_t slot)
{
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&d->slots, &slot, &row));
    return SM_VEC_PUSH(&d->code, (sm_range){.start = start, .end = end, .item = row});
}

/* `jmp *slot(%rip)`, perhaps after `endbr64`, mold's `mov $index, %r11d` and `bnd`. */
static sm_status decode_x86_64(decoder *d, sm_slice code, const GElf_Shdr *header)
{
    size_t size = header->sh_entsize == 8 ? 8 : 16;
    for (size_t at = 0; at + size <= code.size; at += size) {
        sm_slice rest = {code.at + at, size};
        sm_slice_skip(&rest, "\xf3\x0f\x1e\xfa");
        if (rest.size >= 6 && sm_slice_skip(&rest, "\x41\xbb"))
            rest = sm_slice_from(rest, 4);
        sm_slice_skip(&rest, "\xf2");
        if (rest.size < 6 || !sm_slice_skip(&rest, "\xff\x25"))
            continue;
        uint64_t next = header->sh_addr + (uint64_t)(rest.at + 4 - code.at);
        SM_TRY(add_stub(d, header->sh_addr + at, header->sh_addr + at + size,
                        next + (uint64_t)(int32_t)sm_scan_u32(rest.at)));
    }
    return SM_OK;
}

/* `adrp x16, page` and `ldr x17, [x16, offset]`. */
static sm_status decode_arm64(decoder *d, sm_slice code, const GElf_Shdr *header)
{
    enum { STUB_BYTES = 16, PAGE_BITS = 12 };
    for (size_t at = 0; at + STUB_BYTES <= code.size; at += 4) {
        uint32_t adrp = sm_scan_u32(code.at + at), ldr = sm_scan_u32(code.at + at + 4);
        if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
            continue;
        uint64_t start = header->sh_addr + at, pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
        pages = (pages ^ 0x100000) - 0x100000; /* 21 bits, with a sign */
        SM_TRY(add_stub(d, start, start + STUB_BYTES,
                        (((start >> PAGE_BITS) + pages) << PAGE_BITS) + (uint64_t)(ldr >> 10 & 0xfff) * 8));
    }
    return SM_OK;
}

static void read_relocations(decoder *d, Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Scn *symbols = elf_getscn(elf, header->sh_link);
    GElf_Shdr of_symbols;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        uint32_t row = SM_DICT_FIND(&d->slots, &relocation.r_offset);
        if (row == SM_DICT_MISSING)
            continue;
        GElf_Sym symbol;
        /* Without a symbol, it has the address of the function that chooses a version for the processor. */
        if (!GELF_R_SYM(relocation.r_info)) {
            const sm_symbol *chooser = sm_symbol_table_find(d->functions, (uint64_t)relocation.r_addend);
            d->targets.at[row] = chooser ? chooser->name : NULL;
        } else if (gelf_getshdr(symbols, &of_symbols) &&
                   gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation.r_info), &symbol)) {
            d->targets.at[row] = elf_strptr(elf, of_symbols.sh_link, symbol.st_name);
        }
    }
}

static sm_status read_stubs(decoder *d, Elf *elf)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    GElf_Ehdr file;
    GElf_Shdr header;
    for (size_t i = 0; i < SM_COUNT(sections) && gelf_getehdr(elf, &file); i++) {
        const Elf_Data *data = elf_getdata(sm_elf_section_named(elf, sections[i], &header), NULL);
        if (data && data->d_buf && file.e_machine == EM_X86_64)
            SM_TRY(decode_x86_64(d, (sm_slice){data->d_buf, data->d_size}, &header));
        else if (data && data->d_buf && file.e_machine == EM_AARCH64)
            SM_TRY(decode_arm64(d, (sm_slice){data->d_buf, data->d_size}, &header));
    }
    SM_TRY(SM_VEC_COVER(&d->targets, (size_t)d->slots.count + 1));
    for (Elf_Scn *section = NULL; d->slots.count && (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
            read_relocations(d, elf, section, &header);
    }
    for (size_t i = 0; i < d->code.count; i++) {
        sm_range stub = d->code.at[i];
        const char *target = d->targets.at[stub.item];
        if (!target || !*target)
            continue;
        d->name.count = 0;
        sm_buffer_printf(&d->name, "%.*s@plt", (int)strcspn(target, "@"), target);
        sm_slice name;
        SM_TRY(sm_arena_keep(d->names, &d->name, &name));
        stub.item = d->stubs->symbols.count;
        SM_TRY(SM_VEC_PUSH(&d->stubs->symbols, (sm_symbol){name.at, .is_stub = true}));
        SM_TRY(SM_VEC_PUSH(&d->stubs->ranges, stub));
    }
    return SM_OK;
}

sm_status sm_plt_read(sm_symbol_table *stubs, sm_arena *names, Elf *elf, sm_symbol_table *functions)
{
    decoder d = {stubs, names, .functions = functions};
    sm_status status = read_stubs(&d, elf);
    sm_ranges_sort(&stubs->ranges);
    SM_DICT_FINI(&d.slots);
    SM_VEC_FINI(&d.code);
    SM_VEC_FINI(&d.targets);
    sm_buffer_fini(&d.name);
    return status;
}
