/* Whatever is read here may be freed meanwhile, so each part is checked for being what it should be. */
#include "sampling/zend_code.h"

#include <strings.h>

enum {
    MAX_FUNCTION_BYTES = 256,
    USUAL_STRING_BYTES = 192, /* read before the length is known */
    MAX_STRING_BYTES = 1 << 16
};
enum { NAME, FILE_NAME, CLASS_NAME };

typedef struct function_copy {
    union {
        sm_zend_function common;
        char bytes[MAX_FUNCTION_BYTES];
    };
    sm_zend_op ops[2]; /* the one before the call's opline, and that one */
    bool has_ops;
} function_copy;

static uint32_t u32_at(const function_copy *copy, size_t offset)
{
    uint32_t value;
    memcpy(&value, copy->bytes + offset, sizeof value);
    return value;
}

static sm_address address_at(const function_copy *copy, size_t offset)
{
    sm_address value;
    memcpy(&value, copy->bytes + offset, sizeof value);
    return value;
}

static bool is_user_code(const function_copy *copy)
{
    return copy->common.type == SM_ZEND_USER_FUNCTION || copy->common.type == SM_ZEND_EVAL_CODE;
}

static bool stays_in_place(const function_copy *copy)
{
    return !(copy->common.fn_flags & (SM_ZEND_ACC_CLOSURE | SM_ZEND_ACC_CALL_VIA_TRAMPOLINE)) &&
           (copy->common.function_name || !is_user_code(copy));
}

/* One system call usually reads all. A built-in is smaller than PHP code and has no opline, so it can fail.
 */
static bool copy_function(sm_zend_thread *thread, sm_zend_place place, function_copy *copy)
{
    sm_memory *memory = &thread->memory;
    size_t size = thread->layout.line_start + sizeof(uint32_t);
    sm_memory_read reads[] = {{place.func, copy->bytes, size},
                              {place.opline - sizeof *copy->ops, copy->ops, sizeof copy->ops}};
    copy->has_ops = place.opline && !thread->is_paused && sm_memory_read_all(memory, reads, SM_COUNT(reads));
    if (!copy->has_ops && !(sm_memory_read_one(memory, place.func, copy->bytes, sizeof copy->common) &&
                            (!is_user_code(copy) || sm_memory_read_all(memory, reads, 1))))
        return false;
    return is_user_code(copy) || copy->common.type == SM_ZEND_INTERNAL_FUNCTION;
}

/* Plans to read a string's header and, probably, all its text. With no string, it reads nothing. */
static sm_memory_read plan_string(const sm_memory *memory, sm_address at, sm_buffer *copy)
{
    size_t size = sm_memory_is_mapped(memory, at, 1) ? 0 : sm_memory_within_page(at, USUAL_STRING_BYTES);
    size = size > sizeof(sm_zend_string) ? size : sizeof(sm_zend_string);
    copy->count = at && sm_buffer_room(copy, USUAL_STRING_BYTES) ? size : 0;
    return (sm_memory_read){at, copy->at, copy->count};
}

static sm_status finish_string(sm_memory *memory, sm_address at, sm_buffer *copy, sm_slice *text)
{
    *text = SM_SLICE("");
    if (!copy->count)
        return copy->status;
    sm_zend_string header;
    memcpy(&header, copy->at, sizeof header);
    if ((header.type_info & SM_ZEND_TYPE_MASK) != SM_ZEND_IS_STRING || header.len > MAX_STRING_BYTES)
        return SM_ERR_FORMAT;
    size_t size = sizeof header + header.len + 1, missing = size > copy->count ? size - copy->count : 0;
    if (!sm_buffer_room(copy, missing))
        return SM_ERR_MEMORY;
    if (!sm_memory_read_one(memory, at + copy->count, copy->at + copy->count, missing) || copy->at[size - 1])
        return SM_ERR_FORMAT;
    *text = (sm_slice){copy->at + sizeof header, header.len};
    return SM_OK;
}

static bool find_text(const sm_zend_code_cache *cache, sm_address at, sm_slice *text)
{
    uint32_t row = at ? SM_DICT_FIND(&cache->texts, &at) : SM_DICT_MISSING;
    *text = row == SM_DICT_MISSING ? SM_SLICE("")
                                   : sm_profile_text(cache->profile, cache->string_of_text.at[row]);
    return !at || row != SM_DICT_MISSING;
}

static sm_status remember_text(sm_zend_code_cache *cache, sm_address at, sm_slice text)
{
    uint32_t row;
    SM_TRY(SM_VEC_COVER(&cache->string_of_text, (size_t)cache->texts.count + 1));
    SM_TRY(SM_DICT_INTERN(&cache->texts, &at, &row));
    return sm_profile_string(cache->profile, text, &cache->string_of_text.at[row]);
}

