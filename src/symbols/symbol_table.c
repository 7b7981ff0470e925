/* Reading .symtab or .dynsym. */
#include "symbols/symbol_table.h"

#include "symbols/demangle.h"

/* False unless the symbol is in code. `end` is that of its section. */
static bool find_section_end(Elf *elf, const GElf_Sym *symbol, uint64_t *end)
{
    GElf_Shdr header;
    if (symbol->st_shndx >= SHN_LORESERVE || !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &header))
        return false;
    *end = header.sh_addr + header.sh_size;
    return header.sh_flags & SHF_EXECINSTR;
}

/* Assembly often gives no size. Such a symbol reaches to the next, unless it only marks a place within a
 * function. `limits` is by item. */
static void extend_unsized(sm_ranges *ranges, const sm_u64_vec *limits)
{
    uint64_t covered = 0;
    for (size_t i = 0, next = 0; i < ranges->count; i++) {
        sm_range *range = &ranges->at[i];
        while (next < ranges->count && ranges->at[next].start <= range->start)
            next++;
        covered = range->end > covered ? range->end : covered;
        if (covered > range->start || limits->at[range->item] <= range->start)
            continue;
        uint64_t limit = limits->at[range->item];
        range->reach = range->end =
            next < ranges->count && ranges->at[next].start < limit ? ranges->at[next].start : limit;
    }
}

static sm_status read_symbols(sm_symbol_table *table, Elf *elf, sm_u64_vec *limits)
{
    GElf_Ehdr file;
    GElf_Shdr header = {0};
    Elf_Scn *section = sm_elf_section_of_type(elf, SHT_SYMTAB, &header);
    table->is_whole = section != NULL;
    Elf_Data *data = elf_getdata(section ? section : sm_elf_section_of_type(elf, SHT_DYNSYM, &header), NULL);
    if (!data || !gelf_getehdr(elf, &file))
        return SM_OK;
    const char *source = NULL;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        unsigned type = GELF_ST_TYPE(symbol.st_info), binding = GELF_ST_BIND(symbol.st_info);
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        name = name && *name ? name : NULL;
        source = type == STT_FILE ? name : source;
        if (symbol.st_shndx == SHN_UNDEF || !name)
            continue;
        /* On Arm, "$x" and "$d" tell code from data. */
        bool is_label = type == STT_NOTYPE && *name != '$' && *name != '.';
        if (type != STT_FUNC && type != STT_GNU_IFUNC && !is_label)
            continue;
        uint64_t limit = 0;
        if ((is_label || !symbol.st_size) && !find_section_end(elf, &symbol, &limit))
            continue;
        /* Among the few that a stripped file has, it would reach over other functions. */
        if (!symbol.st_size && !table->is_whole)
            continue;
        SM_TRY(SM_VEC_PUSH(limits, limit));
        /* On 32-bit Arm the lowest bit marks Thumb code. */
        uint64_t start = symbol.st_value & (file.e_machine == EM_ARM ? UINT64_MAX - 1 : UINT64_MAX);
        sm_range range = {.start = start, .end = start + symbol.st_size, .item = table->symbols.count};
        SM_TRY(SM_VEC_PUSH(&table->ranges, range));
        SM_TRY(SM_VEC_PUSH(&table->symbols,
                           (sm_symbol){name, binding == STB_LOCAL ? source : NULL, .binding = binding}));
    }
    return SM_OK;
}

sm_status sm_symbol_table_read(sm_symbol_table *table, Elf *elf)
{
    sm_u64_vec limits = {0};
    sm_status status = read_symbols(table, elf, &limits);
    sm_ranges_sort(&table->ranges);
    if (!status && limits.count)
        extend_unsized(&table->ranges, &limits);
    SM_VEC_FINI(&limits);
    return status;
}

void sm_symbol_table_fini(sm_symbol_table *table)
{
    SM_VEC_FINI(&table->symbols);
    SM_VEC_FINI(&table->ranges);
    sm_pool_fini(&table->files);
}

typedef struct namesakes {
    sm_pool places;
    sm_u32_vec counts; /* by row of those */
    sm_buffer text;
} namesakes;

static sm_status number_namesake(sm_symbol_table *table, namesakes *n, sm_symbol *symbol)
{
    const char *file = symbol->file ? symbol->file : "";
    uint32_t row;
    n->text.count = 0;
    sm_buffer_text(&n->text, file);
    sm_buffer_char(&n->text, '\0');
    sm_buffer_text(&n->text, symbol->name);
    SM_TRY(n->text.status);
    SM_TRY(sm_pool_intern(&n->places, sm_buffer_slice(&n->text), &row));
    SM_TRY(SM_VEC_COVER(&n->counts, (size_t)row + 1));
    if (!n->counts.at[row]++)
        return SM_OK;
    n->text.count = 0;
    sm_buffer_printf(&n->text, "%s#%u", file, n->counts.at[row]);
    SM_TRY(n->text.status);
    SM_TRY(sm_pool_intern(&table->files, sm_buffer_slice(&n->text), &row));
    symbol->file = table->files.at[row].at;
    return SM_OK;
}

sm_status sm_symbol_table_tell_apart(sm_symbol_table *table)
{
    namesakes n = {0};
    sm_status status = SM_OK;
    for (size_t i = 0; !status && i < table->symbols.count; i++) {
        if (table->symbols.at[i].binding == STB_LOCAL)
            status = number_namesake(table, &n, &table->symbols.at[i]);
    }
    sm_pool_fini(&n.places);
    SM_VEC_FINI(&n.counts);
    sm_buffer_fini(&n.text);
    return status;
}

typedef struct merit {
    int binding;
    size_t underscores, size;
} merit;

static merit merit_of(const sm_symbol *symbol)
{
    sm_buffer text = {0};
    sm_slice name = sm_slice_of(symbol->name);
    name = sm_demangle(name, SM_DEMANGLE_SHORT, &text) ? sm_buffer_slice(&text) : name;
    merit m = {(symbol->binding == STB_GLOBAL) - (symbol->binding == STB_WEAK), 0, name.size};
    while (m.underscores < name.size && name.at[m.underscores] == '_')
        m.underscores++;
    sm_buffer_fini(&text);
    return m;
}

/* Global before local before weak; then the fewest leading underscores; then the longest. */
static bool is_better(merit a, merit b)
{
    return a.binding != b.binding           ? a.binding > b.binding
           : a.underscores != b.underscores ? a.underscores < b.underscores
                                            : a.size > b.size;
}

/* A linker that folds equal functions can give one thousands of names, so the choice is kept. */
static void choose_name(const sm_symbol_table *table, const sm_range *first)
{
    sm_symbol *symbols = table->symbols.at, *best = &symbols[first->item];
    merit most = {0};
    for (const sm_range *alias = first; alias > table->ranges.at && (--alias)->start == first->start;) {
        most = alias + 1 == first ? merit_of(best) : most;
        merit other = merit_of(&symbols[alias->item]);
        if (is_better(other, most)) {
            *best = symbols[alias->item];
            most = other;
        }
    }
    best->is_chosen = true;
}

const sm_symbol *sm_symbol_table_find(sm_symbol_table *table, uint64_t address)
{
    const sm_range *range = sm_ranges_find(&table->ranges, address);
    if (!range)
        return NULL;
    if (!table->symbols.at[range->item].is_chosen)
        choose_name(table, range);
    return &table->symbols.at[range->item];
}
