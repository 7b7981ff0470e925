/* A function is called as perf calls it, by its symbol without parameters. Its linker's name, file and line
 * keep it apart from others of that name. */
#include "read/formats/perf/data/names.h"

#include "read/formats/perf/frames.h"
#include "symbols/demangle.h"

static sm_status use_module(sm_perf_names *n, const sm_perf_module *module)
{
    SM_TRY(SM_VEC_COVER(&n->uses, (size_t)module->number + 1));
    sm_perf_module_use *use = &n->uses.at[module->number];
    if (use->module)
        return SM_OK;
    use->module = module;
    sm_profile *profile = n->sink->profile;
    SM_TRY(sm_profile_string(profile, sm_slice_of(module->file.path), &use->path));
    if (!n->sink->options->addresses)
        return SM_OK;
    /* Only a binary's addresses are offsets in a file, which --symbols could name later. */
    sm_mapping mapping = {.path = use->path};
    if (module->kind == SM_PERF_BINARY)
        SM_TRY(sm_profile_string(profile, sm_slice_of(module->located.build_id.hex), &mapping.build_id));
    return sm_profile_mapping(profile, &mapping, &use->mapping);
}

/* `*row` is a position among the meanings, and a new one is 0. */
static sm_status recall(sm_perf_names *n, sm_perf_function_key key, uint32_t *row)
{
    SM_TRY(SM_DICT_INTERN(&n->keys, &key, row));
    return SM_VEC_COVER(&n->meanings, (size_t)*row + 1);
}

static sm_status intern_path(sm_perf_names *n, const char *folder, const char *file, sm_string_id *path)
{
    uint32_t row;
    if (!file)
        return SM_OK;
    SM_TRY(recall(n, (sm_perf_function_key){.folder = folder, .file = file, .module = UINT32_MAX}, &row));
    if ((path->row = n->meanings.at[row]))
        return SM_OK;
    SM_TRY(sm_site_path(&n->text, folder, file));
    SM_TRY(sm_profile_string(n->sink->profile, sm_buffer_slice(&n->text), path));
    n->meanings.at[row] = path->row;
    return SM_OK;
}

static sm_status add_function(sm_perf_names *n, const sm_perf_site *site, sm_perf_function_key key,
                              sm_function_id *id)
{
    sm_profile *profile = n->sink->profile;
    sm_function function = {.module = n->uses.at[key.module].path, .line = key.line};
    sm_frame_text text = {sm_slice_of(key.name ? key.name : ""),
                          .module = sm_profile_text(profile, function.module), .address = site->address};
    SM_TRY(intern_path(n, key.folder, key.file, &function.file));
    if (key.link_name && sm_looks_mangled(sm_slice_of(key.link_name)))
        SM_TRY(sm_profile_string(profile, sm_slice_of(key.link_name), &function.link_name));
    if (sm_demangle(text.name, SM_DEMANGLE_SHORT, &n->text))
        text.name = sm_buffer_slice(&n->text);
    SM_TRY(n->text.status);
    SM_TRY(sm_perf_function_name(n->sink, &text, &function.name));
    return sm_profile_function(profile, &function, id);
}

static sm_status push_frame(sm_perf_names *n, const sm_perf_site *site, const sm_site *place,
                            const char *link_name)
{
    const sm_read_options *options = n->sink->options;
    sm_perf_function_key key = {
        place->name,          link_name,
        place->folder,        place->function_file ? place->function_file : place->file,
        place->function_line, site->module->number};
    sm_frame frame = {.mapping = n->uses.at[key.module].mapping,
                      .line = place->line,
                      .inlined = n->site_frames.count > 0,
                      .address = site->address};
    uint32_t row;
    SM_TRY(recall(n, key, &row));
    /* With --addrs, code without a name is called after its address. */
    if (!(frame.function.row = n->meanings.at[row]) || (!key.name && options->perf.addresses)) {
        SM_TRY(add_function(n, site, key, &frame.function));
        n->meanings.at[row] = frame.function.row;
    }
    if (options->lines && place->line) {
        SM_TRY(intern_path(n, place->folder, place->file, &frame.file));
        frame.file.row *= frame.file.row != n->sink->profile->functions.at[frame.function.row].file.row;
    }
    frame = sm_frame_keep(frame, options->lines, options->addresses);
    sm_frame_id id;
    SM_TRY(sm_profile_frame(n->sink->profile, &frame, &id));
    return SM_VEC_PUSH(&n->site_frames, id.row);
}

static sm_status push_named(sm_perf_names *n, const sm_perf_site *site, const char *name)
{
    return push_frame(n, site, &(sm_site){.name = name}, NULL);
}

