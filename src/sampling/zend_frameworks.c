/* A table of the functions that run hooks and templates, and where each has the name. */
#include "sampling/zend_frameworks.h"

#include "base/secrets.h"
#include "base/tokens.h"

enum {
    MAX_NAME_BYTES = 256,
    MAX_SEEN = 4096,
    MAX_METHODS = 4096,
    MAX_OPS_BEFORE_RETURN = 8,
    /* How often a running thread's argument must be found again. */
    CONFIRMATIONS = 2
};

typedef struct framework {
    const char *function; /* with `method`, only the start of its name */
    sm_span_kind kind;
    unsigned argument;  /* which of them is the name, from 0 */
    const char *method; /* or: the method of its class that returns the name as a constant, in lower case */
    const char *after;  /* if the name holds this, only what follows counts */
} framework;

static const framework frameworks[] = {
    {"do_action", SM_SPAN_HOOK, .argument = 0},
    {"do_action_ref_array", SM_SPAN_HOOK, .argument = 0},
    {"apply_filters", SM_SPAN_HOOK, .argument = 0},
    {"apply_filters_ref_array", SM_SPAN_HOOK, .argument = 0},
    {"MediaWiki\\HookContainer\\HookContainer::run", SM_SPAN_HOOK, .argument = 0},
    {"Symfony\\Component\\EventDispatcher\\EventDispatcher::callListeners", SM_SPAN_HOOK, .argument = 1},
    {"Illuminate\\View\\Engines\\CompilerEngine::get", SM_SPAN_TEMPLATE, .argument = 0, .after = "/views/"},
    {"__TwigTemplate_", SM_SPAN_TEMPLATE, .method = "gettemplatename"},
    {"stackmill_span", SM_SPAN_OWN, .argument = 0}};

/* NULL for any other function. */
static const framework *find_row(sm_zend_frameworks *f, const sm_profile *profile, sm_function_id function)
{
    if (SM_VEC_COVER(&f->row_of_function, (size_t)function.row + 1))
        return NULL;
    uint32_t *known = &f->row_of_function.at[function.row];
    if (SM_UNLIKELY(!*known)) {
        sm_slice name = sm_profile_text(profile, profile->functions.at[function.row].name);
        const framework *row = frameworks;
        while (row < frameworks + SM_COUNT(frameworks) &&
               !(*name.at == *row->function &&
                 (row->method ? sm_slice_starts(name, row->function) : sm_slice_is(name, row->function))))
            row++;
        *known = (uint32_t)(row - frameworks) + 1;
    }
    return *known <= SM_COUNT(frameworks) ? &frameworks[*known - 1] : NULL;
}

/* Appends the row's number, and the start of the string that a zval holds. False if it holds none. */
static bool read_name(sm_memory *memory, const framework *row, sm_address zval_at, sm_buffer *out)
{
    sm_zend_value value;
    sm_zend_string header;
    if (!sm_memory_read_one(memory, zval_at, &value, sizeof value) || value.type != SM_ZEND_IS_STRING ||
        !sm_memory_read_one(memory, value.pointer, &header, sizeof header) ||
        (header.type_info & SM_ZEND_TYPE_MASK) != SM_ZEND_IS_STRING)
        return false;
    size_t size = header.len < MAX_NAME_BYTES ? header.len : MAX_NAME_BYTES;
    if (!sm_buffer_room(out, size + 1) ||
        !sm_memory_read_one(memory, value.pointer + sizeof header, out->at + out->count + 1, size))
        return false;
    out->at[out->count] = (char)(row - frameworks);
    out->count += size + 1;
    return true;
}

/* WordPress builds names such as `save_post_42`. A number in a template's name is its author's. */
static void add_without_ids(sm_buffer *out, sm_slice text, sm_span_kind kind)
{
    while (text.size) {
        sm_slice word = {text.at, 0};
        while (word.size < text.size && !strchr("_/.: ", text.at[word.size]))
            word.size++;
        bool is_id = kind == SM_SPAN_HOOK ? sm_is_id(word) : kind == SM_SPAN_TEMPLATE && sm_is_token(word);
        sm_buffer_add(out, is_id ? SM_SLICE(SM_SECRET_PLACEHOLDER) : word);
        text = sm_slice_from(text, word.size);
        sm_buffer_add(out, sm_slice_head(text, 1));
        text = sm_slice_from(text, text.size > 0);
    }
}