/* The addresses and the texts go by NAME, FILE_NAME and CLASS_NAME; the last address is the class's own. */
static sm_status read_texts(sm_zend_code_cache *cache, sm_memory *memory, const sm_address *at, bool stays,
                            sm_slice *texts)
{
    sm_buffer *copies = cache->copies;
    sm_address file = find_text(cache, at[FILE_NAME], &texts[FILE_NAME]) ? 0 : at[FILE_NAME];
    sm_address class = find_text(cache, at[CLASS_NAME], &texts[CLASS_NAME]) ? 0 : at[CLASS_NAME],
               class_name = 0;
    sm_memory_read reads[] = {plan_string(memory, at[NAME], &copies[NAME]),
                              plan_string(memory, file, &copies[FILE_NAME]),
                              {class + SM_ZEND_CLASS_NAME_AT, &class_name, class ? sizeof class_name : 0}};
    if (!sm_memory_read_all(memory, reads, SM_COUNT(reads)))
        return SM_ERR_FORMAT;
    SM_TRY(finish_string(memory, at[NAME], &copies[NAME], &texts[NAME]));
    if (file) {
        SM_TRY(finish_string(memory, file, &copies[FILE_NAME], &texts[FILE_NAME]));
        cache->has_doubtful_file |=
            !stays && !sm_slice_ends(texts[FILE_NAME], ".php") &&
            sm_pool_find(&cache->profile->strings, texts[FILE_NAME]) == SM_POOL_MISSING;
        SM_TRY(stays ? remember_text(cache, file, texts[FILE_NAME]) : SM_OK);
    }
    if (!class)
        return SM_OK;
    *reads = plan_string(memory, class_name, &copies[CLASS_NAME]);
    if (!sm_memory_read_all(memory, reads, 1))
        return SM_ERR_FORMAT;
    SM_TRY(finish_string(memory, class_name, &copies[CLASS_NAME], &texts[CLASS_NAME]));
    return stays ? remember_text(cache, class, texts[CLASS_NAME]) : SM_OK;
}

static sm_status name_function(sm_zend_code_cache *cache, const sm_slice *texts, bool is_closure,
                               sm_zend_code *code)
{
    sm_profile *profile = cache->profile;
    sm_buffer *name = &cache->name;
    name->count = 0;
    if (is_closure) {
        sm_buffer_printf(name, "{closure:%s(%u)}", texts[FILE_NAME].at, code->first_line);
    } else {
        /* An anonymous class's name goes on after a NUL, with a number that differs between requests. */
        sm_slice class = texts[CLASS_NAME];
        if (texts[NAME].size && class.size) {
            sm_buffer_add(name, cache->style == SM_ZEND_NATIVE ? sm_slice_of(class.at) : class);
            sm_buffer_text(name, "::");
        }
        sm_buffer_add(name, texts[texts[NAME].size ? NAME : FILE_NAME]);
    }
    SM_TRY(name->status);
    sm_function function = {.line = code->first_line};
    SM_TRY(sm_profile_string(profile, sm_buffer_slice(name), &function.name));
    SM_TRY(sm_profile_string(profile, texts[FILE_NAME], &function.file));
    if (cache->style == SM_ZEND_EXCIMER) {
        SM_TRY(sm_profile_string(profile, texts[CLASS_NAME], &function.module));
        SM_TRY(sm_profile_string(profile, texts[NAME], &function.link_name));
        function.column = is_closure;
    }
    return sm_profile_function(profile, &function, &code->function);
}

