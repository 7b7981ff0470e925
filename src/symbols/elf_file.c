/* Opening ELF files, and spelling build ids. */
#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "io/paths.h"
#include "symbols/debug_sections.h"

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

/* Its section headers come last. */
static Elf *open_own_vdso(void)
{
    Elf64_Ehdr *image = (Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
    return image ? elf_memory((char *)image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize)
                 : NULL;
}

Elf *sm_elf_open_with_dwarf(const char *path, Dwarf **dwarf, sm_arena *arena)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    if (strcmp(path, SM_OWN_VDSO) == 0)
        return open_own_vdso();
    int file = sm_file_is_regular(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (elf_kind(elf) != ELF_K_ELF || !elf_rawfile(elf, NULL)) {
        elf_end(elf);
        elf = NULL;
    }
    if (elf && dwarf && !*dwarf) {
        sm_debug_sections_unpack(elf, arena);
        /* libdw learns from the descriptor where to look for the files that this one refers to. */
        *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    }
    elf_cntl(elf, ELF_C_FDDONE);
    close(file);
    return elf;
}

Elf *sm_elf_open(const char *path)
{
    return sm_elf_open_with_dwarf(path, NULL, NULL);
}

Elf_Scn *sm_elf_section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    }
    return NULL;
}

Elf_Scn *sm_elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    for (Elf_Scn *section = NULL;
         elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));) {
        const char *own = gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (own && strcmp(own, name) == 0)
            return section;
    }
    return NULL;
}

sm_build_id sm_build_id_of_bytes(const void *bytes, size_t size)
{
    sm_build_id id = {""};
    for (size_t i = 0; i < 2 * size && i < sizeof id.hex - 1; i++)
        id.hex[i] = "0123456789abcdef"[((const unsigned char *)bytes)[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return sm_build_id_key(&id).size ? id : (sm_build_id){""};
}

sm_build_id sm_build_id_of_hex(sm_slice hex)
{
    sm_build_id id = {""};
    for (size_t i = 0; i < hex.size && i < sizeof id.hex - 1; i++)
        id.hex[i] = (char)(hex.at[i] | 0x20);
    return id;
}

sm_build_id sm_build_id_of_elf(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    return sm_build_id_of_bytes(bytes, size > 0 ? (size_t)size : 0);
}

sm_slice sm_build_id_key(const sm_build_id *id)
{
    sm_slice key = sm_slice_of(id->hex);
    while (sm_slice_ends(key, "00"))
        key.size -= 2;
    return key;
}