/* `seen` is from read_name(). */
static sm_status find_frame(sm_zend_frameworks *f, sm_profile *profile, sm_slice seen, sm_frame_id *frame)
{
    uint32_t known = sm_pool_find(&f->seen, seen);
    if (known != SM_POOL_MISSING) {
        *frame = f->frame_of_seen.at[known];
        return SM_OK;
    }
    const framework *row = &frameworks[(size_t)*seen.at];
    sm_slice text = sm_slice_from(seen, 1);
    const char *marker = row->after ? sm_slice_find(text, row->after) : NULL;
    if (marker)
        text = sm_slice_between(marker + strlen(row->after), sm_slice_end(text));
    sm_span_name_begin(&f->name, row->kind);
    add_without_ids(&f->name, text, row->kind);
    SM_TRY(f->name.status);
    SM_TRY(sm_span_names_admit(&f->names, row->kind, sm_buffer_slice(&f->name), &known));
    SM_TRY(sm_profile_frame_named(profile, f->names.names.at[known], frame));
    if (f->seen.count == MAX_SEEN)
        return SM_OK;
    SM_TRY(SM_VEC_COVER(&f->frame_of_seen, (size_t)f->seen.count + 1));
    f->frame_of_seen.at[f->seen.count] = *frame;
    return sm_pool_intern(&f->seen, seen, &known);
}

/* As zend_inline_hash_func(). */
static uint64_t hash_of_key(const char *key)
{
    uint64_t hash = 5381;
    for (; *key; key++)
        hash = hash * 33 + (uint64_t)*key;
    return hash | UINT64_C(1) << 63;
}

/* 0 if the class of that function has none. */
static sm_address find_method(sm_memory *memory, sm_address sibling, const char *name)
{
    sm_zend_function function;
    sm_zend_table table;
    sm_zend_bucket bucket;
    if (!sm_memory_read_one(memory, sibling, &function, sizeof function) || !function.scope ||
        !sm_memory_read_one(memory, function.scope + SM_ZEND_CLASS_METHODS_AT, &table, sizeof table))
        return 0;
    uint64_t hash = hash_of_key(name);
    for (uint32_t i = 0; i < table.nNumUsed && i < MAX_METHODS &&
                         sm_memory_read_one(memory, table.arData + i * sizeof bucket, &bucket, sizeof bucket);
         i++) {
        if (bucket.h == hash)
            return bucket.val.pointer;
    }
    return 0;
}

/* The zval that a function returns, if that is a constant; else 0. */
static sm_address find_constant(sm_zend_thread *thread, sm_address function)
{
    sm_zend_function common;
    sm_address at;
    sm_zend_op op;
    if (!function || !sm_memory_read_one(&thread->memory, function, &common, sizeof common) ||
        common.type != SM_ZEND_USER_FUNCTION ||
        !sm_memory_read_one(&thread->memory, function + thread->layout.opcodes, &at, sizeof at))
        return 0;
    for (int i = 0; i < MAX_OPS_BEFORE_RETURN && sm_memory_read_one(&thread->memory, at, &op, sizeof op);
         i++) {
        if (op.opcode == SM_ZEND_RETURN)
            return op.operand_types[0] == SM_ZEND_IS_CONST ? at + (sm_address)(int32_t)op.op1 : 0;
        at += sizeof op;
    }
    return 0;
}

/* A class and its constants last until the request ends. */
static sm_status label_by_class(sm_zend_frameworks *f, sm_profile *profile, sm_zend_thread *thread,
                                const framework *row, sm_address function, sm_zend_position *position)
{
    uint32_t known, count = f->methods.count;
    SM_TRY(SM_VEC_COVER(&f->frame_of_method, (size_t)count + 1));
    SM_TRY(SM_DICT_INTERN(&f->methods, &position->code.function, &known));
    size_t start = f->texts.count;
    sm_address constant =
        known == count ? find_constant(thread, find_method(&thread->memory, function, row->method)) : 0;
    if (constant && read_name(&thread->memory, row, constant, &f->texts))
        SM_TRY(find_frame(f, profile, sm_slice_from(sm_buffer_slice(&f->texts), start),
                          &f->frame_of_method.at[known]));
    position->above = f->frame_of_method.at[known];
    return SM_OK;
}

