/* Walks PHP's call frames into a profile's stacks.
 *
 * Two caches keep text out of the usual sample: the part that it shares with the previous stack costs one
 * comparison for each frame, and a function's name is built only the first time that it is seen. */
#include "capture.h"

#include <Zend/zend_generators.h>

#include "base/buffer.h"
#include "builtin.h"

static sm_slice text_of(const zend_string *string)
{
    return string ? (sm_slice){ZSTR_VAL(string), ZSTR_LEN(string)} : SM_SLICE("");
}

static inline sm_code_key key_of(const sm_capture *capture, const zend_function *function)
{
    const zend_class_entry *class = function->common.scope;
    sm_code_key key = {.name = function->common.function_name, .class_name = class ? class->name : NULL};
    if (ZEND_USER_CODE(function->type)) {
        /* `f(...)` makes a closure of a function that has a name of its own. */
        uint32_t flags = function->common.fn_flags;
        bool has_name = flags & ZEND_ACC_FAKE_CLOSURE && capture->style == SM_CAPTURE_NATIVE;
        key.file = function->op_array.filename;
        key.line = function->op_array.line_start;
        key.is_closure = flags & ZEND_ACC_CLOSURE && !has_name;
    }
    return key;
}

static void add_name(sm_buffer *name, const sm_code_key *code, sm_capture_style style)
{
    if (code->is_closure) {
        sm_buffer_printf(name, "{closure:%s(%u)}", text_of(code->file).at, code->line);
        return;
    }
    if (code->name && code->class_name) {
        /* An anonymous class's name goes on after a NUL, with a number that differs between requests. */
        sm_slice class = text_of(code->class_name);
        sm_buffer_add(name, style == SM_CAPTURE_NATIVE ? sm_slice_of(class.at) : class);
        sm_buffer_text(name, "::");
    }
    sm_buffer_add(name, text_of(code->name ? code->name : code->file));
}

static sm_status intern_text(sm_capture *capture, sm_slice text, sm_string_id *id)
{
    size_t known = capture->profile->strings.count;
    SM_TRY(sm_profile_string(capture->profile, text, id));
    capture->text_bytes += id->row >= known ? text.size + 1 : 0;
    return SM_OK;
}

static sm_status intern_function(sm_capture *capture, const sm_code_key *code, sm_function_id *id)
{
    sm_function function = {.line = code->line};
    sm_buffer name = {0};
    add_name(&name, code, capture->style);
    sm_status status =
        name.status ? name.status : intern_text(capture, sm_buffer_slice(&name), &function.name);
    sm_buffer_fini(&name);
    SM_TRY(status);
    SM_TRY(intern_text(capture, text_of(code->file), &function.file));
    if (capture->style == SM_CAPTURE_EXCIMER) {
        SM_TRY(intern_text(capture, text_of(code->class_name), &function.module));
        SM_TRY(intern_text(capture, text_of(code->name), &function.link_name));
        function.column = code->is_closure;
    }
    return sm_profile_function(capture->profile, &function, id);
}

static void hold(zend_string *string)
{
    if (string)
        zend_string_addref(string);
}

static void release(zend_string *string)
{
    if (string)
        zend_string_release(string);
}

static sm_status find_function(sm_capture *capture, const sm_code_key *code, sm_function_id *id)
{
    uint32_t row = SM_DICT_FIND(&capture->codes, code);
    if (row != SM_DICT_MISSING) {
        *id = capture->function_of_code.at[row];
        return SM_OK;
    }
    SM_TRY(intern_function(capture, code, id));
    SM_TRY(SM_VEC_COVER(&capture->function_of_code, (size_t)capture->codes.count + 1));
    SM_TRY(SM_DICT_INTERN(&capture->codes, code, &row));
    capture->function_of_code.at[row] = *id;
    hold(code->name);
    hold(code->class_name);
    hold(code->file);
    return SM_OK;
}

/* Replaces the path from `depth` on with one new level. */
static sm_status branch(sm_capture *capture, size_t depth, sm_code_key code, uint32_t line)
{
    sm_capture_level level = {.code = code, .line = line};
    sm_frame frame = {.line = line};
    sm_frame_id frame_id;
    SM_TRY(find_function(capture, &code, &frame.function));
    SM_TRY(sm_profile_frame(capture->profile, &frame, &frame_id));
    sm_stack_id parent = depth ? capture->path.at[depth - 1].stack : capture->path_root;
    SM_TRY(sm_profile_stack(capture->profile, parent, frame_id, &level.stack));
    capture->path.count = depth;
    return SM_VEC_PUSH(&capture->path, level);
}

/* Hot. Makes the path's level at `depth` this function and line. */
static inline sm_status step(sm_capture *capture, size_t depth, const zend_function *function, uint32_t line)
{
    sm_code_key code = key_of(capture, function);
    if (depth < capture->path.count) {
        const sm_capture_level *old = &capture->path.at[depth];
        if (old->line == line && old->code.name == code.name && old->code.class_name == code.class_name &&
            old->code.file == code.file && old->code.line == code.line &&
            old->code.is_closure == code.is_closure)
            return SM_OK;
    }
    return branch(capture, depth, code, line);
}

static inline uint32_t line_of(const zend_execute_data *call)
{
    if (!ZEND_USER_CODE(call->func->type))
        return 0;
    return sm_call_has_opline(call) ? call->opline->lineno : call->func->op_array.line_start;
}

