/* From a command line to plain options, and from a dataset to the terminal. */
#include "cli/session.h"

#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "model/copy.h"
#include "model/runs.h"
#include "store/folder/layout.h"

static sm_status read_reading(const sm_args *args, sm_read_options *read, sm_error *error)
{
    bool all = sm_args_has(args, SM_OPT_ALL);
    read->format = sm_args_text(args, SM_OPT_FROM);
    read->where = sm_args_text(args, SM_OPT_WHERE);
    read->strict = sm_args_has(args, SM_OPT_STRICT);
    read->perf = (sm_perf_naming){.pid = sm_args_has(args, SM_OPT_PID),
                                  .tid = sm_args_has(args, SM_OPT_TID),
                                  .kernel = all || sm_args_has(args, SM_OPT_KERNEL),
                                  .jit = all || sm_args_has(args, SM_OPT_JIT),
                                  .addresses = sm_args_has(args, SM_OPT_ADDRS),
                                  .event = sm_args_text(args, SM_OPT_EVENT_FILTER)};
    enum { MAX_CHUNK_BYTES = 1 << 30, MAX_JOBS = 4096 };
    const char *chunk = getenv("STACKMILL_CHUNK_BYTES");
    uint64_t chunk_bytes = 0;
    if (chunk && (!sm_parse_u64(sm_slice_of(chunk), &chunk_bytes) || chunk_bytes > MAX_CHUNK_BYTES))
        return sm_fail(error, SM_ERR_ARGUMENT, "STACKMILL_CHUNK_BYTES must be a number up to %d, not '%s'",
                       MAX_CHUNK_BYTES, chunk);
    read->chunk_bytes = chunk_bytes;
    return sm_args_number(args, SM_OPT_JOBS, 0, MAX_JOBS, &read->threads, error);
}

sm_status sm_session_read_options(sm_session *session)
{
    const sm_args *args = &session->args;
    const sm_words *values = args->values;
    session->is_quiet = sm_args_has(args, SM_OPT_QUIET);
    session->options = (sm_load_options){
        .inputs = args->operands,
        .store = {.service = sm_args_text(args, SM_OPT_SERVICE),
                  .since = sm_args_text(args, SM_OPT_SINCE),
                  .until = sm_args_text(args, SM_OPT_UNTIL),
                  .sides = {sm_args_text(args, SM_OPT_BEFORE), sm_args_text(args, SM_OPT_AFTER)},
                  .labels = values[SM_OPT_LABEL],
                  .now_s = time(NULL)},
        .run_ids = values[SM_OPT_RUN],
        .output = session->output.target,
        .drops_secrets = sm_args_has(args, SM_OPT_OUTPUT),
        .normalize = sm_args_has(args, SM_OPT_NORMALIZE),
        .mean = sm_args_has(args, SM_OPT_MEAN) || sm_args_has(args, SM_OPT_WEIGHTS),
        .weights = sm_args_text(args, SM_OPT_WEIGHTS),
        .metric = sm_args_text(args, SM_OPT_METRIC),
        .table = sm_args_text(args, SM_OPT_TABLE),
        .symbols = values[SM_OPT_SYMBOLS],
        .split_recursion = sm_args_has(args, SM_OPT_SPLIT_RECURSION),
        .root_label = sm_args_text(args, SM_OPT_ROOT_LABEL),
        .renames = values[SM_OPT_RENAME],
        .frames = {{values[SM_OPT_FOCUS], values[SM_OPT_IGNORE], values[SM_OPT_HIDE], values[SM_OPT_SHOW]},
                   .no_inline = sm_args_has(args, SM_OPT_NO_INLINE)},
        .prunes = sm_args_has(args, SM_OPT_PRUNE),
        .keeps = values[SM_OPT_KEEP],
        .demangle = args->last_word[SM_OPT_DEMANGLE] > args->last_word[SM_OPT_NO_DEMANGLE]};
    SM_TRY(sm_args_percent(args, SM_OPT_PRUNE, true, &session->options.prune_percent, &session->error));
    return read_reading(args, &session->options.read, &session->error);
}

