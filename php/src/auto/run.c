/* Gathering a run's samples, and deciding when to write them and whether to keep them. */
#include "run.h"

#include <inttypes.h>

#include "../log.h"
#include "base/dates.h"
#include "mill/mill.h"
#include "model/labels.h"
#include "origin.h"
#include "sampling/recording_profile.h"

enum {
    NS_PER_MS = 1000000,
    FIRST_SERVER_ERROR = 500,
    /* Each checkpoint writes its whole part again, so a part that has grown to this is closed. */
    MAX_CHECKPOINT_BYTES = 32 * 1024
};

/* PHP's own peak is exact, but it tells only of a part in which it has risen. */
static int64_t read_memory(sm_php_run *run, uint64_t now_ns)
{
    if (!run->heap)
        return 0;
    size_t bytes = run->heap->size, peak_bytes = run->heap->peak;
    int64_t most = (int64_t)(peak_bytes > run->seen_peak_bytes ? peak_bytes : bytes);
    run->seen_peak_bytes = peak_bytes;
    if (most > run->part.peak.memory_bytes)
        run->part.peak = (sm_recorded_sample){(int64_t)(now_ns - run->part_began_ns), .memory_bytes = most};
    return (int64_t)bytes;
}

static void begin_part(sm_php_run *run, uint64_t now_ns)
{
    sm_profile *old = run->sampler.profile;
    run->sampler.profile = NULL;
    sm_sampler_reset(&run->sampler);
    if (sm_span_log_has_open(&run->spans))
        (void)sm_sampler_need_profile(&run->sampler);
    run->part.profile = run->sampler.profile;
    sm_span_log_carry_on(&run->spans, old, now_ns);
    sm_profile_free(old);
    sm_recording_clear(&run->part);
    run->part.start_ns += (int64_t)(now_ns - run->part_began_ns);
    run->part_began_ns = run->saved_ns = now_ns;
    run->part_number++;
}

static bool is_slow(const sm_php_run *run, uint64_t now_ns)
{
    return run->settings.slow_ms && now_ns - run->began_ns >= (uint64_t)run->settings.slow_ms * NS_PER_MS;
}

/* NULL if, so far, it would be kept only for failing. */
static const char *reason_to_keep(const sm_php_run *run, uint64_t now_ns)
{
    return run->choice == SM_CHOSEN_AT_RANDOM    ? SM_KEPT_AT_RANDOM
           : run->choice == SM_CHOSEN_BY_TRIGGER ? "trigger"
           : is_slow(run, now_ns)                ? "slow"
                                                 : NULL;
}

/* Labels belong to samples. A request too short for any would lose them, and a store its place in every mean.
 */
static sm_status keep_labels_as_properties(sm_profile *profile, sm_labels_id set)
{
    sm_buffer text = {0};
    sm_status status = SM_OK;
    for (; set.row && !status; set = profile->labels.at[set.row].rest) {
        const sm_label *label = &profile->labels.at[set.row];
        text.count = 0;
        sm_buffer_add(&text, sm_profile_text(profile, label->key));
        sm_buffer_char(&text, '=');
        sm_label_print(&text, profile, label);
        status =
            text.status ? text.status : sm_profile_add_property(profile, "label", sm_buffer_slice(&text));
    }
    sm_buffer_fini(&text);
    return status;
}

static sm_status add_note(sm_profile *profile, bool applies, const char *kind, const char *text)
{
    sm_damage note = {.is_note = true, .count = 1};
    if (!applies)
        return SM_OK;
    SM_TRY(sm_profile_string(profile, sm_slice_of(kind), &note.kind));
    SM_TRY(sm_profile_string(profile, sm_slice_of(text), &note.text));
    return sm_profile_damage(profile, note);
}

