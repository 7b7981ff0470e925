/* gprofng experiments: a folder for the first process, with one inside it for each descendant.
 *
 *     log.xml          the process, and the layouts of its packets
 *     map.xml          which file was mapped where, and when
 *     data.frameinfo   call stacks
 *     profile, heaptrace, iotrace, synctrace, ...   events
 *     overview         resource usage
 *     archives/        copies of the ELF files, for all processes
 *     _f1.er, _f2_x1.er, ...   descendants, by fork and exec
 *
 * All processes add up to one run, as in gprofng. */
#include "read/formats/gprofng/experiment.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "read/format.h"

static const sm_damage_kind timer_fault = {"timer_fault",
                                           "the collector lost its clock timer (a fault of gprofng 2.40), so "
                                           "this process has too few samples and its "
                                           "totalcpu is too low; the table `overview` has its real CPU time",
                                           true};
static const sm_damage_kind unfinished = {
    "unfinished", "the program is still running, or was killed; the answer is for what is there", true};
static const sm_damage_kind bad_layout = {
    "bad_layout", "a kind of packet lacks fields that it needs; those packets were skipped", false};
static const sm_damage_kind bad_descendant = {
    "bad_descendant", "this is not the log of a 64-bit process; the descendant was skipped", false};

/* Points the sink at the start of a file. */
static sm_status turn_to(sm_gprofng_experiment *e, const char *folder, const char *name)
{
    e->path.count = e->sink->place = 0;
    sm_buffer_printf(&e->path, "%s%s%s", folder, sm_slice_ends(sm_slice_of(folder), "/") ? "" : "/", name);
    e->sink->name = sm_buffer_string(&e->path);
    e->sink->place_is_line = false;
    return e->path.status;
}

static sm_status keep_path(sm_gprofng_experiment *e, const char *folder, const char *name, sm_slice *path)
{
    SM_TRY(turn_to(e, folder, name));
    return sm_arena_keep(&e->texts, &e->path, path);
}

/* A process is called after its program. A fork's log does not name that, so it takes its parent's name, and
 * the parent is the last process whose lineage starts the fork's. */
static sm_slice name_of(const sm_gprofng_experiment *e, const sm_gprofng_process *p)
{
    sm_slice command = sm_profile_text(e->sink->profile, p->command), program = command;
    sm_slice_next(&command, ' ', &program);
    if (!sm_slice_is(program, "(fork)") || p == e->processes.at)
        return sm_slice_basename(program);
    const sm_gprofng_process *parent = p;
    while (--parent > e->processes.at) {
        size_t size = strlen(parent->folder) - strlen(".er");
        if (strncmp(parent->folder, p->folder, size) == 0 && p->folder[size] == '_')
            break;
    }
    return parent->name;
}

/* It can be called again. */
static void process_fini(sm_gprofng_process *p)
{
    for (size_t i = 0; i < p->layouts.count; i++) {
        SM_VEC_FINI(&p->layouts.at[i].fields);
        SM_VEC_FINI(&p->layouts.at[i].sources);
    }
    SM_VEC_FINI(&p->layouts);
    sm_address_space_fini(&p->space);
    SM_VEC_FINI(&p->pieces);
    sm_id_map_fini(&p->piece_rows);
    sm_id_map_fini(&p->key_rows);
    SM_VEC_FINI(&p->addresses);
    SM_DICT_FINI(&p->threads);
    SM_DICT_FINI(&p->site_keys);
    SM_VEC_FINI(&p->sites);
}

static sm_status add_process(sm_gprofng_experiment *e, const char *folder)
{
    sm_address_space space = {e->sink, sm_gprofng_name_code, .context = e};
    SM_TRY(SM_VEC_PUSH(&e->processes, (sm_gprofng_process){e->sink, folder, .space = space}));
    sm_gprofng_process *p = &e->processes.at[e->processes.count - 1];
    SM_TRY(turn_to(e, folder, "log.xml"));
    SM_TRY(sm_gprofng_read_xml(p, SM_GPROFNG_LOG));
    p->name = name_of(e, p);
    p->zero_ns = e->processes.at[0].start_ns;
    if (p->is_experiment && !p->is_not_64_bit)
        return SM_OK;
    e->sink->place = 1;
    if (p == e->processes.at)
        return sm_sink_fail(e->sink, SM_ERR_FORMAT, "%s",
                            p->is_experiment ? "only experiments on 64-bit programs can be read"
                                             : "expected the <experiment> that starts gprofng's log");
    process_fini(p);
    e->processes.count--;
    return sm_sink_damage(e->sink, &bad_descendant);
}

static int is_descendant(const struct dirent *entry)
{
    return entry->d_name[0] == '_' && sm_slice_ends(sm_slice_of(entry->d_name), ".er");
}