/* A function that is inlined in one place and called in another is one function, so where there is debug
 * information, only that tells it from its namesakes. */
static sm_status push_of_binary(sm_perf_names *n, const sm_perf_site *site, uint64_t address)
{
    sm_binary *binary = &site->module->binary;
    const sm_symbol *symbol;
    SM_TRY(sm_binary_symbol(binary, address, &symbol));
    SM_TRY(sm_debug_info_find(&binary->debug_info, address, &n->found));
    SM_TRY(SM_VEC_COVER(&n->found, 1));
    sm_site *outermost = &n->found.at[0];
    const char *link_name = outermost->name || !symbol ? outermost->name : symbol->name;
    if (symbol && !outermost->name && !outermost->file)
        outermost->function_file = symbol->file;
    outermost->name = symbol ? symbol->name : outermost->name;
    for (size_t i = 0; i < n->found.count && i < UINT16_MAX; i++)
        SM_TRY(push_frame(n, site, &n->found.at[i], i ? n->found.at[i].name : link_name));
    return SM_OK;
}

/* The line of a return address is that of the call before it. Where no function comes before it, there was no
 * call: so a signal handler returns. */
static sm_status push_of_offset(sm_perf_names *n, const sm_perf_site *site)
{
    sm_binary *binary = &site->module->binary;
    uint64_t address;
    const sm_symbol *before = NULL;
    if (!sm_binary_address_of(binary, site->address, &address))
        return push_named(n, site, NULL);
    bool is_signal = site->rule && site->rule->is_signal; /* unwinding has taken one off already */
    address += is_signal;
    if (site->kind == SM_PERF_RETURN || is_signal)
        SM_TRY(sm_binary_symbol(binary, address - 1, &before));
    return push_of_binary(n, site, address - (before != NULL));
}

static sm_status push_of_kernel(sm_perf_names *n, const sm_perf_site *site)
{
    sm_perf_module *module = site->module;
    const char *name;
    if (module->binary.segments.count)
        return push_of_binary(
            n, site, site->address - module->recorded.anchor_address + module->binary.segments.at[0].address);
    SM_TRY(sm_kallsyms_find(&module->kallsyms, NULL, site->address, &name));
    return push_named(n, site, name);
}

static sm_status push_of_kernel_module(sm_perf_names *n, const sm_perf_site *site)
{
    sm_perf_module *kernel = site->module->kernel;
    const char *name = NULL;
    pthread_mutex_lock(&kernel->lock);
    sm_status status = sm_perf_module_open(kernel);
    status =
        status ? status : sm_kallsyms_find(&kernel->kallsyms, site->module->file.path, site->address, &name);
    pthread_mutex_unlock(&kernel->lock);
    return status ? status : push_named(n, site, name);
}

static sm_status push_of_jit(sm_perf_names *n, sm_perf_site *site, int64_t ns)
{
    const char *name = sm_jit_code_find(&site->module->jit, site->address - (site->kind == SM_PERF_RETURN),
                                        ns, &site->until_ns);
    sm_frame_text text = {sm_slice_of(name ? name : ""), .module = sm_slice_of(site->module->file.path),
                          .address = site->address};
    SM_TRY(sm_perf_frames(n->sink, text, site->is_in_java, &n->site_frames));
    n->site_frames.count = n->site_frames.count < UINT16_MAX ? n->site_frames.count : UINT16_MAX;
    return SM_OK;
}

/* The caller holds the module's lock. */
static sm_status push_of_site(sm_perf_names *n, sm_perf_site *site, int64_t ns)
{
    sm_perf_module *module = site->module;
    SM_TRY(sm_perf_module_open(module));
    SM_TRY(use_module(n, module));
    switch (module->kind) {
    case SM_PERF_BINARY:
        return push_of_offset(n, site);
    case SM_PERF_KERNEL:
        return push_of_kernel(n, site);
    case SM_PERF_KERNEL_MODULE:
        return push_of_kernel_module(n, site);
    case SM_PERF_KERNEL_FUNCTION:
        return push_named(n, site, module->file.path);
    case SM_PERF_NOWHERE:
        return push_named(n, site, NULL);
    default:
        return push_of_jit(n, site, ns);
    }
}

static sm_status name_site(sm_perf_names *n, sm_perf_site *site, int64_t ns)
{
    n->site_frames.count = 0;
    pthread_mutex_lock(&site->module->lock);
    sm_status status = push_of_site(n, site, ns);
    pthread_mutex_unlock(&site->module->lock);
    SM_TRY(status);
    size_t count = n->site_frames.count;
    /* JIT code is named again and again, and keeps its place. */
    if (count == 1 || count != site->frame_count)
        site->frames = count == 1 ? n->site_frames.at[0] : (uint32_t)n->frames.count;
    site->frame_count = (uint16_t)count;
    if (count == 1)
        return SM_OK;
    SM_TRY(SM_VEC_COVER(&n->frames, site->frames + count));
    memcpy(n->frames.at + site->frames, n->site_frames.at, count * sizeof *n->frames.at);
    return SM_OK;
}

