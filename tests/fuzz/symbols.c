/* The targets for what a recording leads to: a binary's unwind rules, and lists of symbols. */
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "symbols/jit_code.h"
#include "symbols/kallsyms.h"
#include "symbols/unwind_rules.h"

enum { CODE = 0x1000, STACK = 0x800, MAX_STEPS = 16 };

/* An ELF file of just one section. */
static sm_buffer elf_of(sm_slice eh_frame, const sm_architecture *architecture)
{
    static const char names[16] = "\0.eh_frame";
    const Elf64_Ehdr header = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                               ET_DYN,
                               (Elf64_Half)architecture->elf_machine,
                               EV_CURRENT,
                               .e_shoff = sizeof header,
                               .e_ehsize = sizeof header,
                               .e_shentsize = sizeof(Elf64_Shdr),
                               .e_shnum = 3,
                               .e_shstrndx = 1};
    size_t start = sizeof header + 3 * sizeof(Elf64_Shdr);
    const Elf64_Shdr sections[] = {
        {0},
        {0, SHT_STRTAB, .sh_offset = start, .sh_size = sizeof names},
        {1, SHT_PROGBITS, SHF_ALLOC, .sh_offset = start + sizeof names, .sh_size = eh_frame.size}};
    sm_buffer file = {0};
    sm_buffer_add(&file, (sm_slice){(const char *)&header, sizeof header});
    sm_buffer_add(&file, (sm_slice){(const char *)sections, sizeof sections});
    sm_buffer_add(&file, (sm_slice){names, sizeof names});
    sm_buffer_add(&file, eh_frame);
    return file;
}

static void unwind_from(sm_unwind_rules *rules, sm_unwinder u)
{
    for (int step = 0; step < MAX_STEPS; step++) {
        const sm_unwind_rule *rule;
        FUZZ_CHECK(!sm_unwind_rules_find(rules, u.architecture, u.registers[SM_REGISTER_PC], &rule),
                   "no memory");
        if (sm_unwind(&u, rule) != SM_UNWIND_CALLER)
            return;
        FUZZ_CHECK(u.registers[SM_REGISTER_PC] && u.known >> SM_REGISTER_PC & 1, "a caller has no address");
    }
}

/* An input is an .eh_frame section and a stack. */
void fuzz_unwind(const char *name, sm_slice input)
{
    (void)name;
    sm_slice eh_frame, stack;
    if (!fuzz_next_part(&input, &eh_frame) || !fuzz_next_part(&input, &stack))
        return;
    const sm_architecture *architecture = stack.size % 2 ? &sm_arm64 : &sm_x86_64;
    sm_buffer file = elf_of(eh_frame, architecture);
    elf_version(EV_CURRENT);
    sm_binary binary = {.code = elf_memory(file.at, file.count)};
    FUZZ_CHECK(binary.code && !SM_VEC_PUSH(&binary.files, binary.code), "the file cannot be opened");
    sm_unwind_rules rules = {0};
    sm_unwind_rules_open(&rules, &binary);
    sm_unwinder u = {architecture, .known = UINT64_MAX, stack, STACK};
    for (size_t i = 0; i < SM_REGISTERS; i++)
        u.registers[i] = STACK;
    for (u.registers[SM_REGISTER_PC] = CODE; u.registers[SM_REGISTER_PC] < CODE + 6;
         u.registers[SM_REGISTER_PC]++)
        unwind_from(&rules, u);
    sm_unwind_rules_fini(&rules);
    sm_binary_fini(&binary);
    sm_buffer_fini(&file);
}

/* An input is read as kallsyms, as a perf map and as a jitdump file. */
void fuzz_symbol_list(const char *name, sm_slice input)
{
    int file = memfd_create(name, 0);
    FUZZ_CHECK(file >= 0 && write(file, input.at, input.size) == (ssize_t)input.size, "it cannot be written");
    sm_error path;
    sm_error_set(&path, "/proc/self/fd/%d", file);
    sm_kallsyms kernel = {0};
    sm_jit_code map = {0}, dump = {0};
    sm_recorded_kernel recorded = {.anchor = "_text", CODE, UINT64_MAX, path.message};
    FUZZ_CHECK(!sm_kallsyms_open(&kernel, &recorded) && !sm_jit_code_read_map(&map, path.message) &&
                   !sm_jit_code_read_dump(&dump, path.message, true),
               "no memory");
    for (uint64_t address = CODE; address <= CODE + 0x800; address += 0x100) {
        const char *found;
        int64_t until_ns;
        FUZZ_CHECK(!sm_kallsyms_find(&kernel, address & 0x800 ? "[snd]" : NULL, address, &found),
                   "no memory");
        FUZZ_CHECK(!found || strlen(found) < input.size, "a name is longer than the list");
        sm_jit_code_find(address & 0x100 ? &map : &dump, address, 10, &until_ns);
        FUZZ_CHECK(until_ns > 10, "code is replaced in the past");
    }
    sm_kallsyms_fini(&kernel);
    sm_jit_code_fini(&map);
    sm_jit_code_fini(&dump);
    close(file);
}