static sm_status add_descendants(sm_gprofng_experiment *e, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_descendant, versionsort);
    if (count < 0)
        return sm_fail(e->sink->error, SM_ERR_IO, "%s: %s", folder, strerror(errno));
    sm_status status = SM_OK;
    for (int i = 0; i < count; i++) {
        sm_slice path;
        if (!status && !(status = keep_path(e, folder, entries[i]->d_name, &path)))
            status = add_process(e, path.at);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

static sm_status describe(sm_gprofng_experiment *e)
{
    static const char hint[] =
        "`gprofng collect app` records CPU time with -p, the heap with -H, I/O with -i and locks with -s";
    sm_profile *profile = e->sink->profile;
    sm_source *source = sm_sink_source(e->sink);
    const sm_gprofng_process *first = e->processes.at;
    source->start_ns = first->date_ns;
    for (const sm_gprofng_process *p = first; p < first + e->processes.count; p++) {
        int64_t end_ns = sm_gprofng_minus(p->duration_ns, sm_gprofng_minus(p->zero_ns, p->start_ns));
        source->duration_ns = end_ns > source->duration_ns ? end_ns : source->duration_ns;
    }
    sm_error producer;
    sm_error_set(&producer, "gprofng %s", sm_profile_text(profile, first->version).at);
    SM_TRY(sm_profile_string(profile, sm_slice_trim(sm_slice_of(producer.message)), &source->producer));
    SM_TRY(sm_profile_string(profile, sm_slice_of(hint), &source->hint));
    sm_slice command = sm_profile_text(profile, first->command);
    return command.size ? sm_sink_property(e->sink, "command", command) : SM_OK;
}

static sm_status read_trace(sm_gprofng_experiment *e, sm_gprofng_process *p, const sm_gprofng_layout *layout)
{
    for (const sm_gprofng_layout *earlier = p->layouts.at; earlier < layout; earlier++) {
        if (earlier->file == layout->file && earlier->type == layout->type)
            return SM_OK;
    }
    e->sink->name = p->folder;
    if (layout->kind == SM_GPROFNG_CLOCK && p->lost_timer)
        SM_TRY(sm_sink_damage(e->sink, &timer_fault));
    SM_TRY(turn_to(e, p->folder, layout->file));
    if (layout->is_incomplete)
        return sm_sink_damage(e->sink, &bad_layout);
    return layout->kind == SM_GPROFNG_HEAP ? sm_gprofng_read_heap(p, layout)
                                           : sm_gprofng_read_events(p, layout);
}

static sm_status read_process(sm_gprofng_experiment *e, sm_gprofng_process *p)
{
    SM_TRY(turn_to(e, p->folder, "map.xml"));
    SM_TRY(sm_gprofng_read_xml(p, SM_GPROFNG_MAP));
    SM_TRY(turn_to(e, p->folder, "data.frameinfo"));
    SM_TRY(sm_gprofng_read_stacks(p));
    for (size_t i = 0; i < p->layouts.count; i++)
        SM_TRY(read_trace(e, p, &p->layouts.at[i]));
    SM_TRY(turn_to(e, p->folder, "overview"));
    /* There is none if sampling was off. */
    return access(e->sink->name, F_OK) == 0 ? sm_gprofng_read_overview(p) : SM_OK;
}

static sm_status read_folder(void *state, sm_sink *sink, const char *folder)
{
    sm_gprofng_experiment *e = state;
    e->sink = sink;
    SM_TRY(add_process(e, folder));
    SM_TRY(add_descendants(e, folder));
    /* A descendant that is read by itself has its archives in the folder above. */
    SM_TRY(keep_path(e, folder, "archives", &e->archives));
    if (access(e->archives.at, F_OK) != 0)
        SM_TRY(keep_path(e, folder, "../archives", &e->archives));
    SM_TRY(describe(e));
    /* By kind, so that the default metric does not depend on the order in a log. */
    for (unsigned kind = 0; kind <= SM_GPROFNG_OTHER; kind++) {
        for (size_t i = 0; i < e->processes.count; i++)
            SM_TRY(sm_gprofng_declare(&e->processes.at[i], kind));
    }
    for (size_t i = 0; i < e->processes.count; i++) {
        SM_TRY(read_process(e, &e->processes.at[i]));
        process_fini(&e->processes.at[i]);
    }
    sink->name = folder;
    return e->processes.at[0].has_ended ? SM_OK : sm_sink_damage(sink, &unfinished);
}

static void reader_fini(void *state)
{
    sm_gprofng_experiment *e = state;
    for (size_t i = 0; i < e->processes.count; i++)
        process_fini(&e->processes.at[i]);
    SM_VEC_FINI(&e->processes);
    sm_arena_fini(&e->texts);
    sm_buffer_fini(&e->path);
    SM_DICT_FINI(&e->object_paths);
    SM_VEC_FINI(&e->objects);
    SM_VEC_FINI(&e->symbols);
}

const sm_format sm_format_gprofng = {
    .name = "gprofng",
    .kind = SM_FOLDER,
    .detail = SM_DETAIL_ADDRESSES | SM_DETAIL_LABELS | SM_DETAIL_TIMES,
    .reader_size = sizeof(sm_gprofng_experiment),
    .reader_fini = reader_fini,
    .read_folder = read_folder,
};