sm_status sm_session_take_operand(sm_session *session, const char *missing, const char **operand)
{
    sm_words *inputs = &session->options.inputs;
    if (!inputs->count)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "%s", missing);
    *operand = *inputs->at++;
    inputs->count--;
    return SM_OK;
}

sm_status sm_session_read_table(sm_session *session, const sm_columns *columns)
{
    enum { ROWS_FOR_PEOPLE = 30 };
    static const char *const formats[] = {"table", "markdown", "tsv", "csv", "json", NULL};
    const sm_args *args = &session->args;
    unsigned format = SM_AS_TABLE;
    SM_TRY(sm_args_choice(args, SM_OPT_FORMAT, formats, &format, &session->error));
    session->style.format = (sm_table_format)format;
    if (format == SM_AS_TABLE) {
        session->style.width = sm_terminal_width(session->output.file);
        session->style.colour = sm_terminal_wants_colour(session->output.file);
        /* Tables are always UTF-8. This tells wcwidth() so. */
        setlocale(LC_CTYPE, "C.UTF-8");
    }
    bool for_people = sm_table_is_for_people(&session->style);
    if (for_people)
        sm_session_for_people(session);
    uint32_t limit = for_people ? ROWS_FOR_PEOPLE : 0;
    SM_TRY(sm_args_number(args, SM_OPT_ROWS, 0, UINT32_MAX, &limit, &session->error));
    session->page =
        (sm_page){.limit = limit, .match = sm_args_text(args, SM_OPT_MATCH), .for_people = for_people};
    const char *order = sm_args_text(args, SM_OPT_SORT);
    return order && columns ? sm_order_parse(&session->page.order, *columns, order, &session->error) : SM_OK;
}

sm_status sm_session_read_grouping(sm_session *session, sm_group_by *by, bool *by_stack)
{
    enum { STACK = SM_COUNT(sm_group_by_names) };
    const char *text = sm_args_text(&session->args, SM_OPT_BY), *keys[STACK + 2] = {NULL};
    memcpy(keys, sm_group_by_names, sizeof sm_group_by_names);
    keys[STACK] = by_stack ? "stack" : NULL;
    sm_slice label = sm_slice_of(text ? text : "");
    unsigned key = sm_slice_skip(&label, "label:") && label.size ? SM_BY_LABEL : SM_BY_FUNCTION;
    if (key == SM_BY_LABEL)
        session->options.label = label;
    else
        SM_TRY(sm_args_choice(&session->args, SM_OPT_BY, keys, &key, &session->error));
    if (by_stack)
        *by_stack = key == STACK;
    *by = key == STACK ? SM_BY_FUNCTION : (sm_group_by)key;
    session->options.read.lines = *by == SM_BY_LINE || *by == SM_BY_FILE || *by == SM_BY_PACKAGE;
    return SM_OK;
}

sm_status sm_session_read_annotation(sm_session *session, const char *command, sm_store_filter *annotation)
{
    SM_TRY(sm_store_choice_filter(&session->options.store, SM_SIDES, annotation, &session->error));
    for (size_t i = 0; i < annotation->tests.count; i++) {
        if (annotation->tests.at[i].is_negated || annotation->tests.at[i].is_pattern)
            return sm_fail(&session->error, SM_ERR_ARGUMENT, "%s sets labels, so --label takes KEY=VALUE",
                           command);
    }
    return SM_OK;
}

sm_status sm_session_read_store(sm_session *session, bool is_required)
{
    const sm_args *args = &session->args;
    sm_store_choice *store = &session->options.store;
    const char *location = sm_args_text(args, SM_OPT_STORE), *misplaced;
    if (!is_required && !location && !store->service)
        return sm_store_choice_check(store, &session->error);
    if (!is_required && session->options.inputs.count)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "read either a store or '%s', not both",
                       session->options.inputs.at[0]);
    misplaced = sm_args_first_of(args, SM_OPTION_LIST(SM_OPT_FROM, SM_OPT_WEIGHTS));
    misplaced = misplaced ? misplaced : sm_args_first_of(args, sm_perf_options.ids);
    if (!is_required && misplaced)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "--%s is for files, not for a store", misplaced);
    store->location = location ? location : getenv("STACKMILL_STORE");
    if (!store->location || !*store->location)
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       "name the store with --store, or in STACKMILL_STORE");
    if (store->service && !*store->service)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "--service needs a name");
    return sm_store_choice_check(store, &session->error);
}

