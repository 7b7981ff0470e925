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
#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "read/format.h"
#include "read/formats/gprofng/archive.h"
#include "read/formats/gprofng/process.h"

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

typedef struct member {
    const char *folder;
    sm_gprofng_log log;
    sm_slice name;
} member;

typedef struct reader {
    sm_sink *sink;
    SM_VEC(member) members; /* the first process comes first */
    sm_arena folders;
    sm_gprofng_archive archive;
    sm_buffer path;
} reader;

/* Points the sink at the start of a file. */
static sm_status turn_to(reader *r, const char *folder, const char *name)
{
    r->path.count = r->sink->place = 0;
    sm_buffer_printf(&r->path, "%s%s%s", folder, sm_slice_ends(sm_slice_of(folder), "/") ? "" : "/", name);
    r->sink->name = sm_buffer_string(&r->path);
    r->sink->place_is_line = false;
    return r->path.status;
}

static sm_status keep_path(reader *r, const char *folder, const char *name, const char **path)
{
    SM_TRY(turn_to(r, folder, name));
    *path = sm_arena_copy(&r->folders, sm_buffer_slice(&r->path));
    return *path ? SM_OK : SM_ERR_MEMORY;
}

/* A process is called after its program. A fork's log does not name that, so it takes its parent's name, and
 * the parent is the last member whose lineage starts the fork's. */
static sm_slice name_of(const reader *r, const member *m)
{
    sm_slice command = sm_profile_text(r->sink->profile, m->log.command), program = command;
    sm_slice_next(&command, ' ', &program);
    if (!sm_slice_is(program, "(fork)") || m == r->members.at)
        return sm_slice_basename(program);
    const member *parent = m;
    while (--parent > r->members.at) {
        size_t size = strlen(parent->folder) - strlen(".er");
        if (strncmp(parent->folder, m->folder, size) == 0 && m->folder[size] == '_')
            break;
    }
    return parent->name;
}

static sm_status add_member(reader *r, const char *folder)
{
    SM_TRY(SM_VEC_PUSH(&r->members, (member){.folder = folder}));
    member *m = &r->members.at[r->members.count - 1];
    SM_TRY(turn_to(r, folder, "log.xml"));
    SM_TRY(sm_gprofng_log_read(r->sink, &m->log));
    m->name = name_of(r, m);
    if (m->log.is_experiment && m->log.word_bits == 64)
        return SM_OK;
    r->sink->place = 1;
    if (m == r->members.at)
        return sm_sink_fail(r->sink, SM_ERR_FORMAT, "%s",
                            m->log.is_experiment ? "only experiments on 64-bit programs can be read"
                                                 : "expected the <experiment> that starts gprofng's log");
    sm_gprofng_log_fini(&m->log);
    r->members.count--;
    return sm_sink_damage(r->sink, &bad_descendant);
}

static int is_descendant(const struct dirent *entry)
{
    return entry->d_name[0] == '_' && sm_slice_ends(sm_slice_of(entry->d_name), ".er");
}

