/* Replaying forks, execs, exits, new names and new mappings. There is no record for an unmapping. */
#include "read/formats/perf/data/tasks.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "read/formats/perf/frames.h"

#define KERNEL "[kernel.kallsyms]"

enum { MAPPING_HAS_BUILD_ID = 1 << 14, KERNEL_FUNCTION_IS_GONE = 1 };

static void clear_process(sm_perf_process *process)
{
    sm_perf_maps_release(process->maps);
    *process = (sm_perf_process){.threads = process->threads};
}

static void end_thread(sm_perf_tasks *t, sm_perf_thread *thread)
{
    bool was_last = thread->is_live && !--t->processes.at[thread->process].threads;
    thread->is_live = false;
    if (!was_last)
        return;
    uint32_t *oldest = &t->ended[t->ended_count++ % SM_PERF_ENDED_PROCESSES];
    if (*oldest && !t->processes.at[*oldest - 1].threads)
        clear_process(&t->processes.at[*oldest - 1]);
    *oldest = thread->process + 1;
}

/* It replaces one that had the id before. */
sm_status sm_perf_tasks_add(sm_perf_tasks *t, int32_t pid, int32_t tid, sm_perf_thread **thread)
{
    if (!sm_id_map_get(&t->by_pid, (uint32_t)pid)) {
        SM_TRY(SM_VEC_COVER(&t->processes, t->processes.count + 1));
        SM_TRY(sm_id_map_set(&t->by_pid, (uint32_t)pid, (uint32_t)t->processes.count));
    }
    if (!sm_id_map_get(&t->by_tid, (uint32_t)tid)) {
        SM_TRY(SM_VEC_COVER(&t->threads, t->threads.count + 1));
        SM_TRY(sm_id_map_set(&t->by_tid, (uint32_t)tid, (uint32_t)t->threads.count));
    }
    *thread = &t->threads.at[sm_id_map_get(&t->by_tid, (uint32_t)tid) - 1];
    end_thread(t, *thread);
    **thread = (sm_perf_thread){{""}, pid, sm_id_map_get(&t->by_pid, (uint32_t)pid) - 1, .is_live = true};
    t->processes.at[(*thread)->process].threads++;
    snprintf((*thread)->comm.text, sizeof(sm_perf_comm), tid ? ":%d" : "swapper", tid);
    return SM_OK;
}

static int32_t id_at(const sm_perf_timed *timed, size_t offset)
{
    return (int32_t)sm_scan_u32(timed->record + offset);
}

static sm_slice text_at(const sm_perf_timed *timed, size_t offset)
{
    const char *end = timed->record + sm_perf_record_size(timed->record) - timed->attr->in_ending.size;
    return sm_perf_text(sm_slice_between(timed->record + offset, end));
}

static sm_status rename_thread(sm_perf_tasks *t, const sm_perf_timed *timed)
{
    sm_perf_thread *thread;
    SM_TRY(sm_perf_tasks_find(t, id_at(timed, 8), id_at(timed, 12), &thread));
    sm_slice name = sm_slice_head(text_at(timed, 16), sizeof(sm_perf_comm) - 1);
    thread->comm = (sm_perf_comm){""};
    memcpy(thread->comm.text, name.at, name.size);
    thread->has_comm = true;
    if (!(sm_perf_record_misc(timed->record) & PERF_RECORD_MISC_COMM_EXEC))
        return SM_OK;
    /* Any thread can call exec, and then takes the place of the first, which has ended. */
    t->processes.at[thread->process].threads += !thread->is_live;
    thread->is_live = t->has_seen_exec = true;
    clear_process(&t->processes.at[thread->process]);
    return SM_OK;
}

static sm_status fork_thread(sm_perf_tasks *t, const sm_perf_timed *timed)
{
    sm_perf_thread *thread;
    SM_TRY(sm_perf_tasks_find(t, id_at(timed, 12), id_at(timed, 20), &thread));
    sm_perf_thread parent = *thread;
    SM_TRY(sm_perf_tasks_add(t, id_at(timed, 8), id_at(timed, 16), &thread));
    if ((thread->has_comm = parent.has_comm))
        thread->comm = parent.comm;
    /* This bit marks a fork that perf made up for a running process. Its own mappings follow. */
    if (thread->process == parent.process || sm_perf_record_misc(timed->record) & PERF_RECORD_MISC_FORK_EXEC)
        return SM_OK;
    sm_perf_process *process = &t->processes.at[thread->process], copy = t->processes.at[parent.process];
    if (copy.maps)
        copy.maps->users++;
    clear_process(process);
    copy.threads = process->threads;
    *process = copy;
    return SM_OK;
}