static sm_status read_slowest(sm_session *session)
{
    const sm_args *args = &session->args;
    sm_decimal *percent = &session->options.slowest_percent;
    const char *other = sm_args_first_of(args, SM_OPTION_LIST(SM_OPT_VS, SM_OPT_BEFORE, SM_OPT_AFTER));
    if (other)
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       "--slowest finds its own two sides, so it takes no --%s", other);
    SM_TRY(sm_args_percent(args, SM_OPT_SLOWEST, true, percent, &session->error));
    return percent->digits > 0 && percent->digits < 100 * sm_power_of_ten(percent->places)
               ? SM_OK
               : sm_fail(&session->error, SM_ERR_ARGUMENT,
                         "--slowest takes a percentage above 0 and below 100, such as 5");
}

static sm_status read_compared_label(sm_session *session)
{
    const char *text = sm_args_text(&session->args, SM_OPT_BY);
    sm_slice key = sm_slice_of(text ? text : "function");
    if (sm_slice_is(key, "function"))
        return SM_OK;
    if (!sm_slice_skip(&key, "label:") || !key.size)
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       "a comparison is --by function or --by label:KEY, not '%s'", text);
    session->options.label = key;
    return SM_OK;
}

sm_status sm_session_read_sides(sm_session *session)
{
    sm_load_options *options = &session->options;
    size_t marks = session->args.values[SM_OPT_VS].count, count = options->inputs.count;
    options->is_diff = true;
    SM_TRY(read_compared_label(session));
    if (sm_args_has(&session->args, SM_OPT_SLOWEST))
        SM_TRY(read_slowest(session));
    SM_TRY(sm_session_read_store(session, false));
    if (options->slowest_percent.digits)
        return SM_OK;
    options->earlier_inputs = marks ? session->args.operands_before[SM_OPT_VS] : 1;
    if (options->store.location && (marks || !options->store.sides[SM_BEFORE]))
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       "in a store, the two sides are --before and --after, such as version=1 or 4h..2h");
    if (options->store.sides[SM_BEFORE])
        return marks ? sm_fail(&session->error, SM_ERR_ARGUMENT, "give either --vs, or --before and --after")
                     : SM_OK;
    if (marks > 1 || !options->earlier_inputs || options->earlier_inputs >= count || (!marks && count > 2))
        return sm_fail(
            &session->error, SM_ERR_ARGUMENT,
            "diff needs two sides: BEFORE AFTER, BEFORE... --vs AFTER..., or --before and --after");
    return SM_OK;
}

void sm_session_tell(const sm_session *session, const char *label, const char *format, ...)
{
    if (session->is_quiet)
        return;
    sm_error text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    sm_terminal_message(label, text.message);
}

void sm_session_tell_damage(const sm_session *session, const sm_profile *profile)
{
    for (size_t i = 0; i < profile->damage.count; i++) {
        const sm_damage *damage = &profile->damage.at[i];
        sm_error more = {""};
        /* A note that starts with its own count needs no other. */
        if (damage->count > 1 &&
            strtoull(sm_profile_text(profile, damage->text).at, NULL, 10) != damage->count)
            sm_error_set(&more, " (and %" PRIu64 " more like it)", damage->count - 1);
        sm_session_tell(session, damage->is_note ? "note" : "warning", "%s%s%s%s",
                        sm_profile_text(profile, damage->place).at, damage->place.row ? ": " : "",
                        sm_profile_text(profile, damage->text).at, more.message);
    }
}

/* Output is no more readable than its input. */
static sm_status restrict_output(sm_session *session)
{
    const sm_store_choice *store = &session->options.store;
    sm_access access = sm_profile_access(session->dataset.sums);
    if (store->location && session->output.target)
        SM_TRY(sm_folder_access(store->location, sm_slice_of(store->service), &access, &session->error));
    return sm_output_restrict(&session->output, access, &session->error);
}

