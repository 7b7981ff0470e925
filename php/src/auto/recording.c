/* Gathering samples, and turning them into a profile. Labels are known only at the end, so until then a
 * sample is three numbers in a list. */
#include "recording.h"

#include <inttypes.h>
#include <unistd.h>

#include "mill/mill.h"
#include "model/event_tables.h"
#include "model/labels.h"

enum { MAX_METRICS_IN_TABLE = 2, NS_PER_SECOND = 1000000000 };

typedef struct metric_spec {
    const char *name, *unit;
    unsigned roles;
    int64_t factor; /* its value for an amount of 1 */
} metric_spec;

void sm_old_recording_init(sm_old_recording *recording, const sm_old_recording_options *options)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *recording = (sm_old_recording){.options = *options,
                                    .capture = {.style = SM_CAPTURE_NATIVE, .max_depth = options->max_depth},
                                    .pid = getpid(),
                                    .start_ns = (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec,
                                    .began_ns = sm_clock_now_ns(SM_CLOCK_WALL)};
}

void sm_old_recording_fini(sm_old_recording *recording)
{
    sm_profile *profile = recording->capture.profile;
    sm_capture_fini(&recording->capture);
    sm_profile_free(profile);
    recording->capture.profile = NULL;
    SM_VEC_FINI(&recording->ticks);
    SM_VEC_FINI(&recording->allocations);
}

static sm_status need_profile(sm_old_recording *recording)
{
    if (!recording->capture.profile)
        recording->capture.profile = sm_profile_new();
    return recording->capture.profile ? SM_OK : SM_ERR_MEMORY;
}

bool sm_old_recording_is_full(const sm_old_recording *recording)
{
    size_t list_bytes = (recording->ticks.count + recording->allocations.count) * sizeof(sm_run_sample);
    return recording->capture.profile &&
           list_bytes + sm_capture_size_bytes(&recording->capture) >= recording->options.max_bytes;
}

void sm_old_recording_add_tick(sm_old_recording *recording, sm_tick tick, uint64_t now_ns)
{
    sm_run_sample sample = {.ts_ns = (int64_t)(now_ns - recording->began_ns), .amount = (int64_t)tick.count};
    if (!need_profile(recording) && !sm_capture_stack(&recording->capture, &tick, &sample.stack))
        (void)SM_VEC_PUSH(&recording->ticks, sample);
}

void sm_old_recording_add_allocation(sm_old_recording *recording, int64_t bytes)
{
    sm_old_recording_samples *list = &recording->allocations;
    sm_run_sample sample = {.ts_ns = (int64_t)(sm_clock_now_ns(SM_CLOCK_WALL) - recording->began_ns),
                            .amount = bytes};
    /* Only a tick can end a full run. Until it comes, bytes add up in one sample without a stack. */
    bool is_full = sm_old_recording_is_full(recording);
    if (is_full && list->count && !list->at[list->count - 1].stack.row)
        list->at[list->count - 1].amount += bytes;
    else if (is_full ||
             (!need_profile(recording) && !sm_capture_stack(&recording->capture, NULL, &sample.stack)))
        (void)SM_VEC_PUSH(list, sample);
}

static sm_status intern(sm_profile *profile, const char *text, sm_string_id *id)
{
    return sm_profile_string(profile, sm_slice_of(text), id);
}

static sm_slice slice_of_string(const zend_string *text)
{
    return (sm_slice){ZSTR_VAL(text), ZSTR_LEN(text)};
}

static sm_status fill_labels(sm_profile *profile, HashTable *labels, sm_label *next)
{
    zend_string *key;
    zval *value;
    ZEND_HASH_FOREACH_STR_KEY_VAL(labels, key, value)
    {
        SM_TRY(sm_profile_string(profile, slice_of_string(key), &next->key));
        if (Z_TYPE_P(value) == IS_STRING)
            SM_TRY(sm_profile_string(profile, slice_of_string(Z_STR_P(value)), &next->text));
        else
            next->number = Z_LVAL_P(value);
        next++;
    }
    ZEND_HASH_FOREACH_END();
    return SM_OK;
}

static sm_status intern_labels(sm_profile *profile, HashTable *labels, sm_labels_id *id)
{
    size_t count = zend_hash_num_elements(labels);
    sm_label *list = SM_NEW_ARRAY(sm_label, count);
    sm_status status = list ? fill_labels(profile, labels, list) : SM_ERR_MEMORY;
    if (!status)
        status = sm_profile_labels(profile, list, count, id);
    free(list);
    return status;
}

static sm_status add_source(sm_old_recording *recording, const char *clock_name)
{
    sm_profile *profile = recording->capture.profile;
    snprintf(recording->id, sizeof recording->id, "%016" PRIx64 "%016" PRIx64, sm_random_u64(),
             sm_random_u64());
    sm_source source = {.period = recording->options.period_ns,
                        .start_ns = recording->start_ns,
                        .duration_ns = (int64_t)(sm_clock_now_ns(SM_CLOCK_WALL) - recording->began_ns),
                        .runs = 1,
                        .detail = SM_DETAIL_LINES | SM_DETAIL_LABELS | SM_DETAIL_TIMES,
                        .has_events = true};
    sm_property id = {0};
    SM_TRY(intern(profile, recording->id, &source.path));
    SM_TRY(intern(profile, "mill", &source.format));
    SM_TRY(intern(profile, "stackmill " SM_VERSION " for PHP " PHP_VERSION, &source.producer));
    SM_TRY(
        intern(profile, "stackmill.clock and stackmill.alloc_interval choose what is sampled", &source.hint));
    SM_TRY(intern(profile, clock_name, &source.period_name));
    SM_TRY(intern(profile, "ns", &source.period_unit));
    SM_TRY(intern(profile, "run_id", &id.key));
    id.text = source.path;
    profile->run_count = 1;
    SM_TRY(SM_VEC_PUSH(&profile->properties, id));
    return SM_VEC_PUSH(&profile->sources, source);
}