/* A file that was never closed tells no release. */
static bool may_have_own_release(const sm_perf_header *header)
{
    struct utsname own;
    return !header->release.count ||
           (uname(&own) == 0 && sm_slice_is(sm_buffer_slice(&header->release), own.release));
}

static sm_build_id listed_build_id(const sm_perf_header *header, sm_slice path)
{
    uint32_t row = sm_pool_find(&header->paths, path);
    return row == SM_POOL_MISSING ? (sm_build_id){""} : header->build_ids.at[row];
}

/* The kernel's own record is called "[kernel.kallsyms]_text", and its offset is that symbol's address. */
static sm_status add_kernel(sm_perf_tasks *t, sm_slice anchor, uint64_t address, uint64_t end, sm_build_id id)
{
    uint32_t row;
    sm_mapped_file file = {.build_id = id.hex[0] ? id : listed_build_id(t->header, SM_SLICE(KERNEL))};
    SM_TRY(sm_pool_intern(&t->anchors, anchor, &row));
    SM_TRY(sm_perf_modules_intern(t->modules, SM_PERF_KERNEL, SM_SLICE(KERNEL), file, &t->kernel));
    t->kernel->recorded = (sm_recorded_kernel){.may_have_own_release = may_have_own_release(t->header),
                                               t->anchors.at[row].at,
                                               address,
                                               end,
                                               t->kernel_list};
    return SM_OK;
}

static sm_status map_kernel_code(sm_perf_tasks *t, sm_perf_mapping mapping, sm_slice path, uint64_t offset,
                                 sm_build_id id)
{
    mapping.bias = 0;
    if (sm_slice_skip(&path, KERNEL)) {
        if (!t->kernel)
            SM_TRY(add_kernel(t, path, offset, mapping.end, id));
        mapping.module = t->kernel;
        /* Where the kernel's addresses are hidden, perf writes zeros. */
        mapping.end = mapping.start ? mapping.end : UINT64_MAX;
    } else if (t->kernel && (sm_slice_starts(path, "/") || sm_slice_starts(path, "["))) {
        size_t known = t->modules->list.count;
        SM_TRY(sm_perf_modules_intern(t->modules, SM_PERF_KERNEL_MODULE, path, (sm_mapped_file){0},
                                      &mapping.module));
        if (t->modules->list.count > known)
            mapping.module->kernel = t->kernel;
    }
    return mapping.module ? sm_perf_maps_add(&t->kernel_maps, mapping) : SM_OK;
}

static sm_status add_kernel_function(sm_perf_tasks *t, const sm_perf_timed *timed)
{
    uint64_t start = sm_scan_word(timed->record + 8);
    sm_perf_mapping mapping = {start, .end = start + sm_scan_u32(timed->record + 16)};
    if (sm_scan_u32(timed->record + 20) >> 16 & KERNEL_FUNCTION_IS_GONE)
        return SM_OK;
    SM_TRY(sm_perf_modules_intern(t->modules, SM_PERF_KERNEL_FUNCTION, text_at(timed, 24),
                                  (sm_mapped_file){0}, &mapping.module));
    return sm_perf_maps_add(&t->kernel_maps, mapping);
}

static bool has_no_file(sm_slice path)
{
    static const char *const starts[] = {"//anon",  "/dev/zero", "/anon_hugepage", "/SYSV",
                                         "/memfd:", "[anon",     "[heap]",         "[stack"};
    for (size_t i = 0; i < SM_COUNT(starts); i++) {
        if (sm_slice_starts(path, starts[i]))
            return true;
    }
    return !path.size;
}

static sm_status use_jit_map(sm_perf_tasks *t, sm_perf_process *process, int32_t pid)
{
    char path[32];
    if (process->jit && process->jit_pid == pid)
        return SM_OK;
    process->jit_pid = pid;
    snprintf(path, sizeof path, "/tmp/perf-%d.map", pid);
    return sm_perf_modules_intern(t->modules, SM_PERF_JIT_MAP, sm_slice_of(path), (sm_mapped_file){0},
                                  &process->jit);
}

static sm_build_id vdso_build_id(const sm_perf_tasks *t, uint64_t address)
{
    /* A 32-bit process has another. */
    Elf *own = address >> 32 && may_have_own_release(t->header) ? sm_elf_open(SM_OWN_VDSO) : NULL;
    sm_build_id id = own ? sm_build_id_of_elf(own) : (sm_build_id){""};
    elf_end(own);
    return id;
}

