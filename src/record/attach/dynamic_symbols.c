/* The way that a debugger takes: the auxiliary vector points to the program's headers, those to its dynamic
 * section, and that to the loader's list of libraries. The process can change any of it as we read, so every
 * loop has a bound. */
#include "record/attach/dynamic_symbols.h"

#include <elf.h>

#include "base/error.h"

enum { MAX_HEADERS = 64, MAX_ENTRIES = 512, MAX_OBJECTS = 4096, MAX_CHAIN = 4096, MAX_NAME_BYTES = 64 };

/* The start of a link_map, which glibc and musl share. */
typedef struct loader_link {
    sm_address bias, name, dynamic, next;
} loader_link;

enum { FIRST_LINK_AT = 8 }; /* in r_debug */

static uint64_t auxv_value(sm_slice auxv, size_t word_bytes, uint64_t type)
{
    for (; auxv.size >= 2 * word_bytes; auxv = sm_slice_from(auxv, 2 * word_bytes)) {
        uint64_t key = 0, value = 0;
        memcpy(&key, auxv.at, word_bytes);
        memcpy(&value, auxv.at + word_bytes, word_bytes);
        if (key == type)
            return value;
    }
    return 0;
}

bool sm_auxv_is_32_bit(sm_slice auxv)
{
    return auxv_value(auxv, sizeof(uint32_t), AT_PHENT) == sizeof(Elf32_Phdr);
}

static sm_loaded_object read_object(sm_memory *memory, sm_address bias, sm_address dynamic)
{
    sm_loaded_object object = {.bias = bias};
    Elf64_Dyn entry;
    for (size_t i = 0; i < MAX_ENTRIES; i++) {
        if (!sm_memory_read_one(memory, dynamic + i * sizeof entry, &entry, sizeof entry) || !entry.d_tag)
            break;
        /* glibc adds the bias in place, and musl does not. */
        sm_address address = entry.d_un.d_ptr < bias ? entry.d_un.d_ptr + bias : entry.d_un.d_ptr;
        if (entry.d_tag == DT_SYMTAB)
            object.symbols = address;
        else if (entry.d_tag == DT_STRTAB)
            object.names = address;
        else if (entry.d_tag == DT_GNU_HASH)
            object.gnu_hash = address;
        else if (entry.d_tag == DT_HASH)
            object.sysv_hash = address;
        else if (entry.d_tag == DT_DEBUG)
            object.loader_state = entry.d_un.d_ptr;
    }
    return object;
}

static sm_loaded_object read_program(sm_memory *memory, sm_slice auxv)
{
    Elf64_Phdr headers[MAX_HEADERS];
    sm_address first = auxv_value(auxv, sizeof first, AT_PHDR), dynamic = 0;
    uint64_t count = auxv_value(auxv, sizeof count, AT_PHNUM);
    if (count > MAX_HEADERS || !sm_memory_read_one(memory, first, headers, count * sizeof *headers))
        return (sm_loaded_object){0};
    sm_address bias = first - sizeof(Elf64_Ehdr); /* unless a header says otherwise */
    for (const Elf64_Phdr *header = headers; header < headers + count; header++) {
        bias = header->p_type == PT_PHDR ? first - header->p_vaddr : bias;
        dynamic = header->p_type == PT_DYNAMIC ? header->p_vaddr : dynamic;
    }
    return dynamic ? read_object(memory, bias, bias + dynamic) : (sm_loaded_object){0};
}

/* The address of the symbol in this row, if it has the name and is defined here. */
static sm_address match(sm_memory *memory, const sm_loaded_object *object, uint32_t row, const char *name)
{
    Elf64_Sym symbol;
    char found[MAX_NAME_BYTES];
    size_t size = strlen(name) + 1;
    bool is_it = size <= sizeof found &&
                 sm_memory_read_one(memory, object->symbols + row * sizeof symbol, &symbol, sizeof symbol) &&
                 symbol.st_shndx != SHN_UNDEF &&
                 sm_memory_read_one(memory, object->names + symbol.st_name, found, size) &&
                 memcmp(found, name, size) == 0;
    return is_it ? object->bias + symbol.st_value : 0;
}

