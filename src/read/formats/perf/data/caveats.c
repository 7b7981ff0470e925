/* Each note is one line that says what to do. */
#include "read/formats/perf/data/caveats.h"

#include <inttypes.h>

static const sm_damage_kind bad_record = {
    "bad_record", "this record does not fit its type or its event; it was skipped", false};
static const sm_damage_kind bad_size = {
    "bad_size", "this record has no size; the answer is for what comes before it", false};
static const sm_damage_kind bad_compression = {
    "bad_compression", "this record cannot be unpacked; the answer is for what comes before it", false};

/* What concerns a smaller share of the samples is not worth a note. */
enum { NOTED_PERCENT = 10, MAX_LISTED = 6 };

static bool is_notable(uint64_t part, uint64_t whole)
{
    return part && part >= whole * NOTED_PERCENT / 100;
}

static sm_status tell_source(sm_sink *sink, const sm_perf_source *source)
{
    sm_perf_ending ending = source->records.ending;
    sink->name = source->records.input->name;
    sink->place = source->first_bad_offset;
    SM_TRY(sm_sink_damage_many(sink, &bad_record, source->bad_records));
    sink->place = source->records.offset;
    return ending == SM_PERF_BAD_SIZE   ? sm_sink_damage(sink, &bad_size)
           : ending == SM_PERF_BAD_ZSTD ? sm_sink_damage(sink, &bad_compression)
           : ending == SM_PERF_CUT      ? sm_sink_cut(sink)
                                        : SM_OK;
}

sm_status sm_perf_tell_damage(sm_sink *sink, const sm_perf_order *order)
{
    const char *name = sink->name;
    sm_status status = SM_OK;
    for (size_t i = order->source_count; i-- && !status;)
        status = tell_source(sink, &order->sources[i]);
    sink->name = name;
    SM_TRY(status);
    if (order->header->is_cut)
        SM_TRY(sm_sink_cut(sink));
    SM_TRY(sm_sink_pass_over(sink, SM_SLICE("hardware traces"), order->hardware_traces));
    SM_TRY(sm_sink_pass_over(sink, SM_SLICE("deferred call chains"), order->deferred_chains));
    uint64_t lost = order->lost_records > order->lost_samples ? order->lost_records : order->lost_samples;
    sm_error text;
    sm_error_set(&text, "%" PRIu64 " samples or other records were lost while perf recorded; %s helps", lost,
                 sink->options->is_own_recording ? "a smaller --stack-size, or a lower --frequency,"
                                                 : "a larger `perf record -m`, or a lower -F,");
    return sm_sink_damage_many(sink, &(sm_damage_kind){"lost_samples", text.message, true}, lost);
}

typedef enum flaw {
    NONE,
    CHANGED,
    UNVERIFIED,
    MISSING,
    STRIPPED,
    NO_LINES,
    NO_KERNEL,
    NO_JIT_NAMES,
    FLAWS
} flaw;

static bool is_of_system(sm_slice path)
{
    return sm_slice_starts(path, "/usr/") || sm_slice_starts(path, "/lib") ||
           sm_slice_starts(path, "/bin/") || sm_slice_starts(path, "/sbin/");
}

static flaw flaw_of(const sm_perf_module_use *use, uint64_t samples, bool wants_lines)
{
    const sm_perf_module *module = use->module;
    const sm_binary *binary = &module->binary;
    bool matters = is_notable(use->leaves, samples);
    if (module->kind == SM_PERF_KERNEL)
        return sm_kallsyms_has_any(&module->kallsyms) || binary->files.count ? NONE : NO_KERNEL;
    if (sm_perf_module_is_jit(module))
        return matters && !module->jit.functions.count ? NO_JIT_NAMES : NONE;
    if (module->kind != SM_PERF_BINARY || module->file.path[0] != '/')
        return NONE;
    if (!binary->files.count)
        return !module->located.has_changed ? MISSING : module->file.build_id.hex[0] ? CHANGED : UNVERIFIED;
    /* The user's own build matters even where it only calls libraries. */
    matters |= !is_of_system(sm_slice_of(module->file.path));
    return !matters || binary->dwarf   ? NONE
           : !binary->symbols.is_whole ? STRIPPED
           : wants_lines               ? NO_LINES
                                       : NONE;
}