static sm_status map_user_code(sm_perf_tasks *t, const sm_perf_timed *timed, sm_perf_mapping mapping,
                               sm_slice path, sm_mapped_file file)
{
    sm_perf_thread *thread;
    SM_TRY(sm_perf_tasks_find(t, file.pid, id_at(timed, 12), &thread));
    sm_perf_process *process = &t->processes.at[thread->process];
    /* A JIT compiler maps its jitdump file just so that perf notes its path. */
    if (sm_perf_is_jitdump(path)) {
        process->jit_pid = file.pid;
        return sm_perf_modules_intern(t->modules, SM_PERF_JIT_DUMP, path, (sm_mapped_file){0}, &process->jit);
    }
    if (has_no_file(path)) {
        SM_TRY(use_jit_map(t, process, file.pid));
        return sm_perf_maps_add(&process->maps, (sm_perf_mapping){mapping.start, .end = mapping.end});
    }
    bool is_vdso = sm_slice_is(path, SM_OWN_VDSO);
    if (!file.build_id.hex[0] && !(is_vdso && !(mapping.start >> 32)))
        file.build_id = listed_build_id(t->header, path);
    if (!file.build_id.hex[0] && is_vdso)
        file.build_id = vdso_build_id(t, mapping.start);
    mapping.bias = is_vdso ? mapping.start : mapping.bias;
    if (file.build_id.hex[0])
        file.inode = file.generation = 0;
    SM_TRY(sm_perf_modules_intern(t->modules, SM_PERF_BINARY, path, file, &mapping.module));
    return sm_perf_maps_add(&process->maps, mapping);
}

/* After the ids come the start, the length and the offset. The second form then has either a build id, or a
 * device, an inode and its generation; and then the protection and flags. */
static sm_status map(sm_perf_tasks *t, const sm_perf_timed *timed)
{
    const char *record = timed->record;
    bool is_long = sm_perf_record_type(record) == PERF_RECORD_MMAP2;
    unsigned misc = sm_perf_record_misc(record), mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    uint64_t start = sm_scan_word(record + 16), length = sm_scan_word(record + 24),
             offset = sm_scan_word(record + 32);
    sm_perf_mapping mapping = {start, length < UINT64_MAX - start ? start + length : UINT64_MAX,
                               .bias = start - offset};
    sm_mapped_file file = {.recorded_ns = t->recorded_ns, .pid = id_at(timed, 8)};
    sm_slice path = text_at(timed, is_long ? 72 : 40);
    if (is_long && misc & MAPPING_HAS_BUILD_ID) {
        file.build_id = sm_build_id_of_bytes(record + 44, (unsigned char)record[40]);
    } else if (is_long) {
        file.inode = sm_scan_word(record + 48);
        file.generation = sm_scan_word(record + 56);
    }
    if (mode == PERF_RECORD_MISC_KERNEL)
        return map_kernel_code(t, mapping, path, offset, file.build_id);
    bool is_code = is_long ? sm_scan_u32(record + 64) & PROT_EXEC : !(misc & PERF_RECORD_MISC_MMAP_DATA);
    bool is_guest = mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
    return is_code && !is_guest ? map_user_code(t, timed, mapping, path, file) : SM_OK;
}

sm_status sm_perf_tasks_apply(sm_perf_tasks *t, const sm_perf_timed *timed)
{
    sm_perf_thread *thread;
    sm_slice path;
    sm_build_id id;
    switch (sm_perf_record_type(timed->record)) {
    case PERF_RECORD_COMM:
        return rename_thread(t, timed);
    case PERF_RECORD_FORK:
        return fork_thread(t, timed);
    case PERF_RECORD_EXIT:
        SM_TRY(sm_perf_tasks_find(t, id_at(timed, 8), id_at(timed, 16), &thread));
        end_thread(t, thread);
        return SM_OK;
    case PERF_RECORD_KSYMBOL:
        return add_kernel_function(t, timed);
    case SM_PERF_RECORD_BUILD_ID:
        if (sm_perf_parse_build_id((sm_slice){timed->record, sm_perf_record_size(timed->record)}, &path, &id))
            sm_perf_modules_set_build_id(t->modules, path, &id);
        return SM_OK;
    default:
        return map(t, timed);
    }
}

void sm_perf_tasks_fini(sm_perf_tasks *t)
{
    for (size_t i = 0; i < t->processes.count; i++)
        sm_perf_maps_release(t->processes.at[i].maps);
    sm_perf_maps_release(t->kernel_maps);
    sm_id_map_fini(&t->by_tid);
    sm_id_map_fini(&t->by_pid);
    SM_VEC_FINI(&t->threads);
    SM_VEC_FINI(&t->processes);
    sm_pool_fini(&t->anchors);
}