/* 0, which ends a chain, if it cannot be read. */
static uint32_t word_at(sm_memory *memory, sm_address words, uint64_t position)
{
    uint32_t word;
    return sm_memory_read_one(memory, words + position * sizeof word, &word, sizeof word) ? word : 0;
}

/* A bucket names the first of adjacent symbols. Each has a word: its hash, with the lowest bit set for the
 * last. */
static sm_address find_by_gnu_hash(sm_memory *memory, const sm_loaded_object *object, const char *name)
{
    struct {
        uint32_t buckets, first_row, filter_words, filter_shift;
    } table;
    if (!sm_memory_read_one(memory, object->gnu_hash, &table, sizeof table) || !table.buckets)
        return 0;
    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    sm_address words = object->gnu_hash + sizeof table + table.filter_words * sizeof(uint64_t);
    uint32_t row = word_at(memory, words, hash % table.buckets);
    for (size_t step = 0; row && step < MAX_CHAIN; step++, row++) {
        uint32_t word = word_at(memory, words, (uint64_t)table.buckets + row - table.first_row);
        sm_address address = (word | 1) == (hash | 1) ? match(memory, object, row, name) : 0;
        if (address || !word || word & 1)
            return address;
    }
    return 0;
}

/* Two counts, the buckets, and for each symbol the next of its bucket. */
static sm_address find_by_sysv_hash(sm_memory *memory, const sm_loaded_object *object, const char *name)
{
    uint32_t buckets = word_at(memory, object->sysv_hash, 0), hash = 0;
    for (const char *c = name; *c; c++) {
        hash = (hash << 4) + (unsigned char)*c;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    sm_address words = object->sysv_hash + 2 * sizeof(uint32_t), address = 0;
    uint32_t row = buckets ? word_at(memory, words, hash % buckets) : 0;
    for (size_t step = 0; row && step < MAX_CHAIN && !(address = match(memory, object, row, name)); step++)
        row = word_at(memory, words, (uint64_t)buckets + row);
    return address;
}

static sm_address find_in(sm_memory *memory, const sm_loaded_object *object, const char *name)
{
    return object->gnu_hash    ? find_by_gnu_hash(memory, object, name)
           : object->sysv_hash ? find_by_sysv_hash(memory, object, name)
                               : 0;
}

bool sm_dynamic_symbols_open(sm_dynamic_symbols *symbols, sm_memory *memory, sm_slice auxv,
                             const char *marker)
{
    sm_loaded_object program = read_program(memory, auxv);
    *symbols = (sm_dynamic_symbols){memory, program, program};
    if (find_in(memory, &program, marker))
        return true;
    /* After `ld.so PROGRAM`, the kernel takes the loader for the program. */
    sm_address state = program.loader_state ? program.loader_state : find_in(memory, &program, "_r_debug");
    loader_link link;
    if (!state || !sm_memory_read_one(memory, state + FIRST_LINK_AT, &link.next, sizeof link.next))
        return false;
    for (size_t i = 0; i < MAX_OBJECTS && link.next; i++) {
        if (!sm_memory_read_one(memory, link.next, &link, sizeof link))
            return false;
        symbols->library = read_object(memory, link.bias, link.dynamic);
        symbols->program = i ? symbols->program : symbols->library;
        if (find_in(memory, &symbols->library, marker))
            return true;
    }
    return false;
}

sm_address sm_dynamic_symbols_find(const sm_dynamic_symbols *symbols, const char *name)
{
    /* A program that uses a library's variable can have a copy of it, which the library then uses too. */
    sm_address address = find_in(symbols->memory, &symbols->program, name);
    return address ? address : find_in(symbols->memory, &symbols->library, name);
}
