/* From what a question is about to what must be read for it. */
#include "load/detail.h"

#include "analysis/heap/columns.h"
#include "filter/where.h"
#include "model/labels.h"

bool sm_load_wants_peak(const sm_load_options *options)
{
    return options->metric && strcmp(options->metric, SM_HEAP_PEAK_METRIC) == 0;
}

bool sm_load_wants_fair_runs(const sm_load_options *options)
{
    return (options->mean || options->is_diff) && !options->run_ids.count;
}

bool sm_load_looks_at_frames(const sm_load_options *options)
{
    bool looks =
        options->is_for_sql || options->frames.no_inline || options->renames.count || options->symbols.count;
    for (sm_frame_rule rule = 0; rule < SM_FRAME_RULES; rule++)
        looks |= options->frames.patterns[rule].count > 0;
    return looks;
}

bool sm_load_changes_runs(const sm_load_options *options)
{
    return options->read.where || options->store.labels.count || sm_load_looks_at_frames(options) ||
           sm_load_option_on_sums(options) || options->demangle;
}

static const char *option_against_events(const sm_load_options *options)
{
    return options->prunes        ? "prune"
           : options->root_label  ? "root-label"
           : options->keeps.count ? "keep"
                                  : NULL;
}

sm_status sm_load_check_events_fit(const sm_load_options *options, sm_error *error)
{
    const char *option = option_against_events(options);
    return option ? sm_fail(error, SM_ERR_ARGUMENT, "--%s works on sums, and this output keeps single events",
                            option)
                  : SM_OK;
}

static sm_status choose_run_keys(sm_load_detail *detail, const sm_load_options *options)
{
    SM_TRY(SM_VEC_PUSH(&detail->run_keys, SM_SLICE(SM_LABEL_KEPT)));
    if (options->is_diff)
        SM_TRY(SM_VEC_PUSH(&detail->run_keys, SM_SLICE(SM_LABEL_PATH)));
    if (options->label.size)
        SM_TRY(SM_VEC_PUSH(&detail->run_keys, options->label));
    for (size_t i = 0; i < options->run_keys.count; i++)
        SM_TRY(SM_VEC_PUSH(&detail->run_keys, options->run_keys.at[i]));
    detail->read.of_runs.keys = (sm_label_keys){detail->run_keys.at, detail->run_keys.count};
    return SM_OK;
}

static sm_status choose_run_detail(sm_load_detail *detail, const sm_load_options *options, size_t input_count,
                                   bool can_reload)
{
    sm_run_options *of_runs = &detail->read.of_runs;
    bool exports_runs = options->exports_runs && (detail->read.runs || options->run_ids.count);
    bool wants_all = options->slowest_percent.digits || (options->is_of_runs && !options->run_keys.at) ||
                     (exports_runs && !sm_load_changes_runs(options));
    of_runs->wants_times = exports_runs;
    if (wants_all)
        of_runs->detail = SM_RUNS_IDENTIFIED;
    else if (options->mean || options->is_diff || options->is_of_runs || detail->filters_later)
        of_runs->detail = SM_RUNS_KEYED;
    of_runs->only_totals = options->is_of_runs && !sm_load_looks_at_frames(options) && !detail->filters_later;
    /* Unfair runs go as they are read, so that a mean need not keep runs apart. If that leaves none, the
     * files are read again, which several inputs with a pipe among them cannot be. */
    bool is_alone = input_count == 1;
    detail->read.runs |= options->run_ids.count || (options->mean && !is_alone && !can_reload);
    if (sm_load_wants_fair_runs(options) && !detail->read.runs && detail->filters_later)
        detail->read.runs = true;
    else if (sm_load_wants_fair_runs(options) && !detail->read.runs)
        detail->unfair = is_alone ? SM_DROP_UNFAIR_BESIDE_FAIR : SM_DROP_UNFAIR;
    bool exports_labels = options->is_for_export && detail->read.labels && !options->mean;
    return wants_all || detail->filters_later || exports_labels ? SM_OK : choose_run_keys(detail, options);
}

sm_status sm_load_detail_choose(sm_load_detail *detail, const sm_load_options *options, size_t input_count,
                                bool can_reload, sm_error *error)
{
    sm_read_options *read = &detail->read;
    bool is_store = options->store.location != NULL;
    if (options->is_diff && (options->mean || options->weights))
        return sm_fail(error, SM_ERR_ARGUMENT, "--diff keeps runs apart, so it takes no mean");
    read->labels |= options->root_label || options->label.size;
    read->lines |= options->frames.no_inline; /* which marks inlined frames */
    read->addresses_only_to_name = options->symbols.count && !read->addresses;
    read->addresses |= options->symbols.count > 0;
    read->runs |= options->is_diff || (options->root_label && strcmp(options->root_label, "source") == 0) ||
                  (!is_store && options->mean && options->label.size) ||
                  (options->exports_runs && input_count == 1);
    bool views_stored_runs = is_store && options->is_for_viewer && options->run_ids.count;
    read->labels |= views_stored_runs;
    if (((options->keeps_events_of_pipe && !can_reload) || views_stored_runs) && !options->is_diff &&
        !sm_load_option_on_sums(options))
        read->events = SM_EVENTS_KEEP;
    if (read->events == SM_EVENTS_KEEP)
        SM_TRY(sm_load_check_events_fit(options, error));
    if ((sm_load_wants_peak(options) || options->is_for_heap) && !option_against_events(options)) {
        /* What a filter leaves has a peak of its own, which only a replay can find. */
        read->events_only_for_peak = !read->events && !read->where &&
                                     !options->frames.patterns[SM_FOCUS].count &&
                                     !options->frames.patterns[SM_IGNORE].count;
        read->events = SM_EVENTS_KEEP;
    }
    /* Frames get their names, and runs their numbers, only once all is read. */
    detail->filters_later =
        read->where && !is_store &&
        (options->symbols.count || (input_count > 1 && sm_where_tests(NULL, read->where, SM_EVENT_RUN)));
    return choose_run_detail(detail, options, input_count, can_reload);
}
