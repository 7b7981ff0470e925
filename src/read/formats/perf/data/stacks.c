/* A chain goes from the leaf up, and has a marker before the kernel's frames and before those of user space.
 * With `--call-graph dwarf` it has only the first, and the others are unwound here. */
#include "read/formats/perf/data/stacks.h"

/* The chain's last two words are this and a cookie, and a later record has the frames. */
#define CONTEXT_DEFERRED ((uint64_t)-640)

enum { MAX_UNOPENED = 16, ARM64_LINK_REGISTER = 30 };

typedef struct walker {
    const sm_perf_walking *how;
    sm_perf_batch *batch;
    sm_perf_entry *entry;
    sm_perf_sample sample;
    sm_perf_module *unopened[MAX_UNOPENED];
    size_t unopened_count;
} walker;

static void note_unopened(walker *w, sm_perf_module *module)
{
    w->batch->has_jit_code |= sm_perf_module_is_jit(module);
    for (size_t i = 0; i < w->unopened_count; i++) {
        if (w->unopened[i] == module)
            return;
    }
    if (w->unopened_count < MAX_UNOPENED && !sm_perf_module_is_jit(module))
        w->unopened[w->unopened_count++] = module;
}

/* Reading symbols is slow, and here it can go on for several modules at once. */
static sm_status open_modules(const walker *w)
{
    sm_status status = SM_OK;
    for (size_t i = 0; i < w->unopened_count && !status; i++) {
        if (w->unopened[i]->is_open || pthread_mutex_trylock(&w->unopened[i]->lock) != 0)
            continue;
        status = sm_perf_module_open(w->unopened[i]);
        pthread_mutex_unlock(&w->unopened[i]->lock);
    }
    return status;
}

/* Hot. There is room for it. `*module` is NULL if nothing is mapped there. */
static inline sm_status push(walker *w, const sm_perf_maps *maps, uint64_t address, sm_perf_site_kind kind,
                             sm_perf_module **found)
{
    const sm_perf_mapping *mapping = sm_perf_maps_find(maps, address);
    sm_perf_module *module = *found = !mapping ? NULL : mapping->module ? mapping->module : w->entry->jit;
    if (module) {
        address -= mapping->bias;
        if (SM_UNLIKELY(!atomic_load_explicit(&module->is_open, memory_order_relaxed)))
            note_unopened(w, module);
    } else {
        module = w->how->nowhere;
        address = w->how->keeps_addresses ? address : 0;
        kind = SM_PERF_EXACT;
    }
    return sm_perf_module_site(module, address, kind, w->entry->leader->architecture,
                               &w->batch->sites.at[w->batch->sites.count++]);
}

/* Stands for the callers that cannot be found. */
static sm_status push_unknown(walker *w)
{
    return push(w, NULL, UINT64_MAX, SM_PERF_EXACT, &(sm_perf_module *){NULL});
}

static const sm_unwind_rule *last_rule(const walker *w, const sm_perf_module *module)
{
    return module && module->kind == SM_PERF_BINARY ? w->batch->sites.at[w->batch->sites.count - 1]->rule
                                                    : NULL;
}

/* perf numbers x86's registers as ax, bx, cx, dx, si, di, bp, sp, ip, seven others, and r8 to r15. */
static void load_registers(sm_unwinder *u, const sm_perf_attr *attr, const char *values)
{
    enum { NONE = SM_REGISTER_CFA };
    static const uint8_t of_x86_64[] = {0,    3,    2,    1,    4,    5,    6,    7, SM_REGISTER_PC,
                                        NONE, NONE, NONE, NONE, NONE, NONE, NONE, 8, 9,
                                        10,   11,   12,   13,   14,   15};
    bool is_x86 = attr->architecture == &sm_x86_64;
    u->architecture = attr->architecture;
    u->known = 0;
    for (uint64_t mask = attr->raw.sample_regs_user; mask; mask &= mask - 1, values += 8) {
        size_t bit = (size_t)__builtin_ctzll(mask);
        size_t number = is_x86                  ? (bit < sizeof of_x86_64 ? of_x86_64[bit] : NONE)
                        : bit <= SM_REGISTER_PC ? bit
                                                : NONE;
        u->registers[number] = sm_scan_word(values);
        u->known |= (uint64_t)(number != NONE) << number;
    }
    if (is_x86 && u->known >> SM_REGISTER_PC & 1) {
        u->registers[sm_x86_64.return_address] = u->registers[SM_REGISTER_PC];
        u->known |= UINT64_C(1) << sm_x86_64.return_address;
    }
}

