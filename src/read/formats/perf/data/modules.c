/* Adding modules and sites, and opening a module's files. */
#include "read/formats/perf/data/modules.h"

enum { FIRST_SLOTS = 4, MAX_SPARE_SITES = 4096 };

static sm_status replace_table(sm_perf_module *module, size_t slots)
{
    const sm_perf_site_table *old = module->table;
    sm_perf_site_table *table = sm_arena_array(&module->arena, sizeof *table + slots * sizeof *table->slots);
    if (!table)
        return SM_ERR_MEMORY;
    table->mask = slots - 1;
    for (size_t i = 0; old && i <= old->mask; i++) {
        sm_perf_site *site = atomic_load_explicit(&old->slots[i].site, memory_order_relaxed);
        if (!site)
            continue;
        sm_perf_slot *slot = sm_perf_site_probe(table, old->slots[i].key, &(sm_perf_site *){NULL});
        slot->key = old->slots[i].key;
        atomic_store_explicit(&slot->site, site, memory_order_relaxed);
    }
    atomic_store_explicit(&module->table, table, memory_order_release);
    return SM_OK;
}

sm_status sm_perf_modules_intern(sm_perf_modules *modules, sm_perf_module_kind kind, sm_slice path,
                                 sm_mapped_file file, sm_perf_module **module)
{
    const uint64_t numbers[] = {kind, file.inode, file.generation};
    sm_buffer *key = &modules->key;
    key->count = 0;
    sm_buffer_add(key, path);
    sm_buffer_char(key, '\0');
    sm_buffer_text(key, file.build_id.hex);
    sm_buffer_add(key, (sm_slice){(const char *)numbers, sizeof numbers});
    SM_TRY(key->status);
    uint32_t row;
    SM_TRY(SM_VEC_RESERVE(&modules->list, modules->list.count + 1));
    SM_TRY(sm_pool_intern(&modules->keys, sm_buffer_slice(key), &row));
    if (row < modules->list.count) {
        *module = modules->list.at[row];
        return SM_OK;
    }
    if (!(*module = aligned_alloc(_Alignof(sm_perf_module), sizeof **module)))
        return SM_ERR_MEMORY;
    file.path = modules->keys.at[row].at;
    **module = (sm_perf_module){.kind = kind, .number = row, .all = modules, .file = file};
    /* These are held for a microsecond, which is less than it takes to sleep (benchmark: top-perf-dwarf). */
    (*module)->adding = (*module)->unwinding = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    pthread_mutex_init(&(*module)->lock, NULL);
    modules->list.at[modules->list.count++] = *module;
    return replace_table(*module, FIRST_SLOTS);
}

void sm_perf_modules_set_build_id(sm_perf_modules *modules, sm_slice path, const sm_build_id *id)
{
    for (size_t i = 0; i < modules->list.count; i++) {
        sm_perf_module *module = modules->list.at[i];
        if (module->is_open || !sm_slice_is(path, module->file.path))
            continue;
        pthread_mutex_lock(&module->lock);
        if (!module->file.build_id.hex[0])
            module->file.build_id = *id;
        pthread_mutex_unlock(&module->lock);
    }
}

void sm_perf_modules_fini(sm_perf_modules *modules)
{
    for (size_t i = 0; i < modules->list.count; i++) {
        sm_perf_module *module = modules->list.at[i];
        sm_jit_code_fini(&module->jit);
        sm_kallsyms_fini(&module->kallsyms);
        sm_unwind_rules_fini(&module->rules);
        sm_binary_fini(&module->binary);
        sm_pool_fini(&module->located.paths);
        sm_arena_fini(&module->arena);
        pthread_mutex_destroy(&module->adding);
        pthread_mutex_destroy(&module->unwinding);
        pthread_mutex_destroy(&module->lock);
        free(module);
    }
    SM_VEC_FINI(&modules->list);
    sm_pool_fini(&modules->keys);
    sm_buffer_fini(&modules->key);
}