static int64_t id_or_null(int32_t id)
{
    return id == SM_PERF_NO_ID ? SM_NULL : id;
}

static inline sm_status name_thread(sm_perf_names *n, const sm_perf_entry *entry, int32_t cpu,
                                    sm_event *event)
{
    sm_perf_thread_names wanted = {
        .key = {entry->comm, entry->pid, entry->tid, n->sink->options->labels ? cpu : 0, 1}};
    sm_perf_thread_names *known =
        &n->threads[((uint32_t)wanted.key.tid + 67 * (uint32_t)wanted.key.cpu) % SM_COUNT(n->threads)];
    *event = (sm_event){entry->ns, id_or_null(entry->pid), id_or_null(entry->tid), .stack = event->stack};
    if (SM_UNLIKELY(memcmp(&known->key, &wanted.key, sizeof wanted.key) != 0)) {
        sm_slice comm = sm_slice_of(entry->comm.text);
        SM_TRY(sm_perf_root_frame(n->sink, comm, event->pid, event->tid, &wanted.root));
        SM_TRY(SM_SINK_LABELS(n->sink, &wanted.labels, SM_NUMBER_LABEL("pid", event->pid),
                              SM_NUMBER_LABEL("tid", event->tid), SM_NUMBER_LABEL("cpu_id", id_or_null(cpu)),
                              SM_TEXT_LABEL("thread", comm)));
        *known = wanted;
    }
    event->labels = known->labels;
    n->stack_frames.count = 0;
    return known->root.row ? SM_VEC_PUSH(&n->stack_frames, known->root.row) : SM_OK;
}

static inline bool is_named(sm_perf_site *site, const sm_perf_entry *entry)
{
    if (!entry->jit || site->module != entry->jit)
        return site->frame_count;
    bool is_in_java = memcmp(entry->comm.text, "java", 4) == 0, was_in_java = site->is_in_java;
    site->is_in_java = is_in_java;
    return site->frame_count && entry->ns < site->until_ns && is_in_java == was_in_java;
}

sm_status sm_perf_names_of_sample(sm_perf_names *n, const sm_perf_entry *entry, sm_perf_site *const *sites,
                                  sm_event *event)
{
    sm_u32_vec *frames = &n->stack_frames;
    SM_TRY(name_thread(n, entry, entry->cpu, event));
    for (size_t i = entry->site_count; i--;) {
        sm_perf_site *site = sites[i];
        if (SM_UNLIKELY(!is_named(site, entry)))
            SM_TRY(name_site(n, site, entry->ns));
        SM_TRY(SM_VEC_RESERVE(frames, frames->count + site->frame_count));
        if (site->frame_count == 1)
            frames->at[frames->count] = site->frames;
        else
            memcpy(frames->at + frames->count, n->frames.at + site->frames,
                   site->frame_count * sizeof *frames->at);
        frames->count += site->frame_count;
    }
    if (entry->site_count)
        n->uses.at[sites[0]->module->number].leaves++;
    SM_TRY(sm_sink_check_depth(n->sink, frames->count));
    return sm_sink_new_stack(n->sink, frames->at, frames->count, &event->stack);
}

sm_status sm_perf_names_of_stretch(sm_perf_names *n, const sm_perf_entry *entry, const char *leaf,
                                   sm_event *event)
{
    SM_TRY(name_thread(n, entry, SM_PERF_NO_ID, event));
    if (!leaf)
        return SM_OK;
    sm_frame_id frame;
    SM_TRY(sm_profile_frame_named(n->sink->profile, sm_slice_of(leaf), &frame));
    SM_TRY(SM_VEC_PUSH(&n->stack_frames, frame.row));
    return sm_sink_new_stack(n->sink, n->stack_frames.at, n->stack_frames.count, &event->stack);
}

void sm_perf_names_fini(sm_perf_names *n)
{
    SM_VEC_FINI(&n->uses);
    SM_VEC_FINI(&n->frames);
    SM_DICT_FINI(&n->keys);
    SM_VEC_FINI(&n->meanings);
    SM_VEC_FINI(&n->found);
    SM_VEC_FINI(&n->site_frames);
    SM_VEC_FINI(&n->stack_frames);
    sm_buffer_fini(&n->text);
}
