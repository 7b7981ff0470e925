/* From perf's symbols and modules to frames. */
#include "read/formats/perf/frames.h"

#include <inttypes.h>

static bool is_unknown(sm_slice text)
{
    return !text.size || sm_slice_is(text, "[unknown]");
}

static bool is_jit_map(sm_slice module)
{
    sm_slice name = sm_slice_basename(module);
    return sm_slice_skip(&name, "perf-") && name.size && sm_is_digit(name.at[0]) &&
           sm_slice_find(name, ".map");
}

bool sm_perf_is_jitdump(sm_slice path)
{
    return sm_slice_starts(sm_slice_basename(path), "jit-") && sm_slice_ends(path, ".dump");
}

/* The files of `perf inject --jit`, code in a memfd as .NET keeps it, and Android's caches. */
static bool is_jit(sm_slice module)
{
    return is_jit_map(module) || sm_slice_starts(sm_slice_basename(module), "jitted-") ||
           sm_perf_is_jitdump(module) || sm_slice_starts(module, "/memfd:") ||
           sm_slice_starts(module, "[JIT") || sm_slice_find(module, "jit-code-cache") ||
           sm_slice_find(module, "_jit_app_cache") || sm_slice_find(module, "_jit_zygote_cache");
}

static bool is_kernel(const sm_frame_text *text)
{
    static const char *const user_memory[] = {"[anon", "[heap]", "[stack"};
    static const char *const starts[] = {"vmlinux", "vmlinuz", "bpf_prog_", "bpf_trampoline"};
    static const char *const ends[] = {"vmlinux", ".ko",       ".ko.gz", ".ko.xz",
                                       ".ko.zst", ".ko.debug", "/kcore"};
    bool is_so = sm_slice_starts(text->module, "[");
    for (size_t i = 0; i < SM_COUNT(user_memory); i++)
        is_so &= !sm_slice_starts(text->module, user_memory[i]);
    for (size_t i = 0; i < SM_COUNT(starts); i++)
        is_so |= sm_slice_starts(sm_slice_basename(text->module), starts[i]);
    for (size_t i = 0; i < SM_COUNT(ends); i++)
        is_so |= sm_slice_ends(text->module, ends[i]);
    /* The top of the address space is the kernel's, but a failed unwinding gives such numbers too. */
    return is_so || (text->address >> 48 == 0xffff && !is_unknown(text->name));
}

/* The brackets in an operator's name pair with nothing. */
static size_t operator_size(sm_slice text)
{
    sm_slice rest = text;
    if (!sm_slice_skip(&rest, "operator"))
        return 0;
    if (!sm_slice_skip(&rest, "()")) {
        while (rest.size && rest.at[0] && strchr("<>=-*", rest.at[0]))
            rest = sm_slice_from(rest, 1);
    }
    return text.size - rest.size;
}

size_t sm_perf_group_size(sm_slice text)
{
    size_t depth = 0, size = 0;
    do {
        depth += text.at[size] == '(';
        depth -= text.at[size] == ')';
    } while (++size < text.size && depth);
    return size;
}

static sm_slice without_arguments(sm_slice symbol)
{
    size_t depth = 0;
    if (!memchr(symbol.at, '(', symbol.size))
        return symbol;
    for (size_t at = 0, step; at < symbol.size; at += step) {
        sm_slice rest = sm_slice_from(symbol, at);
        char c = rest.at[0];
        step = c == 'o' ? operator_size(rest) : sm_slice_starts(rest, "->") ? 2 : 0;
        if (step)
            continue;
        step = 1;
        if (c == '<' || c == '[' || c == '{') {
            depth++;
        } else if (c == '>' || c == ']' || c == '}') {
            depth -= depth > 0;
        } else if (c == '(' && !depth) {
            step = sm_perf_group_size(rest);
            rest = sm_slice_from(rest, step);
            bool is_scope = sm_slice_starts(rest, "::") || sm_slice_starts(rest, " const::") ||
                            sm_slice_starts(rest, ".");
            if (at && !is_scope)
                return sm_slice_head(symbol, at);
        }
    }
    return symbol;
}