sm_status sm_perf_tell_symbols(const sm_perf_names *names)
{
    static const char *const notes[FLAWS][3] = {
        [CHANGED] = {"changed_binary", "changed since the recording, and so without names",
                     "give the old build with --symbols, or record again"},
        [UNVERIFIED] = {"changed_binary_without_id",
                        "changed or replaced since the recording, and so without names",
                        "record again, with `--buildid-mmap` to let a copy serve"},
        [MISSING] = {"missing_binary", "not found, and so without names", "give the folder with --symbols"},
        [STRIPPED] = {"stripped_binary", "no symbols or debug information in",
                      "build with -g and do not strip, or install the debug package"},
        [NO_LINES] = {"no_debug_info", "no debug information, and so no lines or inlined frames, in",
                      "build with -g, or install the debug package"},
        [NO_KERNEL] = {"no_kernel_symbols", "no names in",
                       "read it as root on the machine that recorded it, or give vmlinux with --symbols"},
        [NO_JIT_NAMES] = {"no_jit_names", "no names for compiled code in",
                          "have the runtime write that file, as `node --perf-basic-prof` does"}};
    uint64_t samples = 0;
    for (size_t i = 0; i < names->uses.count; i++)
        samples += names->uses.at[i].leaves;
    for (flaw kind = NONE + 1; kind < FLAWS; kind++) {
        sm_error list = {""};
        size_t count = 0;
        for (size_t i = 0; i < names->uses.count; i++) {
            const sm_perf_module_use *use = &names->uses.at[i];
            if (!use->module || flaw_of(use, samples, names->sink->options->lines) != kind ||
                count++ >= MAX_LISTED)
                continue;
            sm_error_append(&list, "%s%.100s", count > 1 ? ", " : "", use->module->file.path);
            if (kind <= MISSING && use->module->file.build_id.hex[0])
                sm_error_append(&list, " (build id %s)", use->module->file.build_id.hex);
        }
        if (count > MAX_LISTED)
            sm_error_append(&list, " and %zu more", count - MAX_LISTED);
        if (count)
            SM_TRY(sm_sink_note(names->sink, notes[kind][0], "%s%s %s; %s", notes[kind][1],
                                kind <= MISSING ? ":" : "", list.message, notes[kind][2]));
    }
    return SM_OK;
}

sm_status sm_perf_tell_stacks(sm_sink *sink, const uint64_t *walks)
{
    uint64_t chains = walks[SM_PERF_CHAIN_WHOLE] + walks[SM_PERF_CHAIN_ASTRAY];
    uint64_t unwound = walks[SM_PERF_UNWOUND_FAR] + walks[SM_PERF_UNWOUND_SHORT];
    if (is_notable(walks[SM_PERF_CHAIN_ASTRAY], 3 * chains))
        SM_TRY(sm_sink_note(sink, "no_frame_pointers",
                            "many stacks lead to [unknown], as in code without frame pointers; record with "
                            "`--call-graph dwarf`"));
    if (is_notable(walks[SM_PERF_UNWOUND_SHORT], unwound))
        SM_TRY(
            sm_sink_note(sink, "short_stacks",
                         "%" PRIu64 " of %" PRIu64
                         " stacks are deeper than their copies, and start with [unknown]; record with `%s`",
                         walks[SM_PERF_UNWOUND_SHORT], unwound,
                         sink->options->is_own_recording ? "--stack-size 64K" : "--call-graph dwarf,65528"));
    return sm_sink_pass_over(sink, SM_SLICE("stacks of other architectures or of 32 bits"),
                             walks[SM_PERF_UNWOUND_FOREIGN]);
}

sm_status sm_perf_tell_waits(const sm_perf_waits *waits)
{
    sm_sink *sink = waits->names->sink;
    sm_profile *profile = sink->profile;
    if (waits->stackless_ns * 2 > waits->waited_ns)
        SM_TRY(sm_sink_note(sink, "waits_without_stacks",
                            "most waits have no stack, and show as [off-cpu]; %s",
                            sink->options->is_own_recording
                                ? "their stacks need root, or kernel.perf_event_paranoid at 1 or below"
                                : "record with `-g -e context-switches/period=1/` too, which needs root or "
                                  "kernel.perf_event_paranoid at 1"));
    /* Whole CPUs do not start to record at the same moment, so a few ends are always missed. */
    if (waits->estimated_ns * 100 <= waits->waited_ns && !waits->misses_switches)
        return SM_OK;
    for (size_t i = 0; i < profile->metrics.count; i++) {
        sm_slice name = sm_profile_text(profile, profile->metrics.at[i].name);
        profile->metrics.at[i].estimated |=
            sm_slice_is(name, "wall") || sm_slice_is(name, "off-cpu") || sm_slice_is(name, "blocked");
    }
    return sm_sink_note(sink, "estimated_waits",
                        "it does not tell when each wait begins and ends, so wall time is an estimate; "
                        "record with `--switch-events` too");
}
