/* The innermost call comes first, as in PHP's own traces:
 *
 *     process 4711: waiting
 *       #0 flock
 *       #1 Cache::lock at /srv/Cache.php:31
 *       #2 /srv/index.php:8 */
#include "cli/attach/present_stacks.h"

#include "base/secrets.h"
#include "base/text.h"

static void add_name(sm_buffer *out, sm_slice name)
{
    sm_buffer kept = {0};
    sm_add_without_secrets(&kept, name);
    sm_buffer_printable(out, sm_buffer_slice(&kept));
    out->status = out->status ? out->status : kept.status;
    sm_buffer_fini(&kept);
}

static void add_frame(sm_buffer *out, const sm_profile *profile, sm_frame_id id)
{
    const sm_frame *frame = &profile->frames.at[id.row];
    sm_slice name = sm_profile_frame_name(profile, id),
             file = sm_profile_text(profile, sm_frame_file(profile, frame));
    add_name(out, name);
    if (file.size && !sm_slice_equal(name, file)) {
        sm_buffer_text(out, " at ");
        add_name(out, file);
    }
    if (frame->line)
        sm_buffer_printf(out, ":%u", frame->line);
}

static void add_thread(sm_buffer *out, const sm_attached_thread *thread)
{
    sm_buffer_printf(out, "process %d", thread->pid);
    if (thread->tid != thread->pid)
        sm_buffer_printf(out, ", thread %d", thread->tid);
    sm_buffer_printf(out, ": %s\n",
                     thread->is_lost                            ? "ended"
                     : sm_attached_thread_is_idle(thread)       ? "idle"
                     : !thread->stack.row                       ? "running, but not in PHP code"
                     : thread->kernel.state == SM_THREAD_ASLEEP ? "waiting"
                                                                : "running");
    const sm_profile *profile = thread->profile;
    size_t depth = 0;
    for (sm_stack_id stack = thread->stack; stack.row; stack = profile->stacks.at[stack.row].parent) {
        sm_buffer_printf(out, "  #%zu ", depth++);
        add_frame(out, profile, profile->stacks.at[stack.row].frame);
        sm_buffer_char(out, '\n');
    }
}

sm_status sm_present_stacks_write(sm_target *target, sm_buffer *out)
{
    for (size_t p = 0; p < target->processes.count; p++) {
        sm_attached_process *process = &target->processes.at[p];
        for (size_t t = 0; t < process->threads.count; t++) {
            SM_TRY(sm_attached_thread_look(&process->threads.at[t]));
            add_thread(out, &process->threads.at[t]);
        }
    }
    return out->status;
}