static sm_status open_binary(sm_perf_module *module)
{
    SM_TRY(sm_locate(&module->file, module->all->catalog, &module->located));
    SM_TRY(sm_binary_open(&module->binary, &module->located.paths, module->all->catalog));
    sm_unwind_rules_open(&module->rules, &module->binary);
    return SM_OK;
}

/* Another machine's kernel can still be named from its image. */
static sm_status open_kernel(sm_perf_module *module)
{
    module->located.build_id = module->recorded.build_id = module->file.build_id;
    SM_TRY(sm_kallsyms_open(&module->kallsyms, &module->recorded));
    bool can_use_image = module->recorded.anchor_address && strcmp(module->recorded.anchor, "_text") == 0;
    return can_use_image && !sm_kallsyms_has_any(&module->kallsyms) ? open_binary(module) : SM_OK;
}

static sm_status open_module(sm_perf_module *module)
{
    switch (module->kind) {
    case SM_PERF_BINARY:
        return open_binary(module);
    case SM_PERF_KERNEL:
        return open_kernel(module);
    case SM_PERF_JIT_MAP:
        return sm_jit_code_read_map(&module->jit, module->file.path);
    case SM_PERF_JIT_DUMP:
        return sm_jit_code_read_dump(&module->jit, module->file.path, *module->all->has_monotonic_clock);
    default:
        return SM_OK;
    }
}

sm_status sm_perf_module_open(sm_perf_module *module)
{
    if (module->is_open)
        return SM_OK;
    sm_status status = open_module(module);
    module->is_open = true;
    return status;
}

/* Naming goes on meanwhile, so this takes the binary's lock only if it must. */
static sm_status find_rule(sm_perf_module *module, const sm_architecture *architecture, sm_perf_site *site)
{
    sm_status status = SM_OK;
    if (!module->is_open) {
        pthread_mutex_lock(&module->lock);
        status = sm_perf_module_open(module);
        pthread_mutex_unlock(&module->lock);
    }
    uint64_t address;
    if (status || !sm_binary_address_of(&module->binary, site->address, &address))
        return status;
    pthread_mutex_lock(&module->unwinding);
    status = sm_unwind_rules_find(&module->rules, architecture, address, &site->rule);
    if (!status && !site->rule) {
        pthread_mutex_lock(&module->lock);
        status =
            sm_unwind_rules_improvise(&module->rules, &module->binary, architecture, address, &site->rule);
        pthread_mutex_unlock(&module->lock);
    }
    pthread_mutex_unlock(&module->unwinding);
    return status;
}

/* Another thread may have added it meanwhile. */
static sm_status insert(sm_perf_module *module, const sm_perf_site *wanted, sm_perf_site **site)
{
    if (module->site_count > module->table->mask / 2)
        SM_TRY(replace_table(module, 4 * (module->table->mask + 1)));
    uint64_t key = sm_perf_site_key(wanted->address, wanted->kind);
    sm_perf_slot *slot = sm_perf_site_probe(module->table, key, site);
    if (*site)
        return SM_OK;
    if (!module->spare_count) {
        size_t count = module->site_count < MAX_SPARE_SITES ? module->site_count + 2 : MAX_SPARE_SITES;
        if (!(module->spare_sites = SM_ARENA_ARRAY(&module->arena, sm_perf_site, count)))
            return SM_ERR_MEMORY;
        module->spare_count = count;
    }
    module->spare_count--;
    module->site_count++;
    *(*site = module->spare_sites++) = *wanted;
    slot->key = key;
    atomic_store_explicit(&slot->site, *site, memory_order_release);
    return SM_OK;
}

sm_status sm_perf_module_add_site(sm_perf_module *module, uint64_t address, sm_perf_site_kind kind,
                                  const sm_architecture *architecture, sm_perf_site **site)
{
    sm_perf_site wanted = {module, address, .kind = (uint8_t)kind};
    if (kind == SM_PERF_UNWOUND && module->kind == SM_PERF_BINARY)
        SM_TRY(find_rule(module, architecture, &wanted));
    pthread_mutex_lock(&module->adding);
    sm_status status = insert(module, &wanted, site);
    pthread_mutex_unlock(&module->adding);
    return status;
}