/* The most frames that a copy can hold. A function that calls none need not use the stack. */
static size_t most_unwound(sm_slice stack)
{
    return stack.size / 8 + 2;
}

static sm_status unwind(walker *w)
{
    sm_unwinder u;
    load_registers(&u, w->entry->leader, w->sample.registers.at);
    if (!(u.known >> SM_REGISTER_PC & u.known >> u.architecture->stack_pointer & 1))
        return SM_OK;
    /* During an exec, the registers are still the old program's. */
    if (!w->sample.stack.size && !sm_perf_maps_find(w->entry->maps, u.registers[SM_REGISTER_PC]))
        return SM_OK;
    u.stack = w->sample.stack;
    u.stack_address = u.registers[u.architecture->stack_pointer];
    sm_unwind_step step = SM_UNWIND_CALLER;
    sm_perf_module *module = NULL;
    bool is_exact = true;
    for (size_t left = most_unwound(u.stack); step == SM_UNWIND_CALLER && left; left--) {
        SM_TRY(push(w, w->entry->maps, u.registers[SM_REGISTER_PC] - !is_exact, SM_PERF_UNWOUND, &module));
        const sm_unwind_rule *rule = last_rule(w, module);
        is_exact = rule && rule->is_signal;
        step = sm_unwind(&u, rule);
    }
    w->entry->walk = step == SM_UNWIND_SHORT && u.stack.size ? SM_PERF_UNWOUND_SHORT : SM_PERF_UNWOUND_FAR;
    return step == SM_UNWIND_DONE || !module ? SM_OK : push_unknown(w);
}

/* On arm64 a function that calls none makes no frame, so the chain lacks its caller. */
static sm_status push_leaf(walker *w, uint64_t address, uint64_t next)
{
    const sm_perf_attr *attr = w->entry->leader;
    sm_perf_module *module;
    if (attr->architecture != &sm_arm64 || !w->sample.registers.size || w->sample.has_other_registers)
        return push(w, w->entry->maps, address, SM_PERF_EXACT, &module);
    SM_TRY(push(w, w->entry->maps, address, SM_PERF_UNWOUND, &module));
    const sm_unwind_rule *rule = last_rule(w, module);
    sm_unwinder u;
    load_registers(&u, attr, w->sample.registers.at);
    if (!rule || rule->is_outermost || rule->saves_return_address || !(u.known >> ARM64_LINK_REGISTER & 1))
        return SM_OK;
    uint64_t caller = u.registers[ARM64_LINK_REGISTER] & sm_arm64.address_mask;
    return caller == next ? SM_OK : push(w, w->entry->maps, caller, SM_PERF_RETURN, &module);
}

static sm_status push_user_chain(walker *w, sm_slice chain)
{
    if (!chain.size)
        return SM_OK;
    SM_TRY(push_leaf(w, sm_scan_word(chain.at), chain.size > 8 ? sm_scan_word(chain.at + 8) : 0));
    w->entry->walk = SM_PERF_CHAIN_WHOLE;
    for (size_t at = 8; at < chain.size; at += 8) {
        sm_perf_module *module;
        SM_TRY(push(w, w->entry->maps, sm_scan_word(chain.at + at), SM_PERF_RETURN, &module));
        /* The C library has no frame pointers, so what follows its call of main() means nothing. */
        if (!module && at <= 16)
            w->entry->walk = SM_PERF_CHAIN_ASTRAY;
    }
    return SM_OK;
}

/* With `--call-graph lbr` the processor has kept the calls that have not returned, newest first. */
static sm_status push_branches(walker *w, sm_slice chain)
{
    sm_perf_module *module;
    sm_slice branches = w->sample.branches;
    SM_TRY(push(w, w->entry->maps, sm_scan_word(chain.size ? chain.at : branches.at + 8), SM_PERF_EXACT,
                &module));
    for (size_t at = 0; at < branches.size; at += 24)
        SM_TRY(push(w, w->entry->maps, sm_scan_word(branches.at + at), SM_PERF_EXACT, &module));
    return SM_OK;
}