static sm_status add_notes(const sm_php_run *run, sm_profile *profile)
{
    SM_TRY(add_note(profile, run->has_xdebug, "xdebug",
                    "Xdebug was on, which slows every call and so changes the shares; set XDEBUG_MODE=off"));
    SM_TRY(add_note(profile, run->spans.has_dropped_rows, "dropped_spans",
                    "there were too many calls to list: the rows of short ones were dropped from the table "
                    "`spans`, but their counts and times are exact"));
    return add_note(profile, run->spans.names.has_overflowed, "many_texts",
                    "there were too many different queries or URLs to name: the rest are counted as (other)");
}

/* How a part stands when it is written. */
typedef enum part_state { PART_OPEN, PART_CLOSED, PART_FINAL } part_state;

/* A span that outlasts a part gives that its time, and has its row in the part where it ends. */
static sm_status fill_profile(sm_php_run *run, uint64_t now_ns, part_state state, sm_labels_id labels)
{
    sm_recording *part = &run->part;
    size_t spans = part->spans.count, pieces = part->pieces.count;
    read_memory(run, now_ns);
    if (run->allocations)
        SM_TRY(sm_allocations_export(run->allocations, part, run->part_began_ns));
    sm_span_log_add_open(&run->spans, now_ns, state == PART_CLOSED);
    sm_status status =
        sm_recording_fill_profile(part, run->id, "stackmill " SM_VERSION " for PHP " PHP_VERSION,
                                  (int64_t)(now_ns - run->part_began_ns), labels);
    part->spans.count = spans;
    part->pieces.count = pieces;
    return status;
}

static sm_status encode_part(sm_php_run *run, uint64_t now_ns, const char *kept, sm_outcome outcome,
                             part_state state, sm_buffer *file)
{
    bool is_final = state == PART_FINAL;
    sm_php_labels_set_text(&run->labels, SM_SLICE(SM_LABEL_KEPT), sm_slice_of(kept ? kept : "failed"));
    sm_php_labels_set_text(&run->labels, SM_SLICE(SM_LABEL_OUTCOME), sm_slice_of(sm_outcome_name(outcome)));
    SM_TRY(sm_sampler_need_profile(&run->sampler));
    sm_profile *profile = run->part.profile = run->sampler.profile;
    sm_labels_id set;
    SM_TRY(sm_php_labels_intern(run->own_labels, &run->labels, profile, &set));
    SM_TRY(fill_profile(run, now_ns, state, set));
    SM_TRY(sm_profile_add_property(profile, SM_PROPERTY_RUN_ID, sm_slice_of(run->id)));
    if (*run->trace_id)
        SM_TRY(sm_profile_add_property(profile, SM_PROPERTY_TRACE_ID, sm_slice_of(run->trace_id)));
    if (is_slow(run, now_ns))
        SM_TRY(sm_profile_add_property(profile, SM_PROPERTY_SLOW, SM_SLICE("1")));
    if (!is_final || run->part_number > 1) {
        char number[16];
        snprintf(number, sizeof number, "%" PRIu32, run->part_number);
        SM_TRY(sm_profile_add_property(profile, SM_PROPERTY_PART, sm_slice_of(number)));
    }
    if (!is_final)
        SM_TRY(sm_profile_add_property(profile, SM_PROPERTY_UNFINISHED, SM_SLICE("1")));
    if (run->allocations) {
        char id[sizeof(uint64_t) * 2 + 1];
        snprintf(id, sizeof id, "%016" PRIx64, sm_allocations_heap_id(run->allocations));
        SM_TRY(sm_profile_add_property(profile, SM_PROPERTY_HEAP_ID, sm_slice_of(id)));
    }
    if (!profile->parts[SM_PART_SAMPLES].keys.count)
        SM_TRY(keep_labels_as_properties(profile, set));
    SM_TRY(add_notes(run, profile));
    /* An earlier checkpoint leaves its labels in the dictionaries, and a torn stack anything at all. */
    const sm_zend_walker *walker = run->sampler.walker;
    bool has_leftovers =
        run->saved_ns != run->part_began_ns || (walker && sm_zend_walker_has_read_torn(walker));
    return has_leftovers ? sm_mill_encode(profile, NULL, file) : sm_mill_encode_hastily(profile, file);
}