static sm_status add_metric(sm_profile *profile, uint32_t table, const metric_spec *spec, uint32_t *cell)
{
    sm_metric metric = {.roles = spec->roles};
    sm_offer offer = {.metric = {(uint32_t)profile->metrics.count}};
    SM_TRY(intern(profile, spec->name, &metric.name));
    SM_TRY(intern(profile, spec->unit, &metric.unit));
    SM_TRY(SM_VEC_PUSH(&profile->metrics, metric));
    SM_TRY(SM_VEC_PUSH(&profile->offers, offer));
    return sm_events_add_metric(profile, table, offer.metric, cell);
}

/* What PHP does before the script starts and after it ends goes to a frame of its own. */
static sm_status name_root(sm_profile *profile, sm_stack_id *stack)
{
    sm_frame_id frame;
    if (stack->row)
        return SM_OK;
    SM_TRY(sm_profile_frame_named(profile, SM_SLICE("[php]"), &frame));
    return sm_profile_stack(profile, SM_STACK_ROOT, frame, stack);
}

/* Adds the metrics, which end with an empty one, and each sample as a row and to the sums. */
static sm_status fill_table(const sm_old_recording *recording, uint32_t table,
                            const sm_old_recording_samples *samples, const metric_spec *metrics,
                            sm_labels_id labels)
{
    sm_profile *profile = recording->capture.profile;
    uint32_t first_metric = (uint32_t)profile->metrics.count, cell_of[MAX_METRICS_IN_TABLE], count = 0;
    for (; metrics[count].name; count++)
        SM_TRY(add_metric(profile, table, &metrics[count], &cell_of[count]));
    int64_t cells[SM_EVENT_COMMON + SM_SAMPLE_CELLS + MAX_METRICS_IN_TABLE] = {
        [SM_EVENT_PID] = recording->pid,
        [SM_EVENT_TID] = gettid(),
        [SM_EVENT_THREAD_INDEX] = 1,
        [SM_EVENT_LABELS] = labels.row,
        [SM_EVENT_RUN] = 1,
        [SM_EVENT_COMMON + SM_SAMPLE_CPU_ID] = SM_NULL};
    for (size_t i = 0; i < samples->count; i++) {
        sm_run_sample sample = samples->at[i];
        uint32_t row;
        SM_TRY(name_root(profile, &sample.stack));
        SM_TRY(sm_profile_row(profile, SM_PART_SAMPLES, (sm_sum_key){sample.stack, labels, 0}, &row));
        cells[SM_EVENT_TS] = sample.ts_ns;
        cells[SM_EVENT_STACK] = sample.stack.row;
        for (uint32_t m = 0; m < count; m++) {
            int64_t value = sample.amount * metrics[m].factor;
            cells[SM_EVENT_COMMON + cell_of[m]] = value;
            SM_TRY(sm_profile_add(profile, SM_PART_SAMPLES, row, (sm_metric_id){first_metric + m}, value));
        }
        SM_TRY(sm_events_append(&profile->tables.at[table], cells));
    }
    return SM_OK;
}

/* Labels belong to samples. A request too short for any would lose them, and a store its place in every mean.
 */
static sm_status keep_labels_as_properties(sm_profile *profile, sm_labels_id set)
{
    sm_buffer text = {0};
    sm_property property = {0};
    sm_status status = intern(profile, "label", &property.key);
    for (; set.row && !status; set = profile->labels.at[set.row].rest) {
        const sm_label *label = &profile->labels.at[set.row];
        text.count = 0;
        sm_buffer_add(&text, sm_profile_text(profile, label->key));
        sm_buffer_char(&text, '=');
        sm_label_print(&text, profile, label);
        status =
            text.status ? text.status : sm_profile_string(profile, sm_buffer_slice(&text), &property.text);
        if (!status)
            status = SM_VEC_PUSH(&profile->properties, property);
    }
    sm_buffer_fini(&text);
    return status;
}

sm_status sm_old_recording_encode(sm_old_recording *recording, HashTable *labels, sm_buffer *file)
{
    bool is_cpu = recording->options.clock == SM_CLOCK_CPU;
    const metric_spec of_ticks[] = {{is_cpu ? "cpu" : "wall", "ns", SM_ROLE_TIME | (is_cpu ? SM_ROLE_CPU : 0),
                                     recording->options.period_ns},
                                    {"samples", "count", 0, 1},
                                    {0}};
    const metric_spec of_allocations[] = {{"alloc_space", "bytes", SM_ROLE_ALLOC_SPACE, 1}, {0}};
    SM_TRY(need_profile(recording));
    sm_profile *profile = recording->capture.profile;
    sm_labels_id set;
    uint32_t table;
    SM_TRY(add_source(recording, of_ticks->name));
    SM_TRY(intern_labels(profile, labels, &set));
    if (!recording->ticks.count && !recording->allocations.count)
        SM_TRY(keep_labels_as_properties(profile, set));
    SM_TRY(sm_events_declare(profile, SM_TABLE_SAMPLES, &table));
    SM_TRY(fill_table(recording, table, &recording->ticks, of_ticks, set));
    if (recording->options.has_allocations) {
        SM_TRY(sm_events_declare_other(profile, SM_SLICE("allocations"), &table));
        SM_TRY(fill_table(recording, table, &recording->allocations, of_allocations, set));
    }
    return sm_mill_encode(profile, NULL, file);
}
