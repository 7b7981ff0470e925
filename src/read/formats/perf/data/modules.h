/* The code that a recording's addresses lie in, shared by all threads. A module is a binary, the kernel or
 * one process's JIT code. A site is an address in it, and exists once: it holds the address's unwind rule
 * and, later, its frames. */
#ifndef SM_READ_FORMATS_PERF_DATA_MODULES_H
#define SM_READ_FORMATS_PERF_DATA_MODULES_H

#include <pthread.h>
#include <stdatomic.h>

#include "symbols/jit_code.h"
#include "symbols/kallsyms.h"
#include "symbols/locate.h"
#include "symbols/unwind_rules.h"

typedef enum sm_perf_module_kind {
    SM_PERF_NOWHERE, /* for addresses at which nothing is mapped */
    SM_PERF_BINARY,
    SM_PERF_KERNEL,
    SM_PERF_KERNEL_MODULE,
    SM_PERF_KERNEL_FUNCTION, /* such as a BPF program; the path is its name */
    SM_PERF_JIT_MAP,
    SM_PERF_JIT_DUMP
} sm_perf_module_kind;

typedef enum sm_perf_site_kind {
    SM_PERF_EXACT,
    SM_PERF_RETURN, /* of a chain: the call is just before it */
    SM_PERF_UNWOUND /* exact, and it has a rule if its module has one */
} sm_perf_site_kind;

typedef struct sm_perf_site {
    struct sm_perf_module *module;
    uint64_t address; /* in a binary, the offset in its file */
    union {
        const sm_unwind_rule *rule; /* only in a binary */
        int64_t until_ns;           /* only in JIT code: its frames hold until then */
    };
    /* These are for names.h. */
    uint32_t frames;
    uint16_t frame_count;
    bool is_in_java;
    uint8_t kind;
} sm_perf_site;

typedef struct sm_perf_slot {
    uint64_t key;
    sm_perf_site *_Atomic site; /* set last; NULL if the slot is free */
} sm_perf_slot;

/* Open addressing. Reading takes no lock, so a table that has been outgrown stays until the end. */
typedef struct sm_perf_site_table {
    size_t mask;
    sm_perf_slot slots[];
} sm_perf_site_table;

typedef struct sm_perf_module {
    sm_perf_site_table *_Atomic table;
    sm_perf_module_kind kind;
    uint32_t number;
    const struct sm_perf_modules *all;
    struct sm_perf_module *kernel; /* of a kernel's module */
    atomic_bool is_open;

    _Alignas(64) pthread_mutex_t adding; /* guards the next group, and changes to `table` */
    size_t site_count;
    sm_perf_site *spare_sites;
    size_t spare_count;
    sm_arena arena;

    _Alignas(64) pthread_mutex_t unwinding; /* guards the rules, once it is open; take it before `lock` */
    sm_unwind_rules rules;

    /* It guards the rest. The path never changes, nor do the binary's segments once it is open. */
    _Alignas(64) pthread_mutex_t lock;
    sm_mapped_file file;
    sm_recorded_kernel recorded;
    sm_located located;
    sm_binary binary;
    sm_kallsyms kallsyms;
    sm_jit_code jit;
} sm_perf_module;

/* Set the first group, and zero the rest. One thread adds modules. */
typedef struct sm_perf_modules {
    const sm_catalog *catalog;
    const bool *has_monotonic_clock; /* a pipe tells that only just before its first sample */

    sm_pool keys;
    SM_VEC(sm_perf_module *) list; /* by row of those */
    sm_buffer key;
} sm_perf_modules;

/* Finds the module of a file, or adds it. `file.path` is ignored. */
sm_status sm_perf_modules_intern(sm_perf_modules *modules, sm_perf_module_kind kind, sm_slice path,
                                 sm_mapped_file file, sm_perf_module **module);
/* For a build id that is told after the mapping. */
void sm_perf_modules_set_build_id(sm_perf_modules *modules, sm_slice path, const sm_build_id *id);
void sm_perf_modules_fini(sm_perf_modules *modules);

static inline bool sm_perf_module_is_jit(const sm_perf_module *module)
{
    return module->kind >= SM_PERF_JIT_MAP;
}

/* Finds its files and reads its symbols, unless that has been done. The caller holds its lock. */
sm_status sm_perf_module_open(sm_perf_module *module);

/* For sm_perf_module_site(). */
sm_status sm_perf_module_add_site(sm_perf_module *module, uint64_t address, sm_perf_site_kind kind,
                                  const sm_architecture *architecture, sm_perf_site **site);

static inline uint64_t sm_perf_site_key(uint64_t address, sm_perf_site_kind kind)
{
    return address + kind * UINT64_C(0x5851f42d4c957f2d);
}

/* The slot that has the key, or the free one where it belongs. `*site` is what it held. */
static inline sm_perf_slot *sm_perf_site_probe(sm_perf_site_table *table, uint64_t key, sm_perf_site **site)
{
    for (size_t at = sm_hash_u64(key);; at++) {
        sm_perf_slot *slot = &table->slots[at & table->mask];
        if (!(*site = atomic_load_explicit(&slot->site, memory_order_acquire)) || slot->key == key)
            return slot;
    }
}

/* Hot, on any thread. `architecture` is needed only for SM_PERF_UNWOUND. */
static inline sm_status sm_perf_module_site(sm_perf_module *module, uint64_t address, sm_perf_site_kind kind,
                                            const sm_architecture *architecture, sm_perf_site **site)
{
    sm_perf_site_probe(atomic_load_explicit(&module->table, memory_order_acquire),
                       sm_perf_site_key(address, kind), site);
    return SM_UNLIKELY(!*site) ? sm_perf_module_add_site(module, address, kind, architecture, site) : SM_OK;
}

#endif
