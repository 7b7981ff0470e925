/* Function names from the copies of ELF files in an experiment's `archives` folder, by gprofng's rules. Only
 * section headers are used, since a copy may be cut down to its symbols. */
#include <gelf.h>
#include <inttypes.h>

#include "read/formats/gprofng/experiment.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"

enum { CRC_POLYNOMIAL = 0x807, HASH_DIGITS = 11 };

typedef struct sm_gprofng_symbol {
    uint64_t start, end; /* offsets in the file */
    const char *name;
} code;

typedef struct sm_gprofng_object {
    size_t first, end; /* its part of the symbols, which is sorted */
    bool is_missing;
} sm_gprofng_object;

/* The path of the copy that the folder has of the file at `path`. */
static const char *path_of_copy(const char *folder, sm_slice path, sm_buffer *copy)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
    sm_slice base = sm_slice_basename(path);
    uint64_t crc = 0;
    for (size_t i = 0; i < path.size - base.size; i++) {
        crc ^= (uint64_t)(unsigned char)path.at[i] << 56;
        for (int bit = 0; bit < 8; bit++)
            crc = crc << 1 ^ (crc >> 63 ? CRC_POLYNOMIAL : 0);
    }
    copy->count = 0;
    sm_buffer_printf(copy, "%s/%.*s_", folder, SM_SLICE_ARGS(base));
    for (int i = 0; i < HASH_DIGITS; i++, crc >>= 6)
        sm_buffer_char(copy, digits[crc & 63]);
    return sm_buffer_string(copy);
}

static sm_status add_symbol(sm_gprofng_experiment *e, uint64_t start, uint64_t size, const char *name)
{
    code symbol = {start, start + size, sm_arena_copy(&e->texts, sm_slice_of(name))};
    return symbol.name ? SM_VEC_PUSH(&e->symbols, symbol) : SM_ERR_MEMORY;
}

static sm_status add_functions(sm_gprofng_experiment *e, Elf *elf, Elf_Scn *table)
{
    GElf_Shdr header, home;
    Elf_Data *data = gelf_getshdr(table, &header) ? elf_getdata(table, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        bool is_function = GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
        const char *name = is_function ? elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;
        if (!name || !*name || !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home))
            continue;
        SM_TRY(sm_sink_charge_text(e->sink, strlen(name)));
        SM_TRY(add_symbol(e, home.sh_offset + symbol.st_value - home.sh_addr, symbol.st_size, name));
    }
    return SM_OK;
}

static sm_status add_sections(sm_gprofng_experiment *e, Elf *elf)
{
    Elf_Scn *table = NULL;
    size_t names = 0;
    (void)elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        if (header.sh_type == SHT_SYMTAB || (header.sh_type == SHT_DYNSYM && !table))
            table = section;
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (name && strcmp(name, ".plt") == 0)
            SM_TRY(add_symbol(e, header.sh_offset, header.sh_size, "@plt"));
    }
    return table ? add_functions(e, elf, table) : SM_OK;
}

/* Of several names for one place, the shortest comes last, which is where a search ends. */
static int compare_symbols(const void *left, const void *right)
{
    const code *a = left, *b = right;
    if (a->start != b->start)
        return SM_ORDER(a->start, b->start);
    size_t a_size = strlen(a->name), b_size = strlen(b->name);
    return a_size != b_size ? SM_ORDER(b_size, a_size) : strcmp(b->name, a->name);
}

static sm_status add_object(sm_gprofng_experiment *e, sm_slice path)
{
    size_t first = e->symbols.count, size = 0, sections = 0;
    Elf *elf = sm_elf_open(path_of_copy(e->archives.at, path, &e->sink->text));
    if (elf) {
        elf_rawfile(elf, &size);
        sm_sink_add_budget(e->sink, size);
        /* Section headers come last, so a copy that is cut short has none. */
        (void)elf_getshdrnum(elf, &sections);
        sm_status status = add_sections(e, elf);
        elf_end(elf);
        SM_TRY(status);
    }
    code *symbols = e->symbols.at;
    if (e->symbols.count > first)
        qsort(symbols + first, e->symbols.count - first, sizeof *symbols, compare_symbols);
    /* The last name for a place reaches as far as any of them. */
    for (size_t i = first + 1; i < e->symbols.count; i++) {
        if (symbols[i].start == symbols[i - 1].start && symbols[i].end < symbols[i - 1].end)
            symbols[i].end = symbols[i - 1].end;
    }
    SM_TRY(SM_VEC_PUSH(&e->objects, (sm_gprofng_object){first, e->symbols.count, .is_missing = !sections}));
    /* Code that no file backs, such as [vdso], has nothing to archive. */
    if (sections || !sm_slice_starts(path, "/"))
        return SM_OK;
    sm_error text;
    sm_error_set(&text,
                 "the archive has no readable copy of %s; its frames are named by address (`gprofng archive` "
                 "makes the copies)",
                 path.at);
    return sm_sink_itemise(e->sink, &(sm_damage_kind){"missing_archive", text.message, false});
}

/* The last symbol that starts at or below the offset. One of no size reaches to the next. */
static code find_symbol(const code *symbols, const sm_gprofng_object *object, uint64_t offset)
{
    size_t after = object->first;
    for (size_t high = object->end; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (symbols[middle].start <= offset)
            after = middle + 1;
        else
            high = middle;
    }
    code found = after > object->first ? symbols[after - 1] : (code){0};
    if (found.name && found.end == found.start && after < object->end)
        found.end = symbols[after].start;
    return found;
}

sm_status sm_gprofng_name_code(void *context, const sm_mapping *mapping, uint64_t offset, sm_string_id *name)
{
    sm_gprofng_experiment *e = context;
    sm_slice path = sm_profile_text(e->sink->profile, mapping->path), base = sm_slice_basename(path);
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&e->object_paths, &mapping->path, &row));
    if (row == e->objects.count)
        SM_TRY(add_object(e, path));
    code symbol = find_symbol(e->symbols.at, &e->objects.at[row], offset);
    sm_buffer *text = &e->sink->text;
    text->count = 0;
    if (e->objects.at[row].is_missing)
        sm_buffer_printf(text, "%.*s+0x%" PRIx64, SM_SLICE_ARGS(base), offset);
    else if (offset >= symbol.end)
        sm_buffer_printf(text, "<static>@0x%" PRIx64 " (<%.*s>)", symbol.end, SM_SLICE_ARGS(base));
    else if (!sm_demangle(sm_slice_of(symbol.name), SM_DEMANGLE_FULL, text)) {
        text->count = 0;
        sm_buffer_text(text, symbol.name);
    }
    SM_TRY(text->status);
    SM_TRY(sm_sink_charge_text(e->sink, text->count));
    return sm_profile_string(e->sink->profile, sm_buffer_slice(text), name);
}
