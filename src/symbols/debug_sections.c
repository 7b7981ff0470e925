/* A compressed section has a header with its method and its size, and then zlib's or zstd's data. */
#include "symbols/debug_sections.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

enum { METHOD_ZSTD = 2, MAX_RATIO = 1100 }; /* deflate cannot do better */

/* These tell of variables, macros and names of types. */
static bool is_unused(sm_slice name)
{
    static const char *const starts[] = {"loc", "mac", "pub", "gnu_pub", "aranges", "names"};
    for (size_t i = 0; i < SM_COUNT(starts); i++) {
        if (sm_slice_starts(name, starts[i]))
            return true;
    }
    return false;
}

static bool inflate_whole(sm_slice packed, void *to, size_t size)
{
    struct inflate_state *state =
        packed.size <= UINT32_MAX && size <= UINT32_MAX ? malloc(sizeof *state) : NULL;
    if (!state)
        return false;
    isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB;
    state->next_in = (uint8_t *)packed.at;
    state->avail_in = (uint32_t)packed.size;
    state->next_out = to;
    state->avail_out = (uint32_t)size;
    bool is_whole = isal_inflate_stateless(state) == ISAL_DECOMP_OK && !state->avail_out;
    free(state);
    return is_whole;
}

static bool unpack(Elf *elf, Elf_Scn *section, GElf_Shdr *header, sm_arena *arena)
{
    GElf_Chdr method;
    Elf_Data *data = elf_getdata(section, NULL);
    size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
    if (!data || !gelf_getchdr(section, &method) || data->d_size < skipped ||
        method.ch_size / MAX_RATIO > data->d_size)
        return false;
    sm_slice packed = {(const char *)data->d_buf + skipped, data->d_size - skipped};
    void *bytes = sm_arena_array(arena, method.ch_size);
    if (!bytes || !(method.ch_type == METHOD_ZSTD
                        ? ZSTD_decompress(bytes, method.ch_size, packed.at, packed.size) == method.ch_size
                        : method.ch_type == ELFCOMPRESS_ZLIB && inflate_whole(packed, bytes, method.ch_size)))
        return false;
    data->d_buf = bytes;
    data->d_size = header->sh_size = method.ch_size;
    data->d_type = ELF_T_BYTE;
    header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    return true;
}

void sm_debug_sections_unpack(Elf *elf, sm_arena *arena)
{
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));) {
        const char *text = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        sm_slice name = sm_slice_of(text ? text : "");
        if (!sm_slice_skip(&name, ".debug_") || !(header.sh_flags & SHF_COMPRESSED))
            continue;
        if (is_unused(name))
            header.sh_type = SHT_NOBITS;
        else if (!unpack(elf, section, &header, arena))
            continue;
        gelf_update_shdr(section, &header);
    }
}