static bool is_full(const sm_php_run *run)
{
    return sm_recording_size_bytes(&run->part) + sm_sampler_size_bytes(&run->sampler) +
               (run->allocations ? sm_allocations_new_bytes(run->allocations) : 0) >=
           (size_t)run->settings.max_memory;
}

/* On the helper thread, with the lock. It gives that up while it writes, so that PHP never waits for the
 * disk. */
static void write_checkpoint(sm_php_run *run, uint64_t now_ns, bool closes_part)
{
    const char *kept = reason_to_keep(run, now_ns);
    sm_outcome outcome = run->outcome;
    /* PHP exits by itself if a call is still blocked at `hard_timeout`. */
    if (!outcome)
        outcome = atomic_load((const atomic_bool *)run->timed_out) ? SM_OUTCOME_TIMEOUT : SM_OUTCOME_KILLED;
    sm_buffer file = {0};
    sm_status status = encode_part(run, now_ns, kept, outcome, closes_part ? PART_CLOSED : PART_OPEN, &file);
    if (!closes_part && file.count >= MAX_CHECKPOINT_BYTES) {
        closes_part = true;
        if (sm_span_log_has_open(&run->spans)) {
            file.count = 0;
            status = encode_part(run, now_ns, kept, outcome, PART_CLOSED, &file);
        }
    }
    run->saved_ns = now_ns;
    if (closes_part)
        begin_part(run, now_ns);
    if (closes_part && run->allocations)
        sm_allocations_carry_on(run->allocations);
    pthread_mutex_unlock(&run->sampler.lock);
    if (!status)
        sm_run_files_checkpoint(&run->files, sm_buffer_slice(&file));
    if (closes_part)
        sm_run_files_close_part(&run->files);
    sm_buffer_fini(&file);
    pthread_mutex_lock(&run->sampler.lock);
}

static bool on_sample(sm_sampler *sampler, sm_sample sample)
{
    sm_php_run *run = sampler->context;
    uint64_t now_ns = sample.wall_ns, age_ns = now_ns - run->part_began_ns;
    sm_recorded_sample tick = {(int64_t)age_ns, sample.periods, sample.cpu_periods, sample.stack,
                               .memory_bytes = read_memory(run, now_ns)};
    run->part.profile = sampler->profile;
    sm_span_log_tick(&run->spans, &tick, now_ns, sample.is_late);
    (void)sm_recording_add_ticks(&run->part, tick);
    if (!sampler->timer.owner)
        return false;
    uint64_t rotate_ns = (uint64_t)run->settings.rotate_seconds * SM_NS_PER_S;
    bool closes_part = is_full(run) || (rotate_ns && age_ns >= rotate_ns);
    /* The next tick can be two periods away. */
    bool is_due = now_ns + 2 * (uint64_t)run->part.period_ns - run->saved_ns >
                  (uint64_t)run->settings.checkpoint_ms * NS_PER_MS;
    if (closes_part || (is_due && (run->settings.failed_per_minute || reason_to_keep(run, now_ns))))
        write_checkpoint(run, now_ns, closes_part);
    return sm_run_files_has_news(&run->files);
}

static void on_safe_point(sm_sampler *sampler)
{
    sm_php_run *run = sampler->context;
    sm_run_files_log_news(&run->files);
}

sm_status sm_php_run_walk_here(sm_php_run *run, sm_stack_id *stack)
{
    sm_status status = sm_sampler_walk_here(&run->sampler, stack);
    run->part.profile = run->sampler.profile;
    return status;
}

void sm_php_run_mark_response(sm_php_run *run)
{
    pthread_mutex_lock(&run->sampler.lock);
    run->sampler.thread.root = "[after response]";
    pthread_mutex_unlock(&run->sampler.lock);
}

