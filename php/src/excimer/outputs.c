/* A log as PHP values. Keys, and the order of keys and rows, are Excimer's. */
#include <Zend/zend_smart_str.h>

#include "log.h"

static const sm_frame *frame_of(const sm_profile *profile, sm_stack_id stack)
{
    return &profile->frames.at[profile->stacks.at[stack.row].frame.row];
}

static const sm_function *function_of(const sm_profile *profile, sm_stack_id stack)
{
    return &profile->functions.at[frame_of(profile, stack)->function.row];
}

static sm_stack_id parent_of(const sm_profile *profile, sm_stack_id stack)
{
    return profile->stacks.at[stack.row].parent;
}

static void add_text(zval *array, const char *key, const sm_profile *profile, sm_string_id id)
{
    sm_slice text = sm_profile_text(profile, id);
    if (text.size)
        add_assoc_stringl(array, key, text.at, text.size);
}

static void describe_frame(const sm_profile *profile, sm_stack_id stack, zval *result)
{
    const sm_function *function = function_of(profile, stack);
    array_init(result);
    add_text(result, "file", profile, function->file);
    add_assoc_long(result, "line", frame_of(profile, stack)->line);
    add_text(result, "class", profile, function->module);
    add_text(result, "function", profile, function->link_name);
    if (function->column)
        add_assoc_long(result, "closure_line", function->line);
}

void sm_excimer_log_trace(const sm_excimer_log *log, sm_stack_id stack, zval *result)
{
    array_init(result);
    for (; stack.row; stack = parent_of(log->profile, stack)) {
        zval frame;
        describe_frame(log->profile, stack, &frame);
        add_next_index_zval(result, &frame);
    }
}

static void add_events(zval *sum, zend_long events)
{
    zend_long before = Z_TYPE_P(sum) == IS_LONG ? Z_LVAL_P(sum) : 0;
    ZVAL_LONG(sum, before + events);
}

/* Stack row => events, in order of first appearance. */
static HashTable *sum_by_stack(const sm_excimer_log *log)
{
    HashTable *sums = zend_new_array(0);
    /* A packed table would be in the order of its keys. */
    zend_hash_real_init_mixed(sums);
    for (size_t i = 0; i < log->entries.count; i++)
        add_events(zend_hash_index_lookup(sums, log->entries.at[i].stack.row), log->entries.at[i].events);
    return sums;
}

static void copy_without_spaces(char *to, sm_slice name)
{
    for (size_t i = 0; i < name.size; i++)
        to[i] = (char)(name.at[i] == ' ' || !name.at[i] ? '_' : name.at[i]);
}

/* "root;...;leaf", written from its end. */
static zend_string *join_names(const sm_profile *profile, sm_stack_id leaf)
{
    size_t size = 0;
    for (sm_stack_id stack = leaf; stack.row; stack = parent_of(profile, stack))
        size += sm_profile_text(profile, function_of(profile, stack)->name).size + (stack.row != leaf.row);
    zend_string *line = zend_string_alloc(size, false);
    char *at = ZSTR_VAL(line) + size;
    *at = '\0';
    for (sm_stack_id stack = leaf; stack.row; stack = parent_of(profile, stack)) {
        sm_slice name = sm_profile_text(profile, function_of(profile, stack)->name);
        if (stack.row != leaf.row)
            *--at = ';';
        at -= name.size;
        copy_without_spaces(at, name);
    }
    return line;
}