static bool holds(const sm_zend_call_list *calls, const sm_zend_call_copy *call)
{
    for (size_t i = 0; i < calls->count; i++) {
        if (calls->at[i].at == call->at)
            return calls->at[i].call.func == call->call.func;
    }
    return false;
}

/* Once a call has returned, what was its argument is any string of the application's, a password even. So a
 * name counts only if the call is seen to go on, and to have that name, in turn and several times. */
static void confirm(sm_zend_frameworks *f, sm_zend_thread *thread, const sm_zend_call_list *calls,
                    size_t limit)
{
    size_t kept = 0, count = sm_zend_calls_copy(&f->again, thread, limit, false) ? 0 : f->named.count;
    for (const sm_zend_named_call *named = f->named.at; named < f->named.at + count; named++) {
        const sm_zend_call_copy *call = &calls->at[named->index];
        sm_slice seen = {f->texts.at + named->text_at, named->size};
        f->name.count = 0;
        if (holds(&f->again.list, call) &&
            read_name(&thread->memory, &frameworks[(size_t)*seen.at], named->argument, &f->name) &&
            sm_slice_equal(sm_buffer_slice(&f->name), seen))
            f->named.at[kept++] = *named;
    }
    f->named.count = kept;
}

static sm_status read_argument(sm_zend_frameworks *f, sm_memory *memory, const framework *row,
                               const sm_zend_call_copy *call, size_t index)
{
    sm_address argument = call->at + (sm_address)(SM_ZEND_CALL_SLOTS + row->argument) * SM_ZEND_SLOT_BYTES;
    size_t start = f->texts.count;
    if (call->call.num_args > row->argument && read_name(memory, row, argument, &f->texts))
        return SM_VEC_PUSH(&f->named, (sm_zend_named_call){index, argument, start, f->texts.count - start});
    f->has_unnamed = true;
    return SM_OK;
}

sm_status sm_zend_frameworks_label(sm_zend_frameworks *f, sm_profile *profile, sm_zend_thread *thread,
                                   const sm_zend_call_list *calls, size_t limit, sm_zend_position *positions)
{
    f->named.count = f->texts.count = 0;
    f->has_unnamed = false;
    for (size_t i = 0; i < calls->count; i++) {
        const framework *row = find_row(f, profile, positions[i].code.function);
        if (!row)
            continue;
        /* A hook that nothing listens to can have any name, such as one with a cache key in it. */
        bool has_listener = i > 1 || (i && !positions->code.is_internal);
        if (row->method)
            SM_TRY(label_by_class(f, profile, thread, row, calls->at[i].call.func, &positions[i]));
        else if (has_listener || row->kind != SM_SPAN_HOOK)
            SM_TRY(read_argument(f, &thread->memory, row, &calls->at[i], i));
    }
    for (int round = 0; round < CONFIRMATIONS && f->named.count && !thread->is_paused; round++)
        confirm(f, thread, calls, limit);
    for (const sm_zend_named_call *named = f->named.at; named < f->named.at + f->named.count; named++)
        SM_TRY(find_frame(f, profile, (sm_slice){f->texts.at + named->text_at, named->size},
                          &positions[named->index].below));
    return SM_OK;
}

void sm_zend_frameworks_fini(sm_zend_frameworks *f)
{
    sm_span_names_fini(&f->names);
    sm_pool_fini(&f->seen);
    SM_VEC_FINI(&f->frame_of_seen);
    SM_DICT_FINI(&f->methods);
    SM_VEC_FINI(&f->frame_of_method);
    SM_VEC_FINI(&f->row_of_function);
    SM_VEC_FINI(&f->named);
    sm_buffer_fini(&f->texts);
    sm_buffer_fini(&f->name);
    sm_zend_calls_fini(&f->again);
}
