/* A line is `ffffffffc0a01000 t ext4_readdir<tab>[ext4]`. A symbol reaches to the next one. */
#include "symbols/kallsyms.h"

#include <stdio.h>

#include "base/number.h"
#include "io/input.h"
#include "symbols/locate.h"

enum { PAGE_BYTES = 4096 };

static sm_build_id running_build_id(void)
{
    sm_build_id id = {""};
    FILE *notes = fopen("/sys/kernel/notes", "re");
    char bytes[256];
    for (Elf64_Nhdr note; notes && !id.hex[0] && fread(&note, sizeof note, 1, notes) == 1;) {
        size_t name_size = (note.n_namesz + 3UL) / 4 * 4, size = name_size + (note.n_descsz + 3UL) / 4 * 4;
        if (size > sizeof bytes || fread(bytes, 1, size, notes) != size)
            break;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && memcmp(bytes, "GNU", 4) == 0)
            id = sm_build_id_of_bytes(bytes + name_size, note.n_descsz);
    }
    if (notes)
        fclose(notes);
    return id;
}

static bool may_be_running(const sm_recorded_kernel *kernel)
{
    sm_build_id own = running_build_id();
    return kernel->build_id.hex[0] && own.hex[0] ? sm_build_id_equal(&own, &kernel->build_id)
                                                 : kernel->may_have_own_release;
}

static const char *module_of(const sm_symbol_list *list, const sm_range *range)
{
    const char *name = list->text.at + range->item, *after = name + strlen(name) + 1;
    return *after == '[' ? after : "";
}

static void set_ends(sm_symbol_list *list)
{
    sm_ranges_sort(&list->ranges);
    for (size_t i = 0; i < list->ranges.count; i++) {
        sm_range *range = &list->ranges.at[i];
        uint64_t next = i + 1 < list->ranges.count ? range[1].start : UINT64_MAX;
        /* The last of a module is followed by a gap. */
        if (next - range->start > PAGE_BYTES &&
            (next == UINT64_MAX || strcmp(module_of(list, range), module_of(list, range + 1)) != 0))
            next = range->start + PAGE_BYTES;
        range->reach = range->end = next;
    }
}

/* The list stays empty if it cannot be read, or if its addresses are hidden, which makes them all 0. */
static sm_status read_list(sm_symbol_list *list, const char *path, const sm_recorded_kernel *kernel)
{
    list->is_read = true;
    if (sm_input_read_whole(path, &list->text, &(sm_error){0}) == SM_ERR_MEMORY)
        return SM_ERR_MEMORY;
    size_t size = list->text.count;
    sm_buffer_repeat(&list->text, '\0', 2);
    SM_TRY(list->text.status);
    sm_ranges *ranges = &list->ranges;
    bool has_anchor = false, has_end = kernel->build_id.hex[0] || kernel->end_address == UINT64_MAX;
    for (sm_slice rest = {list->text.at, size}, line, digits; sm_slice_next(&rest, '\n', &line);) {
        uint64_t address;
        if (!sm_slice_next(&line, ' ', &digits) || line.size < 3 || !sm_parse_hex(digits, &address) ||
            !address)
            continue;
        char *name = list->text.at + (line.at + 2 - list->text.at);
        name[line.size - 2] = '\0';
        name[strcspn(name, "\t")] = '\0';
        if (!has_anchor && (has_anchor = strcmp(name, kernel->anchor) == 0))
            list->shift = address - kernel->anchor_address;
        has_end |= has_anchor && address == kernel->end_address + list->shift;
        if (((*line.at | 0x20) != 't' && (*line.at | 0x20) != 'w') || *name == '$')
            continue;
        /* Of several names for an address, perf takes the last. */
        ranges->count -= ranges->count && ranges->at[ranges->count - 1].start == address;
        SM_TRY(SM_VEC_PUSH(ranges, (sm_range){address, address, .item = (size_t)(name - list->text.at)}));
    }
    ranges->count *= has_anchor && has_end;
    set_ends(list);
    return SM_OK;
}

/* The kernel takes 50 ms to write its list, so that is asked for only if it is needed. */
static sm_status read_live(sm_kallsyms *symbols)
{
    bool is_wanted = !symbols->live.is_read && may_be_running(&symbols->kernel);
    symbols->live.is_read = true;
    return is_wanted ? read_list(&symbols->live, "/proc/kallsyms", &symbols->kernel) : SM_OK;
}

sm_status sm_kallsyms_open(sm_kallsyms *symbols, const sm_recorded_kernel *kernel)
{
    symbols->kernel = *kernel;
    symbols->live.is_read = !kernel->anchor_address || kernel->copy;
    if (!kernel->anchor_address)
        return SM_OK;
    if (kernel->copy)
        return read_list(&symbols->saved, kernel->copy, kernel);
    sm_buffer path = {0};
    sm_build_id id =
        kernel->build_id.hex[0] || !may_be_running(kernel) ? kernel->build_id : running_build_id();
    sm_build_id_cache_path(&path, &id, "/kallsyms");
    sm_status status = path.status ? path.status : read_list(&symbols->saved, path.at, kernel);
    sm_buffer_fini(&path);
    return status || symbols->saved.ranges.count ? status : read_live(symbols);
}

/* "[snd_hda]" is the module of ".../snd-hda.ko.xz". */
static bool is_module(const char *tag, const char *module)
{
    const char *name = sm_slice_basename(sm_slice_of(module)).at;
    if (*tag++ != '[')
        return false;
    for (name += *name == '['; *tag && *tag != ']' && *tag == (*name == '-' ? '_' : *name); name++)
        tag++;
    return *tag == ']' && (*name == ']' || *name == '.');
}

sm_status sm_kallsyms_find(sm_kallsyms *symbols, const char *module, uint64_t address, const char **name)
{
    /* Modules come and go, and a saved list may be of an earlier boot. */
    if (module)
        SM_TRY(read_live(symbols));
    bool is_live = module ? symbols->live.ranges.count && !symbols->live.shift : !symbols->saved.ranges.count;
    const sm_symbol_list *list = is_live ? &symbols->live : &symbols->saved;
    const sm_range *range =
        module && list->shift ? NULL : sm_ranges_find(&list->ranges, address + list->shift);
    bool fits = range && (module ? is_module(module_of(list, range), module) : !*module_of(list, range));
    *name = fits ? list->text.at + range->item : NULL;
    return SM_OK;
}

static void list_fini(sm_symbol_list *list)
{
    sm_buffer_fini(&list->text);
    SM_VEC_FINI(&list->ranges);
}

void sm_kallsyms_fini(sm_kallsyms *symbols)
{
    list_fini(&symbols->saved);
    list_fini(&symbols->live);
}