/* In a forked child this begins a run of its own: what came before is its parent's to write. */
static void start_afresh(sm_sampler *sampler)
{
    sm_php_run *run = sampler->context;
    uint64_t id_high = sm_random_u64();
    snprintf(run->id, sizeof run->id, "%016" PRIx64 "%016" PRIx64, id_high, sm_random_u64());
    sm_run_files_begin(&run->files, run->id, id_high);
    run->pid = getpid();
    run->part.threads.at[0] = (sm_recorded_thread){run->pid, gettid()};
    run->part.start_ns = sm_clock_ns(CLOCK_REALTIME);
    run->began_ns = run->part_began_ns = sm_clock_now_ns(SM_CLOCK_WALL);
    run->part_number = 0;
    sm_span_log_fini(&run->spans);
    run->spans = (sm_span_log){&run->part, .ticked_ns = run->began_ns};
    run->seen_peak_bytes = zend_memory_peak_usage(false);
    if (run->settings.alloc_interval)
        run->allocations = sm_allocations_join(&run->settings, &sampler->thread);
    begin_part(run, run->began_ns);
}

static void free_run(sm_php_run *run)
{
    if (run->allocations)
        sm_allocations_leave(run->allocations);
    sm_span_log_fini(&run->spans);
    sm_sampler_reset(&run->sampler);
    run->part.profile = NULL;
    sm_recording_fini(&run->part);
    sm_php_labels_fini(&run->labels);
    sm_run_files_fini(&run->files);
}

bool sm_php_run_begin(sm_php_run *run, sm_choice choice, const sm_php_labels *own_labels)
{
    const sm_settings *settings = sm_settings_now();
    *run = (sm_php_run){.sampler = {on_sample, on_safe_point, start_afresh, run, SM_ZEND_NATIVE,
                                    (uint32_t)settings->max_depth, &run->spans.marks,
                                    .lock = PTHREAD_MUTEX_INITIALIZER},
                        .choice = choice,
                        .settings = *settings,
                        .own_labels = own_labels,
                        .timed_out = &EG(timed_out),
                        .has_xdebug = sm_settings_has_xdebug(),
                        .heap = sm_php_heap_find(),
                        .part = {.period_ns = SM_NS_PER_S / settings->frequency,
                                 .prefers_cpu = strcmp(settings->clock, "cpu") == 0,
                                 .is_from_inside = true,
                                 .has_allocations = settings->alloc_interval > 0}};
    sm_run_files_init(&run->files, sm_settings_base_dir(), settings->output_dir,
                      (uint64_t)settings->max_dir_size);
    sm_origin_label(&run->labels, settings->service);
    sm_origin_find_trace_id(run->trace_id);
    if (!SM_VEC_COVER(&run->part.threads, 1)) {
        start_afresh(&run->sampler);
        if (sm_sampler_start(&run->sampler, (uint64_t)run->part.period_ns)) {
            sm_outcome_watch(&run->outcome);
            return true;
        }
    }
    sm_log_once("cannot start the sampler's thread");
    free_run(run);
    return false;
}

static void write_last_part(sm_php_run *run, bool is_wanted)
{
    uint64_t now_ns = sm_clock_now_ns(SM_CLOCK_WALL);
    const char *kept = reason_to_keep(run, now_ns);
    int status = sm_origin_status();
    bool has_failed = run->outcome || status >= FIRST_SERVER_ERROR;
    if (!is_wanted || !(kept || (has_failed && sm_outcome_may_keep_failure(
                                                   (unsigned long)run->settings.failed_per_minute)))) {
        sm_run_files_delete(&run->files);
        return;
    }
    if (status)
        sm_php_labels_set_number(&run->labels, SM_SLICE("status"), status);
    sm_buffer file = {0};
    if (!encode_part(run, now_ns, kept, run->outcome, PART_FINAL, &file))
        sm_run_files_write(&run->files, sm_buffer_slice(&file));
    sm_buffer_fini(&file);
}

void sm_php_run_end(sm_php_run *run, bool is_wanted)
{
    int saved = errno;
    sm_outcome_watch(NULL);
    sm_sampler_stop(&run->sampler);
    if (run->pid == getpid())
        write_last_part(run, is_wanted);
    sm_run_files_log_news(&run->files);
    free_run(run);
    errno = saved;
}