static sm_status describe_function(sm_zend_code_cache *cache, sm_zend_thread *thread,
                                   const function_copy *copy, sm_zend_code *code)
{
    const sm_zend_layout *layout = &thread->layout;
    const sm_zend_function *common = &copy->common;
    bool is_native = cache->style == SM_ZEND_NATIVE, is_closure = false;
    sm_address at[] = {[NAME] = common->function_name, [CLASS_NAME] = common->scope};
    /* The trampoline to __call lasts for one opcode. By now its name is gone, or is some other string. */
    if (common->fn_flags & SM_ZEND_ACC_CALL_VIA_TRAMPOLINE && is_user_code(copy) && !thread->is_paused)
        return SM_ERR_FORMAT;
    *code = (sm_zend_code){.is_internal = !is_user_code(copy)};
    code->is_placeholder = code->is_internal && !at[NAME];
    if (code->is_placeholder || (code->is_internal && !is_native))
        return SM_OK;
    if (!code->is_internal) {
        code->declared_args = common->num_args;
        code->slots = u32_at(copy, layout->last_var) + u32_at(copy, layout->T);
        code->first_line = u32_at(copy, layout->line_start);
        code->op_count = u32_at(copy, layout->last);
        code->opcodes = address_at(copy, layout->opcodes);
        at[FILE_NAME] = address_at(copy, layout->filename);
        /* `f(...)` makes a closure of a function that has a name of its own. */
        is_closure = common->fn_flags & SM_ZEND_ACC_CLOSURE &&
                     !(is_native && common->fn_flags & SM_ZEND_ACC_FAKE_CLOSURE);
    }
    if (is_native && (is_closure || !at[NAME]))
        at[NAME] = at[CLASS_NAME] = 0;
    sm_slice texts[SM_COUNT(at)];
    SM_TRY(read_texts(cache, &thread->memory, at, stays_in_place(copy), texts));
    if (!texts[NAME].size && !texts[FILE_NAME].size)
        return SM_ERR_FORMAT;
    code->is_magic_call = strncasecmp(texts[NAME].at, "__call", strlen("__call")) == 0;
    return name_function(cache, texts, is_closure, code);
}

/* `copy` gets what had to be read. */
static sm_status find_code(sm_zend_code_cache *cache, sm_zend_thread *thread, const sm_zend_call *call,
                           function_copy *copy, sm_zend_code *code, bool *is_cached)
{
    sm_zend_place place = {call->func, call->opline};
    uint32_t row = SM_DICT_FIND(&cache->functions, &place.func);
    *is_cached = row != SM_DICT_MISSING;
    copy->has_ops = false;
    if (*is_cached) {
        *code = cache->code_of_function.at[row];
        return SM_OK;
    }
    if (!copy_function(thread, place, copy))
        return SM_ERR_FORMAT;
    SM_TRY(describe_function(cache, thread, copy, code));
    /* A new closure at the address of a freed one is, for a moment, not yet marked as a closure. */
    if (!stays_in_place(copy) || call->info & SM_ZEND_CALL_CLOSURE)
        return SM_OK;
    SM_TRY(SM_VEC_COVER(&cache->code_of_function, (size_t)cache->functions.count + 1));
    SM_TRY(SM_DICT_INTERN(&cache->functions, &place.func, &row));
    cache->code_of_function.at[row] = *code;
    *is_cached = true;
    return SM_OK;
}

static sm_status find_frameless(sm_zend_code_cache *cache, sm_zend_thread *thread, uint32_t number,
                                sm_frame_id *frame)
{
    sm_zend_call call = {0};
    sm_address entry = thread->frameless_functions + number * sizeof call.func;
    if (!sm_memory_read_one(&thread->memory, entry, &call.func, sizeof call.func))
        return SM_ERR_FORMAT;
    function_copy copy;
    sm_zend_code code;
    SM_TRY(find_code(cache, thread, &call, &copy, &code, &(bool){0}));
    return sm_profile_frame(cache->profile, &(sm_frame){.function = code.function}, frame);
}

static sm_status describe_op(sm_zend_code_cache *cache, sm_zend_thread *thread, sm_address opline,
                             function_copy *copy, sm_zend_position *position, uint32_t *line)
{
    sm_zend_op *op = &copy->ops[1];
    size_t before = opline > position->code.opcodes;
    if (!copy->has_ops && !sm_memory_read_one(&thread->memory, opline - before * sizeof *op, op - before,
                                              (before + 1) * sizeof *op))
        return SM_ERR_FORMAT;
    /* Freed code that is being written over would give any line. */
    if (op->lineno > INT32_MAX)
        return SM_ERR_FORMAT;
    *line = op->lineno;
    position->result_at = op->result;
    position->is_call = op->opcode == SM_ZEND_DO_FCALL || op->opcode == SM_ZEND_INCLUDE_OR_EVAL ||
                        (op->opcode >= SM_ZEND_DO_ICALL && op->opcode <= SM_ZEND_DO_FCALL_BY_NAME);
    position->unpacks = before && op[-1].opcode == SM_ZEND_CHECK_UNDEF_ARGS;
    bool is_frameless = thread->frameless_functions && op->opcode >= SM_ZEND_FRAMELESS_ICALL_0 &&
                        op->opcode <= SM_ZEND_FRAMELESS_ICALL_3;
    return is_frameless ? find_frameless(cache, thread, op->extended_value, &position->frameless) : SM_OK;
}

/* `*lasts` says whether the position holds for as long as its code does, and `*stays` whether that is until
 * the request ends. */