void sm_excimer_log_collapsed(const sm_excimer_log *log, zval *result)
{
    /* Stacks that differ only in line numbers share a line. */
    HashTable *stacks = sum_by_stack(log), *lines = zend_new_array(0);
    zend_ulong row;
    zend_string *line;
    zval *events;
    ZEND_HASH_FOREACH_NUM_KEY_VAL(stacks, row, events)
    {
        line = join_names(log->profile, (sm_stack_id){(uint32_t)row});
        add_events(zend_hash_lookup(lines, line), Z_LVAL_P(events));
        zend_string_release(line);
    }
    ZEND_HASH_FOREACH_END();

    smart_str text = {0};
    ZEND_HASH_FOREACH_STR_KEY_VAL(lines, line, events)
    {
        smart_str_append(&text, line);
        smart_str_appendc(&text, ' ');
        smart_str_append_long(&text, Z_LVAL_P(events));
        smart_str_appendc(&text, '\n');
    }
    ZEND_HASH_FOREACH_END();
    zend_array_destroy(stacks);
    zend_array_destroy(lines);
    ZVAL_STR(result, smart_str_extract(&text));
}

/* The sums of all functions with one name. */
typedef struct name_total {
    zend_long self, inclusive;
    sm_stack_id first;     /* where the name was first met */
    sm_stack_id last_leaf; /* the last stack counted in `inclusive`, so that recursion counts once */
    uint32_t rank;         /* in order of first meeting, from 1 */
} name_total;

static void count_stack(const sm_profile *profile, sm_stack_id leaf, zend_long events, name_total *by_name,
                        uint32_t *met)
{
    for (sm_stack_id stack = leaf; stack.row; stack = parent_of(profile, stack)) {
        name_total *total = &by_name[function_of(profile, stack)->name.row];
        if (!total->rank)
            *total = (name_total){.first = stack, .rank = ++*met};
        total->self += stack.row == leaf.row ? events : 0;
        total->inclusive += total->last_leaf.row != leaf.row ? events : 0;
        total->last_leaf = leaf;
    }
}