/* One placeholder frame stands for all the generators that wait in `yield from`. */
static sm_status list_delegators(sm_capture *capture, const zend_execute_data *placeholder)
{
    if (Z_TYPE(placeholder->This) != IS_OBJECT || Z_OBJCE(placeholder->This) != zend_ce_generator)
        return SM_OK;
    size_t low = capture->calls.count;
    const zend_generator *generator = (const zend_generator *)Z_OBJ(placeholder->This);
    for (; generator->node.parent && generator->execute_data; generator = generator->node.parent)
        SM_TRY(SM_VEC_PUSH(&capture->calls, generator->execute_data));
    for (size_t high = capture->calls.count; low + 1 < high; low++, high--) {
        const zend_execute_data *outer = capture->calls.at[low];
        capture->calls.at[low] = capture->calls.at[high - 1];
        capture->calls.at[high - 1] = outer;
    }
    return SM_OK;
}

/* Lists the frames to show, from `call` outwards. Hidden frames use up depth too, as in Excimer. */
static sm_status list_calls(sm_capture *capture, const zend_execute_data *call, bool *is_cut)
{
    bool is_native = capture->style == SM_CAPTURE_NATIVE;
    size_t left = capture->max_depth ? (size_t)capture->max_depth + 1 : SIZE_MAX;
    capture->calls.count = 0;
    for (; call && left; call = call->prev_execute_data, left--) {
        const zend_function *function = call->func;
        if (!function && is_native)
            SM_TRY(list_delegators(capture, call));
        else if (function &&
                 (ZEND_USER_CODE(function->type) || (is_native && function->common.function_name)))
            SM_TRY(SM_VEC_PUSH(&capture->calls, call));
    }
    *is_cut = call != NULL;
    return SM_OK;
}

sm_status sm_capture_truncated(sm_capture *capture, sm_stack_id *stack)
{
    sm_profile *profile = capture->profile;
    sm_function function = {0};
    sm_frame frame = {0};
    sm_frame_id frame_id;
    if (capture->style == SM_CAPTURE_EXCIMER) {
        SM_TRY(sm_profile_string(profile, SM_SLICE("excimer_truncated"), &function.name));
        SM_TRY(sm_profile_string(profile, SM_SLICE("excimer fake file"), &function.file));
        function.link_name = function.name;
        frame.line = 1;
    } else {
        SM_TRY(sm_profile_string(profile, SM_SLICE("[truncated]"), &function.name));
    }
    SM_TRY(sm_profile_function(profile, &function, &frame.function));
    SM_TRY(sm_profile_frame(profile, &frame, &frame_id));
    return sm_profile_stack(profile, SM_STACK_ROOT, frame_id, stack);
}

static sm_status set_root(sm_capture *capture, bool is_cut)
{
    if (is_cut == (capture->path_root.row != 0))
        return SM_OK;
    capture->path.count = 0;
    capture->path_root = SM_STACK_ROOT;
    return is_cut ? sm_capture_truncated(capture, &capture->path_root) : SM_OK;
}

sm_status sm_capture_stack(sm_capture *capture, const sm_tick *tick, sm_stack_id *stack)
{
    /* The VM notices a tick a little late, when another call may be running. */
    const zend_execute_data *leaf = EG(current_execute_data);
    const zend_function *builtin = NULL;
    if (tick && capture->style == SM_CAPTURE_NATIVE && leaf && leaf->func && tick->running != leaf) {
        if (tick->running && tick->running == leaf->prev_execute_data)
            leaf = leaf->prev_execute_data;
        else if (ZEND_USER_CODE(leaf->func->type))
            builtin = sm_builtin_just_called(leaf);
    }

    bool is_cut;
    SM_TRY(list_calls(capture, leaf, &is_cut));
    SM_TRY(set_root(capture, is_cut));
    size_t depth = 0;
    for (size_t i = capture->calls.count; i--;) {
        const zend_execute_data *call = capture->calls.at[i];
        SM_TRY(step(capture, depth++, call->func, builtin && !i ? call->opline[-1].lineno : line_of(call)));
    }
    if (builtin)
        SM_TRY(step(capture, depth++, builtin, 0));
    *stack = depth ? capture->path.at[depth - 1].stack : capture->path_root;
    return SM_OK;
}

void sm_capture_fini(sm_capture *capture)
{
    for (uint32_t row = 0; row < capture->codes.count; row++) {
        release(capture->codes.at[row].name);
        release(capture->codes.at[row].class_name);
        release(capture->codes.at[row].file);
    }
    SM_DICT_FINI(&capture->codes);
    SM_VEC_FINI(&capture->function_of_code);
    SM_VEC_FINI(&capture->calls);
    SM_VEC_FINI(&capture->path);
    capture->path_root = SM_STACK_ROOT;
    capture->text_bytes = 0;
}

/* A row, and the two or more slots of its index. */
#define DICT_BYTES(dict) ((size_t)(dict).index.capacity * (sizeof *(dict).at + 2 * sizeof(uint32_t)))

size_t sm_capture_size_bytes(const sm_capture *capture)
{
    const sm_profile *profile = capture->profile;
    return capture->text_bytes + profile->strings.count * 2 * sizeof(sm_slice) + DICT_BYTES(capture->codes) +
           DICT_BYTES(profile->functions) + DICT_BYTES(profile->frames) + DICT_BYTES(profile->stacks) +
           capture->path.capacity * sizeof *capture->path.at;
}