static sm_status read_position(sm_zend_code_cache *cache, sm_zend_thread *thread, const sm_zend_call *call,
                               sm_zend_position *position, bool *lasts, bool *stays)
{
    sm_zend_place place = {call->func, call->opline};
    *position = (sm_zend_position){0};
    const sm_zend_code *code = &position->code;
    function_copy copy;
    SM_TRY(find_code(cache, thread, call, &copy, &position->code, stays));
    sm_frame frame = {.function = code->function, .line = code->first_line};
    uint64_t offset = place.opline - code->opcodes;
    bool has_op = offset < code->op_count * sizeof(sm_zend_op) && offset % sizeof(sm_zend_op) == 0;
    if (has_op)
        SM_TRY(describe_op(cache, thread, place.opline, &copy, position, &frame.line));
    *lasts = has_op || (code->is_internal && !place.opline);
    return sm_profile_frame(cache->profile, &frame, &position->frame);
}

/* False for code that stays in place, and for a trampoline, whose name changes with each call. */
static bool find_loose_place(sm_zend_code_cache *cache, sm_zend_thread *thread, const sm_zend_call *call,
                             sm_zend_loose_place *place)
{
    sm_zend_function common;
    if (!thread->code_epoch || !sm_memory_read_one(&thread->memory, call->func, &common, sizeof common) ||
        common.type == SM_ZEND_INTERNAL_FUNCTION || common.fn_flags & SM_ZEND_ACC_CALL_VIA_TRAMPOLINE ||
        (common.function_name && !(common.fn_flags & SM_ZEND_ACC_CLOSURE)))
        return false;
    if (cache->code_epoch != thread->code_epoch && cache->loose_places.count)
        SM_DICT_CLEAR(&cache->loose_places);
    cache->code_epoch = thread->code_epoch;
    *place = (sm_zend_loose_place){0, call->opline, common.function_name, common.scope};
    return sm_memory_read_one(&thread->memory, call->func + thread->layout.opcodes, &place->opcodes,
                              sizeof place->opcodes);
}

#define REMEMBER(places, positions, place, position)                  \
    do {                                                              \
        uint32_t row_;                                                \
        SM_TRY(SM_VEC_COVER(positions, (size_t)(places)->count + 1)); \
        SM_TRY(SM_DICT_INTERN(places, place, &row_));                 \
        (positions)->at[row_] = *(position);                          \
    } while (0)

sm_status sm_zend_find_new_position(sm_zend_code_cache *cache, sm_zend_thread *thread,
                                    const sm_zend_call *call, sm_zend_position *position)
{
    sm_zend_loose_place loose;
    bool is_loose = find_loose_place(cache, thread, call, &loose), lasts, stays;
    uint32_t row = is_loose ? SM_DICT_FIND(&cache->loose_places, &loose) : SM_DICT_MISSING;
    if (row != SM_DICT_MISSING) {
        *position = cache->position_of_loose_place.at[row];
        return SM_OK;
    }
    SM_TRY(read_position(cache, thread, call, position, &lasts, &stays));
    if (lasts && stays)
        REMEMBER(&cache->places, &cache->position_of_place, (&(sm_zend_place){call->func, call->opline}),
                 position);
    else if (lasts && is_loose)
        REMEMBER(&cache->loose_places, &cache->position_of_loose_place, &loose, position);
    return SM_OK;
}

void sm_zend_code_cache_clear(sm_zend_code_cache *cache)
{
    SM_DICT_CLEAR(&cache->functions);
    SM_DICT_CLEAR(&cache->places);
    SM_DICT_CLEAR(&cache->loose_places);
    SM_DICT_CLEAR(&cache->texts);
}

void sm_zend_code_cache_fini(sm_zend_code_cache *cache)
{
    SM_DICT_FINI(&cache->functions);
    SM_VEC_FINI(&cache->code_of_function);
    SM_DICT_FINI(&cache->texts);
    SM_VEC_FINI(&cache->string_of_text);
    SM_DICT_FINI(&cache->places);
    SM_VEC_FINI(&cache->position_of_place);
    SM_DICT_FINI(&cache->loose_places);
    SM_VEC_FINI(&cache->position_of_loose_place);
    for (size_t i = 0; i < SM_COUNT(cache->copies); i++)
        sm_buffer_fini(&cache->copies[i]);
    sm_buffer_fini(&cache->name);
}

size_t sm_zend_code_cache_size_bytes(const sm_zend_code_cache *cache)
{
    return SM_DICT_BYTES(&cache->functions) + cache->code_of_function.count * sizeof(sm_zend_code) +
           SM_DICT_BYTES(&cache->places) + cache->position_of_place.count * sizeof(sm_zend_position);
}