static int compare_totals(const void *left, const void *right)
{
    const name_total *a = left, *b = right;
    if (a->inclusive != b->inclusive)
        return a->inclusive > b->inclusive ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

void sm_excimer_log_by_function(const sm_excimer_log *log, zval *result)
{
    const sm_profile *profile = log->profile;
    array_init(result);
    if (!profile)
        return;
    name_total *totals = ecalloc(profile->strings.count, sizeof *totals);
    HashTable *stacks = sum_by_stack(log);
    uint32_t met = 0;
    zend_ulong row;
    zval *events;
    ZEND_HASH_FOREACH_NUM_KEY_VAL(stacks, row, events)
    {
        count_stack(profile, (sm_stack_id){(uint32_t)row}, Z_LVAL_P(events), totals, &met);
    }
    ZEND_HASH_FOREACH_END();
    zend_array_destroy(stacks);

    qsort(totals, profile->strings.count, sizeof *totals, compare_totals);
    for (const name_total *total = totals; total < totals + met; total++) {
        sm_slice name = sm_profile_text(profile, function_of(profile, total->first)->name);
        zval item;
        describe_frame(profile, total->first, &item);
        add_assoc_long(&item, "self", total->self);
        add_assoc_long(&item, "inclusive", total->inclusive);
        add_assoc_zval_ex(result, name.at, name.size, &item);
    }
    efree(totals);
}

/* By function: 1 if an entry has it, else 0. For efree(). */
static uint32_t *mark_functions(const sm_excimer_log *log)
{
    const sm_profile *profile = log->profile;
    uint32_t *marks = ecalloc(profile->functions.count, sizeof *marks);
    bool *is_seen = ecalloc(profile->stacks.count, sizeof *is_seen);
    for (size_t i = 0; i < log->entries.count; i++) {
        for (sm_stack_id at = log->entries.at[i].stack; at.row && !is_seen[at.row];
             at = parent_of(profile, at)) {
            is_seen[at.row] = true;
            marks[frame_of(profile, at)->function.row] = 1;
        }
    }
    efree(is_seen);
    return marks;
}

/* Lists each pair of name and file once. Returns each function's place in the list, for efree(). */
static uint32_t *list_speedscope_frames(const sm_excimer_log *log, zval *frames)
{
    const sm_profile *profile = log->profile;
    uint32_t *places = mark_functions(log);
    HashTable *seen = zend_new_array(0);
    for (uint32_t row = 1; row < profile->functions.count; row++) {
        if (!places[row])
            continue;
        const sm_function *function = &profile->functions.at[row];
        zval *place = zend_hash_index_lookup(seen, (zend_ulong)function->file.row << 32 | function->name.row);
        if (Z_TYPE_P(place) == IS_NULL) {
            ZVAL_LONG(place, zend_hash_num_elements(Z_ARRVAL_P(frames)));
            sm_slice text = sm_profile_text(profile, function->name);
            zend_string *name = zend_string_init(text.at, text.size, false);
            copy_without_spaces(ZSTR_VAL(name), text);
            zval frame;
            array_init(&frame);
            add_assoc_str(&frame, "name", name);
            add_text(&frame, "file", profile, function->file);
            add_next_index_zval(frames, &frame);
        }
        places[row] = (uint32_t)Z_LVAL_P(place);
    }
    zend_array_destroy(seen);
    return places;
}

static void list_root_first(const sm_profile *profile, sm_stack_id leaf, const uint32_t *places, zval *result)
{
    uint32_t depth = 0;
    for (sm_stack_id stack = leaf; stack.row; stack = parent_of(profile, stack))
        depth++;
    array_init_size(result, depth);
    for (uint32_t i = 0; i < depth; i++)
        add_next_index_long(result, 0);
    for (sm_stack_id stack = leaf; stack.row; stack = parent_of(profile, stack)) {
        zval *item = zend_hash_index_find(Z_ARRVAL_P(result), --depth);
        ZVAL_LONG(item, places[frame_of(profile, stack)->function.row]);
    }
}

/* Samples of one stack share one array. */
static void list_speedscope_samples(const sm_excimer_log *log, zval *frames, zval *samples, zval *weights)
{
    uint32_t *places = list_speedscope_frames(log, frames);
    HashTable *lists = zend_new_array(0);
    for (size_t i = 0; i < log->entries.count; i++) {
        const sm_excimer_entry *entry = &log->entries.at[i];
        zval *list = zend_hash_index_lookup(lists, entry->stack.row);
        if (Z_TYPE_P(list) == IS_NULL)
            list_root_first(log->profile, entry->stack, places, list);
        Z_ADDREF_P(list);
        add_next_index_zval(samples, list);
        add_next_index_long(weights, (zend_long)((uint64_t)entry->events * log->period_ns));
    }
    zend_array_destroy(lists);
    efree(places);
}

void sm_excimer_log_speedscope(const sm_excimer_log *log, zval *result)
{
    zval frames, samples, weights, shared, profile, profiles;
    array_init(&frames);
    array_init(&samples);
    array_init(&weights);
    uint64_t span_ns = 0;
    if (log->entries.count) {
        list_speedscope_samples(log, &frames, &samples, &weights);
        span_ns = log->entries.at[log->entries.count - 1].time_ns - log->entries.at[0].time_ns;
    }
    array_init(&shared);
    add_assoc_zval(&shared, "frames", &frames);

    array_init(&profile);
    add_assoc_string(&profile, "type", "sampled");
    add_assoc_string(&profile, "name", "");
    add_assoc_string(&profile, "unit", "nanoseconds");
    add_assoc_long(&profile, "startValue", 0);
    add_assoc_long(&profile, "endValue", (zend_long)span_ns);
    add_assoc_zval(&profile, "samples", &samples);
    add_assoc_zval(&profile, "weights", &weights);
    array_init(&profiles);
    add_next_index_zval(&profiles, &profile);

    array_init(result);
    add_assoc_string(result, "$schema", "https://www.speedscope.app/file-format-schema.json");
    add_assoc_string(result, "exporter", "Excimer");
    add_assoc_zval(result, "shared", &shared);
    add_assoc_zval(result, "profiles", &profiles);
}
