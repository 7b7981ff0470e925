/* Reads symbol tables. Only section headers are used, since a copy may be cut down to its symbols. */
#include "read/formats/gprofng/archive.h"

#include <gelf.h>
#include <inttypes.h>

#include "base/number.h"
#include "symbols/catalog.h"
#include "symbols/demangle.h"

enum { CRC_POLYNOMIAL = 0x807, HASH_DIGITS = 11 };

typedef struct code {
    uint64_t start, end; /* offsets in the file */
    const char *name;
} code;

typedef struct sm_gprofng_object {
    bool is_missing;
    SM_VEC(code) symbols; /* in order, without overlaps */
} sm_gprofng_object;

/* Appends the name that the copy of the file at `path` has in the folder. */
static void add_name_of_copy(sm_buffer *name, sm_slice path)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
    sm_slice base = sm_slice_basename(path);
    uint64_t crc = 0;
    for (size_t i = 0; i < path.size - base.size; i++) {
        crc ^= (uint64_t)(unsigned char)path.at[i] << 56;
        for (int bit = 0; bit < 8; bit++)
            crc = crc << 1 ^ (crc >> 63 ? CRC_POLYNOMIAL : 0);
    }
    sm_buffer_add(name, base);
    sm_buffer_char(name, '_');
    for (int i = 0; i < HASH_DIGITS; i++, crc >>= 6)
        sm_buffer_char(name, digits[crc & 63]);
}

static sm_status add_symbol(sm_gprofng_archive *archive, uint64_t start, uint64_t size, const char *name)
{
    code symbol = {start, start + size, sm_arena_copy(&archive->names, sm_slice_of(name))};
    return symbol.name ? SM_VEC_PUSH(&archive->objects.at[archive->objects.count - 1].symbols, symbol)
                       : SM_ERR_MEMORY;
}

static sm_status add_functions(sm_gprofng_archive *archive, Elf *elf, Elf_Scn *table)
{
    GElf_Shdr header, home;
    Elf_Data *data = gelf_getshdr(table, &header) ? elf_getdata(table, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (!name || !*name || !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home))
            continue;
        SM_TRY(sm_sink_charge_text(archive->sink, strlen(name)));
        SM_TRY(add_symbol(archive, home.sh_offset + symbol.st_value - home.sh_addr, symbol.st_size, name));
    }
    return SM_OK;
}

static sm_status add_sections(sm_gprofng_archive *archive, Elf *elf)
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
            SM_TRY(add_symbol(archive, header.sh_offset, header.sh_size, "@plt"));
    }
    return table ? add_functions(archive, elf, table) : SM_OK;
}

/* Of several names for one place, the shortest comes first. */
static int compare_symbols(const void *left, const void *right)
{
    const code *a = left, *b = right;
    if (a->start != b->start)
        return SM_ORDER(a->start, b->start);
    size_t a_size = strlen(a->name), b_size = strlen(b->name);
    return a_size != b_size ? SM_ORDER(a_size, b_size) : strcmp(a->name, b->name);
}

/* Keeps one symbol for each place, and ends those of no size, or of too much, at the next. */
static void settle_symbols(sm_gprofng_object *object)
{
    if (!object->symbols.count)
        return;
    code *symbols = object->symbols.at, *last = symbols;
    qsort(symbols, object->symbols.count, sizeof *symbols, compare_symbols);
    for (size_t i = 1; i < object->symbols.count; i++) {
        if (symbols[i].start == last->start) {
            last->end = symbols[i].end > last->end ? symbols[i].end : last->end;
            continue;
        }
        if (last->end == last->start || last->end > symbols[i].start)
            last->end = symbols[i].start;
        *++last = symbols[i];
    }
    object->symbols.count = (size_t)(last - symbols) + 1;
}

static sm_status read_copy(sm_gprofng_archive *archive, sm_gprofng_object *object, const char *copy)
{
    sm_elf_file file;
    if (!sm_elf_file_open(&file, copy))
        return SM_OK;
    size_t size = 0, sections = 0;
    elf_rawfile(file.elf, &size);
    sm_sink_add_budget(archive->sink, size);
    /* Section headers come last, so a copy that is cut short has none. */
    object->is_missing = elf_getshdrnum(file.elf, &sections) != 0 || !sections;
    sm_status status = add_sections(archive, file.elf);
    sm_elf_file_close(&file);
    if (!status)
        settle_symbols(object);
    return status;
}

static sm_status add_object(sm_gprofng_archive *archive, sm_slice path)
{
    SM_TRY(SM_VEC_PUSH(&archive->objects, (sm_gprofng_object){.is_missing = true}));
    sm_gprofng_object *object = &archive->objects.at[archive->objects.count - 1];
    archive->text.count = 0;
    sm_buffer_printf(&archive->text, "%s/", archive->folder);
    add_name_of_copy(&archive->text, path);
    SM_TRY(read_copy(archive, object, sm_buffer_string(&archive->text)));
    /* Code that no file backs, such as [vdso], has nothing to archive. */
    if (!object->is_missing || !sm_slice_starts(path, "/"))
        return SM_OK;
    sm_error text;
    sm_error_set(&text,
                 "the archive has no readable copy of %s; its frames are named by address (`gprofng archive` "
                 "makes the copies)",
                 path.at);
    return sm_sink_itemise(archive->sink, &(sm_damage_kind){"missing_archive", text.message, false});
}

static void name_code(const sm_gprofng_object *object, sm_slice path, uint64_t offset, sm_buffer *name)
{
    size_t after = 0;
    for (size_t high = object->symbols.count; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (object->symbols.at[middle].start <= offset)
            after = middle + 1;
        else
            high = middle;
    }
    code before = after ? object->symbols.at[after - 1] : (code){0, 0, ""};
    sm_slice base = sm_slice_basename(path);
    name->count = 0;
    if (object->is_missing)
        sm_buffer_printf(name, "%.*s+0x%" PRIx64, SM_SLICE_ARGS(base), offset);
    else if (offset >= before.end)
        sm_buffer_printf(name, "<static>@0x%" PRIx64 " (<%.*s>)", before.end, SM_SLICE_ARGS(base));
    else if (!sm_demangle(sm_slice_of(before.name), SM_DEMANGLE_FULL, name)) {
        name->count = 0;
        sm_buffer_text(name, before.name);
    }
}

sm_status sm_gprofng_archive_name(void *archive, const sm_mapping *mapping, uint64_t offset,
                                  sm_string_id *name)
{
    sm_gprofng_archive *a = archive;
    sm_slice path = sm_profile_text(a->sink->profile, mapping->path);
    if (!sm_id_map_get(&a->rows, mapping->path.row)) {
        SM_TRY(add_object(a, path));
        SM_TRY(sm_id_map_set(&a->rows, mapping->path.row, (uint32_t)a->objects.count));
    }
    name_code(&a->objects.at[sm_id_map_get(&a->rows, mapping->path.row) - 1], path, offset, &a->text);
    SM_TRY(a->text.status);
    SM_TRY(sm_sink_charge_text(a->sink, a->text.count));
    return sm_profile_string(a->sink->profile, sm_buffer_slice(&a->text), name);
}

void sm_gprofng_archive_fini(sm_gprofng_archive *archive)
{
    for (size_t i = 0; i < archive->objects.count; i++)
        SM_VEC_FINI(&archive->objects.at[i].symbols);
    SM_VEC_FINI(&archive->objects);
    sm_id_map_fini(&archive->rows);
    sm_arena_fini(&archive->names);
    sm_buffer_fini(&archive->text);
}