static sm_status add_descendants(reader *r, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_descendant, versionsort);
    if (count < 0)
        return sm_fail(r->sink->error, SM_ERR_IO, "%s: %s", folder, strerror(errno));
    sm_status status = SM_OK;
    for (int i = 0; i < count; i++) {
        const char *path;
        if (!status && !(status = keep_path(r, folder, entries[i]->d_name, &path)))
            status = add_member(r, path);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

static sm_status describe(reader *r)
{
    sm_profile *profile = r->sink->profile;
    sm_source *source = sm_sink_source(r->sink);
    const sm_gprofng_log *log = &r->members.at[0].log;
    source->start_ns = log->date_ns;
    for (size_t i = 0; i < r->members.count; i++) {
        const sm_gprofng_log *other = &r->members.at[i].log;
        int64_t end_ns =
            sm_gprofng_minus(other->duration_ns, sm_gprofng_minus(log->start_ns, other->start_ns));
        source->duration_ns = end_ns > source->duration_ns ? end_ns : source->duration_ns;
    }
    sm_error producer;
    sm_error_set(&producer, "gprofng %s", sm_profile_text(profile, log->version).at);
    SM_TRY(sm_profile_string(profile, sm_slice_trim(sm_slice_of(producer.message)), &source->producer));
    SM_TRY(sm_profile_string(profile,
                             SM_SLICE("`gprofng collect app` records CPU time with -p, the heap with -H, I/O "
                                      "with -i and locks with -s"),
                             &source->hint));
    return log->command.row ? sm_sink_property(r->sink, "command", sm_profile_text(profile, log->command))
                            : SM_OK;
}

/* Does it by kind, so that the default metric does not depend on the order in a log. */
static sm_status declare_kind(reader *r, sm_gprofng_kind kind)
{
    for (member *m = r->members.at; m < r->members.at + r->members.count; m++) {
        for (size_t i = 0; i < m->log.layouts.count; i++)
            SM_TRY(sm_gprofng_declare(r->sink, &m->log.layouts.at[i], kind));
    }
    return SM_OK;
}

static sm_status read_trace(reader *r, const member *m, sm_gprofng_process *process,
                            const sm_gprofng_layout *layout)
{
    for (const sm_gprofng_layout *earlier = m->log.layouts.at; earlier < layout; earlier++) {
        if (earlier->file == layout->file && earlier->type == layout->type)
            return SM_OK;
    }
    r->sink->name = m->folder;
    if (layout->kind == SM_GPROFNG_CLOCK && m->log.lost_timer)
        SM_TRY(sm_sink_damage(r->sink, &timer_fault));
    SM_TRY(turn_to(r, m->folder, layout->file));
    if (!layout->is_complete)
        return sm_sink_damage(r->sink, &bad_layout);
    return layout->kind == SM_GPROFNG_HEAP ? sm_gprofng_read_heap(process, layout)
                                           : sm_gprofng_read_events(process, layout);
}

static sm_status read_files(reader *r, const member *m, sm_gprofng_process *process)
{
    SM_TRY(turn_to(r, m->folder, "map.xml"));
    SM_TRY(sm_gprofng_read_map(process));
    SM_TRY(turn_to(r, m->folder, "data.frameinfo"));
    SM_TRY(sm_gprofng_read_stacks(process));
    for (size_t i = 0; i < m->log.layouts.count; i++)
        SM_TRY(read_trace(r, m, process, &m->log.layouts.at[i]));
    SM_TRY(turn_to(r, m->folder, "overview"));
    return sm_gprofng_read_overview(process);
}

static sm_status read_member(reader *r, const member *m)
{
    sm_gprofng_process process = {r->sink, &m->log, m->name, r->members.at[0].log.start_ns,
                                  .space = {r->sink, sm_gprofng_archive_name, .context = &r->archive}};
    sm_status status = read_files(r, m, &process);
    sm_gprofng_process_fini(&process);
    return status;
}

static sm_status read_experiment(reader *r, const char *folder)
{
    SM_TRY(add_member(r, folder));
    SM_TRY(add_descendants(r, folder));
    /* A descendant that is read by itself has its archives in the folder above. */
    SM_TRY(keep_path(r, folder, "archives", &r->archive.folder));
    if (access(r->archive.folder, F_OK) != 0)
        SM_TRY(keep_path(r, folder, "../archives", &r->archive.folder));
    SM_TRY(describe(r));
    for (unsigned kind = 0; kind <= SM_GPROFNG_OTHER; kind++)
        SM_TRY(declare_kind(r, (sm_gprofng_kind)kind));
    for (size_t i = 0; i < r->members.count; i++)
        SM_TRY(read_member(r, &r->members.at[i]));
    r->sink->name = folder;
    return r->members.at[0].log.has_ended ? SM_OK : sm_sink_damage(r->sink, &unfinished);
}

static sm_status read_folder(void *state, sm_sink *sink, const char *folder)
{
    (void)state;
    const char *name = sink->name;
    reader r = {sink, .archive.sink = sink};
    sm_status status = read_experiment(&r, folder);
    sink->name = name;
    for (size_t i = 0; i < r.members.count; i++)
        sm_gprofng_log_fini(&r.members.at[i].log);
    SM_VEC_FINI(&r.members);
    sm_arena_fini(&r.folders);
    sm_gprofng_archive_fini(&r.archive);
    sm_buffer_fini(&r.path);
    return status;
}

const sm_format sm_format_gprofng = {
    .name = "gprofng",
    .kind = SM_FOLDER,
    .detail = SM_DETAIL_ADDRESSES | SM_DETAIL_LABELS | SM_DETAIL_TIMES,
    .read_folder = read_folder,
};