static void spell(sm_buffer *name, const sm_perf_naming *naming, const sm_frame_text *text, bool is_java)
{
    name->count = 0;
    if (is_unknown(text->name)) {
        sm_buffer_char(name, '[');
        sm_buffer_add(name, text->module.size ? sm_slice_basename(text->module) : SM_SLICE("unknown"));
        if (naming->addresses)
            sm_buffer_printf(name, " <%" PRIx64 ">", text->address);
        sm_buffer_char(name, ']');
        return;
    }
    sm_slice symbol = without_arguments(text->name);
    if (is_java && memchr(symbol.at, '/', symbol.size))
        sm_slice_skip(&symbol, "L");
    sm_buffer_add(name, symbol);
}

static const char *mark_of(const sm_perf_naming *naming, const sm_frame_text *text)
{
    return naming->jit && is_jit(text->module)                          ? "_[j]"
           : naming->kernel && !is_jit(text->module) && is_kernel(text) ? "_[k]"
                                                                        : "";
}

static sm_status intern_name(sm_sink *sink, const sm_frame_text *text, bool is_java, const char *mark,
                             sm_string_id *name)
{
    spell(&sink->text, &sink->options->perf, text, is_java);
    if (!sm_slice_ends(sm_buffer_slice(&sink->text), "_[i]"))
        sm_buffer_text(&sink->text, mark);
    SM_TRY(sink->text.status);
    return sm_profile_string(sink->profile, sm_buffer_slice(&sink->text), name);
}

sm_status sm_perf_function_name(sm_sink *sink, const sm_frame_text *text, sm_string_id *name)
{
    return intern_name(sink, text, false, mark_of(&sink->options->perf, text), name);
}

sm_status sm_perf_frames(sm_sink *sink, sm_frame_text text, bool is_java, sm_u32_vec *frames)
{
    /* simpleperf leaves out the brackets. */
    if (is_unknown(text.module) || sm_slice_is(text.module, "unknown"))
        text.module.size = 0;
    const char *mark = mark_of(&sink->options->perf, &text);
    sm_function function = {0};
    sm_frame frame = {.line = text.line, .inlined = text.is_inlined, .address = text.address};
    SM_TRY(sm_profile_string(sink->profile, text.module, &function.module));
    if (sink->options->lines && text.line)
        SM_TRY(sm_profile_string(sink->profile, text.file, &frame.file));
    if (sink->options->addresses)
        SM_TRY(sm_profile_mapping(sink->profile, &(sm_mapping){.path = function.module}, &frame.mapping));

    /* perf-map-agent writes "outer->inlined->innermost". */
    bool has_arrows = is_jit_map(text.module);
    for (sm_slice rest = text.name; rest.at; mark = "_[i]", frame.inlined = true) {
        const char *arrow = has_arrows ? sm_slice_find(rest, "->") : NULL;
        text.name = arrow ? sm_slice_between(rest.at, arrow) : rest;
        rest = arrow ? sm_slice_from(rest, text.name.size + 2) : (sm_slice){0};
        sm_frame_id id;
        SM_TRY(intern_name(sink, &text, is_java, mark, &function.name));
        SM_TRY(sm_sink_frame_in(sink, function, frame, &id));
        SM_TRY(SM_VEC_PUSH(frames, id.row));
    }
    return SM_OK;
}

static void add_id(sm_buffer *name, char separator, int64_t id)
{
    sm_buffer_char(name, separator);
    if (id == SM_NULL)
        sm_buffer_char(name, '?');
    else
        sm_buffer_i64(name, id);
}

sm_status sm_perf_root_frame(sm_sink *sink, sm_slice comm, int64_t pid, int64_t tid, sm_frame_id *frame)
{
    const sm_perf_naming *naming = &sink->options->perf;
    sm_buffer *name = &sink->text;
    name->count = 0;
    sm_buffer_add(name, comm);
    sm_buffer_replace(name, 0, ' ', '_');
    if (naming->pid || naming->tid)
        add_id(name, '-', pid);
    if (naming->tid)
        add_id(name, '/', tid);
    SM_TRY(name->status);
    return sm_profile_frame_named(sink->profile, sm_buffer_slice(name), frame);
}