/* Pushes the frames before the marker of user space, and leaves the rest of the chain. A guest's addresses
 * mean nothing in the host's maps. */
static sm_status push_kernel_chain(walker *w, sm_slice *chain)
{
    uint64_t context = PERF_CONTEXT_USER;
    for (; chain->size; *chain = sm_slice_from(*chain, 8)) {
        uint64_t address = sm_scan_word(chain->at);
        if (address == CONTEXT_DEFERRED) {
            chain->size = 0;
            return push_unknown(w);
        }
        if (address >= PERF_CONTEXT_MAX)
            context = address;
        else if (context == PERF_CONTEXT_USER)
            break;
        else
            SM_TRY(push(w, context == PERF_CONTEXT_KERNEL ? w->entry->kernel_maps : NULL, address,
                        SM_PERF_EXACT, &(sm_perf_module *){NULL}));
    }
    return SM_OK;
}

static sm_status push_stack(walker *w)
{
    const sm_perf_attr *attr = w->entry->leader;
    const sm_perf_sample *sample = &w->sample;
    sm_slice chain = sample->chain;
    SM_TRY(push_kernel_chain(w, &chain));
    if (attr->raw.sample_type & PERF_SAMPLE_STACK_USER && sample->registers.size) {
        if (attr->architecture && !sample->has_other_registers)
            return unwind(w);
        w->entry->walk = SM_PERF_UNWOUND_FOREIGN;
    }
    return sample->branches.size && attr->raw.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK
               ? push_branches(w, chain)
               : push_user_chain(w, chain);
}

/* -1 if the sample lacks it. */
static int32_t field_at(const walker *w, size_t offset)
{
    return offset && offset + 4 <= w->sample.raw.size ? (int32_t)sm_scan_u32(w->sample.raw.at + offset) : -1;
}

/* In a container the tracepoint has the host's ids, which are not those of samples. */
static void read_sched_switch(const walker *w)
{
    enum { SLEEPING_STATES = 0xff };
    const sm_perf_header *header = w->how->header;
    sm_perf_entry *entry = w->entry;
    if (entry->tid == SM_PERF_NO_ID || entry->tid == field_at(w, header->previous_tid_at))
        entry->next_tid = field_at(w, header->next_tid_at);
    entry->is_preempted = !(field_at(w, header->state_at) & SLEEPING_STATES);
}

static sm_status find_stack(walker *w)
{
    sm_perf_entry *entry = w->entry;
    const sm_perf_attr *attr = entry->leader;
    sm_perf_sample_parse(attr, entry->record, &w->sample);
    size_t first = w->batch->sites.count;
    SM_TRY(SM_VEC_RESERVE(&w->batch->sites, first + w->sample.chain.size / 8 + w->sample.branches.size / 24 +
                                                most_unwound(w->sample.stack) + 2));
    SM_TRY(push_stack(w));
    if (w->batch->sites.count == first && attr->in_sample.ip) {
        unsigned mode = sm_perf_record_misc(entry->record) & PERF_RECORD_MISC_CPUMODE_MASK;
        SM_TRY(push(w,
                    mode == PERF_RECORD_MISC_KERNEL ? entry->kernel_maps
                    : mode == PERF_RECORD_MISC_USER ? entry->maps
                                                    : NULL,
                    sm_scan_word(entry->record + attr->in_sample.ip), SM_PERF_EXACT,
                    &(sm_perf_module *){NULL}));
    }
    entry->site_count = (uint32_t)(w->batch->sites.count - first);
    entry->next_tid = SM_PERF_NO_ID;
    if (attr->role == SM_PERF_BLOCKING)
        read_sched_switch(w);
    return SM_OK;
}

sm_status sm_perf_find_stacks(const sm_perf_walking *how, sm_perf_batch *batch)
{
    walker w = {how, .batch = batch};
    batch->sites.count = 0;
    batch->has_jit_code = false;
    for (size_t i = 0; i < batch->entries.count; i++) {
        w.entry = &batch->entries.at[i];
        if (w.entry->kind == SM_PERF_SAMPLE)
            SM_TRY(find_stack(&w));
    }
    return open_modules(&w);
}