sm_status sm_session_load(sm_session *session)
{
    SM_TRY(sm_session_read_store(session, false));
    sm_load_options options = session->options;
    sm_progress progress = {0};
    if (!session->is_quiet && sm_terminal_is_capable(STDERR_FILENO)) {
        options.read.progress = sm_progress_show;
        options.read.progress_context = &progress;
    }
    sm_status status = sm_dataset_load(&session->dataset, &options, sm_error_blank(&session->error));
    sm_progress_erase(&progress);
    if (session->dataset.sums && !session->has_told_damage)
        sm_session_tell_damage(session, session->dataset.sums);
    sm_warnings_add(&session->query.warnings, &session->dataset.warnings);
    SM_TRY(status);
    sm_error_blank(&session->error);
    return restrict_output(session);
}

sm_status sm_session_query(sm_session *session)
{
    SM_TRY(sm_session_load(session));
    return sm_query_begin(&session->query, &session->dataset, NULL);
}

sm_status sm_session_print(sm_session *session)
{
    sm_session_finish(session, SM_OK);
    return sm_table_write(&session->report, &session->query.warnings, &session->style, &session->output,
                          &session->error);
}

sm_status sm_session_finish(sm_session *session, sm_status status)
{
    for (const sm_warnings *all = &session->query.warnings; session->warnings_told < all->count;)
        sm_session_tell(session, "warning", "%s", all->at[session->warnings_told++].at);
    if (status && !session->error.message[0])
        session->error = session->query.user.error;
    return status;
}

void sm_session_fini(sm_session *session)
{
    sm_output_fini(&session->output);
    sm_report_fini(&session->report);
    sm_query_fini(&session->query);
    sm_dataset_fini(&session->dataset);
    sm_args_fini(&session->args);
}

static void note(void *session, const char *text)
{
    sm_session_tell(session, "note", "%s", text);
}

static sm_status export_tables(sm_session *session)
{
    sm_sqlite_load_options(&session->options);
    SM_TRY(sm_session_load(session));
    /* The dictionaries still hold what was filtered out, and the frames that readers use until they know
     * names. */
    sm_profile *copy;
    SM_TRY(sm_profile_copy(session->dataset.owned, true, &copy));
    sm_profile_free(session->dataset.owned);
    session->dataset.sums = session->dataset.owned = copy;
    SM_TRY(sm_query_begin(&session->query, &session->dataset, NULL));
    return sm_writer_sqlite.write(&(sm_write_job){.output = &session->output,
                                                  .error = &session->error,
                                                  .note = note,
                                                  .context = session,
                                                  .query = &session->query});
}

sm_status sm_session_export(sm_session *session, const sm_writer *writer, bool with_events)
{
    sm_load_options *options = &session->options;
    sm_writer_read_options(writer, &options->read);
    bool keeps_order = (writer->capacities & SM_HOLDS_ORDER) && !sm_load_option_on_sums(options);
    if (with_events && !keeps_order)
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       sm_load_option_on_sums(options)
                           ? "--events cannot go with options that work on sums, such as --mean and --prune"
                           : "this format cannot hold events; write a .mill file");
    bool keeps_runs = sm_args_has(&session->args, SM_OPT_KEEP_RUNS);
    if (keeps_runs && (options->mean || writer->capacities != SM_HOLDS_ALL))
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       options->mean ? "a mean is one run, so it cannot go with --keep-runs"
                                     : "this format cannot hold runs; write a .mill file");
    if (writer == &sm_writer_sqlite)
        return sm_session_finish(session, export_tables(session));
    if (writer->capacities == SM_HOLDS_ALL) {
        keeps_order = with_events;
        options->read.runs = with_events || keeps_runs;
        options->exports_runs = !options->mean;
    }
    options->read.events = keeps_order ? SM_EVENTS_KEEP : SM_EVENTS_NONE;
    options->needs_events = with_events;
    options->any_metric = writer->capacities & SM_HOLDS_METRICS;
    options->is_for_export = true;
    options->drops_secrets = false; /* sm_export() does */
    SM_TRY(sm_session_finish(session, sm_session_load(session)));
    return sm_export(writer, session->dataset.owned,
                     (sm_write_job){NULL, session->dataset.metric, &session->output, &session->error, note,
                                    session, options->read.threads, .keeps_order = keeps_order});
}
