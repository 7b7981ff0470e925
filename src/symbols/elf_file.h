/* An open ELF file, and the build id by which it is known. */
#ifndef SM_SYMBOLS_ELF_FILE_H
#define SM_SYMBOLS_ELF_FILE_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/arena.h"

/* As a path: the vdso that the kernel has mapped into this process. */
#define SM_OWN_VDSO "[vdso]"

/* The file is mapped, and holds no descriptor. Close it with elf_end(). NULL unless it is a readable ELF
 * file. */
Elf *sm_elf_open(const char *path);
/* The same, and unless `*dwarf` is set already, it becomes the file's debug information if it has any. What
 * is compressed is unpacked into `arena`. */
Elf *sm_elf_open_with_dwarf(const char *path, Dwarf **dwarf, sm_arena *arena);

/* NULL if there is none. */
Elf_Scn *sm_elf_section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header);
Elf_Scn *sm_elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);

/* perf keeps no more than this of an id. */
enum { SM_BUILD_ID_BYTES = 20 };

/* In lower-case hexadecimal, followed by zeros. It is empty if it is not known. */
typedef struct sm_build_id {
    char hex[2 * SM_BUILD_ID_BYTES + 1];
} sm_build_id;

sm_build_id sm_build_id_of_bytes(const void *bytes, size_t size);
sm_build_id sm_build_id_of_hex(sm_slice hex);
sm_build_id sm_build_id_of_elf(Elf *elf);

/* What to compare: perf pads short ids with zeros. It is borrowed, and empty for an id of only zeros. */
sm_slice sm_build_id_key(const sm_build_id *id);

static inline bool sm_build_id_equal(const sm_build_id *a, const sm_build_id *b)
{
    return sm_slice_equal(sm_build_id_key(a), sm_build_id_key(b));
}

#endif
