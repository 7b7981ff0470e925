/* The thread runs on while it is read, so a copy can be torn: its innermost call has returned, and another
 * function has taken the place of that call's caller. Such a copy is told by its shape, and read again.
 *
 * A copy is not dropped merely because the thread has moved on. That would favour long functions. */
#include "sampling/zend_walker.h"

#include <stdatomic.h>

#include "sampling/zend_stack_memo.h"

enum { ATTEMPTS = 8, REPEATS_BEFORE_INTERRUPT = 3, REPEATS_BETWEEN_INTERRUPTS = 16, FEW_FRAMES = 24 };

typedef struct level {
    sm_frame_id frame;
    sm_stack_id stack;
} level;

struct sm_zend_walker {
    sm_zend_code_cache code;
    sm_zend_frameworks frameworks;
    sm_zend_stack_memo memo;
    size_t max_calls;
    sm_zend_calls calls;
    sm_zend_call_list earlier;          /* the copy before this one */
    SM_VEC(sm_zend_position) positions; /* of `calls` */
    SM_VEC(level) path;                 /* the previous stack, root first */
    size_t depth;                       /* how much of `path` is this stack's so far */
    sm_zend_place last_place;           /* of the innermost call */
    unsigned repeats;
    bool has_read_torn, has_room;
};

sm_zend_walker *sm_zend_walker_new(sm_profile *profile, sm_zend_style style, uint32_t max_depth)
{
    sm_zend_walker *walker = calloc(1, sizeof *walker);
    if (walker) {
        walker->code = (sm_zend_code_cache){.profile = profile, .style = style};
        walker->max_calls = max_depth ? (size_t)max_depth + 1 : SIZE_MAX;
    }
    return walker;
}

void sm_zend_walker_free(sm_zend_walker *walker)
{
    if (!walker)
        return;
    sm_zend_code_cache_fini(&walker->code);
    sm_zend_frameworks_fini(&walker->frameworks);
    sm_zend_stack_memo_fini(&walker->memo);
    sm_zend_calls_fini(&walker->calls);
    SM_VEC_FINI(&walker->earlier);
    SM_VEC_FINI(&walker->positions);
    SM_VEC_FINI(&walker->path);
    free(walker);
}

void sm_zend_walker_forget(sm_zend_walker *walker)
{
    sm_zend_code_cache_clear(&walker->code);
}

size_t sm_zend_walker_size_bytes(const sm_zend_walker *walker)
{
    return sm_zend_code_cache_size_bytes(&walker->code) + sm_zend_stack_memo_size_bytes(&walker->memo);
}

/* Whether the call at `index` can have been made by the next: the caller is at an opcode that calls, and the
 * callee begins where the caller's frame ends. */
static bool fits_caller(const sm_zend_walker *walker, size_t index)
{
    const sm_zend_call_copy *callee = &walker->calls.list.at[index], *caller = callee + 1;
    const sm_zend_position *own = &walker->positions.at[index], *position = own + 1;
    const sm_zend_code *code = &position->code;
    /* A fiber begins with a built-in that has no name, on a stack of its own. */
    if (own->code.is_placeholder)
        return true;
    bool is_from_c = callee->call.info & SM_ZEND_CALL_TOP;
    if (code->is_internal || (!is_from_c && !position->is_call))
        return is_from_c;
    if (callee->call.info & SM_ZEND_CALL_ALLOCATED || caller->call.info & SM_ZEND_CALL_GENERATOR)
        return true;
    uint32_t args = caller->call.num_args;
    uint64_t slots =
        SM_ZEND_CALL_SLOTS + code->slots + (args > code->declared_args ? args - code->declared_args : 0);
    sm_address end = caller->at + slots * SM_ZEND_SLOT_BYTES;
    bool is_outermost = index + 2 == walker->calls.list.count;
    /* Calls whose arguments are being worked out lie between the two. */
    if (is_from_c || caller->call.call || code->is_magic_call || (!is_outermost && position[1].unpacks))
        return callee->at >= end;
    return callee->at == end;
}

/* How many of the outermost calls were the same in the copy before. What is seen twice is true, even if it is
 * of a shape that we do not know. */
static size_t count_confirmed(const sm_zend_walker *walker)
{
    const sm_zend_call_list *now = &walker->calls.list, *earlier = &walker->earlier;
    size_t count = 0;
    while (count < now->count && count < earlier->count) {
        const sm_zend_call_copy *a = &now->at[now->count - 1 - count],
                                *b = &earlier->at[earlier->count - 1 - count];
        if (a->at != b->at || a->call.func != b->call.func)
            break;
        count++;
        if (a->call.opline != b->call.opline)
            break;
    }
    return count;
}

static sm_status copy_calls(sm_zend_walker *walker, sm_zend_thread *thread)
{
    sm_zend_call_list spare = walker->earlier;
    walker->earlier = walker->calls.list;
    walker->calls.list = spare;
    return sm_zend_calls_copy(&walker->calls, thread, walker->max_calls,
                              walker->code.style == SM_ZEND_NATIVE);
}

/* SM_ERR_FORMAT if the copy is torn. The innermost calls come first, since they are the ones that change. */
static sm_status read_calls(sm_zend_walker *walker, sm_zend_thread *thread)
{
    const sm_zend_call_list *list = &walker->calls.list;
    size_t unconfirmed = thread->is_paused ? 0 : list->count - count_confirmed(walker);
    /* A call that is being prepared has no caller yet. */
    if (list->count && !walker->calls.is_cut && !(list->at[list->count - 1].call.info & SM_ZEND_CALL_TOP) &&
        unconfirmed == list->count)
        return SM_ERR_FORMAT;
    SM_TRY(SM_VEC_COVER(&walker->positions, list->count));
    walker->code.has_doubtful_file = false;
    for (size_t i = 0; i <= list->count; i++) {
        if (i < list->count)
            SM_TRY(sm_zend_find_position(&walker->code, thread, &list->at[i].call, &walker->positions.at[i]));
        if (i >= 2 && i - 2 < unconfirmed && !fits_caller(walker, i - 2))
            return SM_ERR_FORMAT;
    }
    return walker->code.has_doubtful_file && !thread->is_paused ? SM_ERR_FORMAT : SM_OK;
}

/* Such a built-in's result is null until it returns, and its opcode stays the stored one for a while after.
 */
static bool is_in_frameless(sm_zend_walker *walker, sm_zend_thread *thread, size_t index)
{
    const sm_zend_position *position = &walker->positions.at[index];
    sm_address type_at = walker->calls.list.at[index].at + position->result_at + SM_ZEND_SLOT_TYPE_AT;
    uint8_t type;
    return position->frameless.row &&
           sm_zend_calls_read(&walker->calls, &thread->memory, type_at, &type, sizeof type) &&
           type == SM_ZEND_IS_NULL;
}

/* An opline that has not moved for some samples is in one long opcode, or in a loop that never stores it. An
 * interrupt makes the loop do so, for the samples that follow. It also throws PHP out of compiled code, so it
 * is raised seldom (bench/php-truth: gc). */
static void refresh_line(sm_zend_walker *walker, const sm_zend_thread *thread)
{
    if (!thread->interrupt || !walker->calls.list.count)
        return;
    const sm_zend_call *leaf = &walker->calls.list.at->call;
    bool is_same = !walker->positions.at->code.is_internal && leaf->func == walker->last_place.func &&
                   leaf->opline == walker->last_place.opline;
    walker->repeats = is_same ? walker->repeats + 1 : 0;
    walker->last_place = (sm_zend_place){leaf->func, leaf->opline};
    if (walker->repeats % REPEATS_BETWEEN_INTERRUPTS == REPEATS_BEFORE_INTERRUPT)
        atomic_store((atomic_bool *)thread->interrupt, true);
}

static sm_status branch_off(sm_zend_walker *walker, size_t depth, sm_frame_id frame)
{
    level next = {.frame = frame};
    sm_stack_id parent = depth ? walker->path.at[depth - 1].stack : SM_STACK_ROOT;
    walker->path.count = depth;
    SM_TRY(sm_profile_stack(walker->code.profile, parent, frame, &next.stack));
    return SM_VEC_PUSH(&walker->path, next);
}

/* Hot. Makes the frame the next level of the path. */
static inline sm_status descend(sm_zend_walker *walker, sm_frame_id frame)
{
    if (!frame.row)
        return SM_OK;
    size_t depth = walker->depth++;
    bool is_known = depth < walker->path.count && walker->path.at[depth].frame.row == frame.row;
    return is_known ? SM_OK : branch_off(walker, depth, frame);
}

static sm_status descend_named(sm_zend_walker *walker, sm_slice name)
{
    sm_frame_id frame;
    SM_TRY(sm_profile_frame_named(walker->code.profile, name, &frame));
    return descend(walker, frame);
}

static sm_status descend_marks(sm_zend_walker *walker, const sm_zend_marks *marks, sm_address call)
{
    for (size_t i = 0; marks && i < marks->count; i++)
        SM_TRY(marks->at[i].call == call ? descend_named(walker, marks->at[i].name) : SM_OK);
    return SM_OK;
}

static sm_status descend_activities(sm_zend_walker *walker, sm_address caller)
{
    const sm_address *callers = walker->calls.activity_callers;
    if (walker->code.style != SM_ZEND_NATIVE)
        return SM_OK;
    if (callers[SM_ZEND_COMPILE] == caller + 1)
        SM_TRY(descend_named(walker, SM_SLICE("[compile]")));
    return callers[SM_ZEND_GC] == caller + 1 ? descend_named(walker, SM_SLICE("[gc]")) : SM_OK;
}

sm_status sm_zend_truncated_stack(sm_profile *profile, sm_zend_style style, sm_stack_id *stack)
{
    sm_function function = {0};
    sm_frame frame = {0};
    sm_frame_id frame_id;
    if (style == SM_ZEND_EXCIMER) {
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

static sm_status descend_truncated(sm_zend_walker *walker)
{
    sm_profile *profile = walker->code.profile;
    sm_stack_id root;
    SM_TRY(sm_zend_truncated_stack(profile, walker->code.style, &root));
    return descend(walker, profile->stacks.at[root.row].frame);
}

static sm_status descend_calls(sm_zend_walker *walker, sm_zend_thread *thread)
{
    const sm_zend_call_list *list = &walker->calls.list;
    refresh_line(walker, thread);
    if (walker->code.style == SM_ZEND_NATIVE)
        SM_TRY(sm_zend_frameworks_label(&walker->frameworks, walker->code.profile, thread, list,
                                        walker->max_calls, walker->positions.at));
    if (thread->root)
        SM_TRY(descend_named(walker, sm_slice_of(thread->root)));
    SM_TRY(walker->calls.is_cut ? descend_truncated(walker) : descend_activities(walker, 0));
    const sm_address *callers = walker->calls.activity_callers;
    bool has_more =
        (thread->marks && thread->marks->count) || callers[SM_ZEND_GC] || callers[SM_ZEND_COMPILE];
    for (size_t i = list->count; i--;) {
        const sm_zend_position *position = &walker->positions.at[i];
        SM_TRY(descend(walker, position->above));
        SM_TRY(descend(walker, position->frame));
        SM_TRY(descend(walker, position->below));
        if (is_in_frameless(walker, thread, i))
            SM_TRY(descend(walker, position->frameless));
        if (has_more) {
            SM_TRY(descend_marks(walker, thread->marks, list->at[i].at));
            SM_TRY(descend_activities(walker, list->at[i].at));
        }
    }
    return SM_OK;
}

/* A thread that walks itself does so often, and so meets hundreds of functions (bench/php-requests). */
static sm_status make_room(sm_zend_code_cache *code)
{
    enum { FUNCTIONS = 512, STACKS = 2048 };
    sm_profile *profile = code->profile;
    SM_TRY(SM_DICT_RESERVE(&code->functions, FUNCTIONS));
    SM_TRY(SM_DICT_RESERVE(&code->places, FUNCTIONS));
    SM_TRY(SM_DICT_RESERVE(&profile->functions, FUNCTIONS));
    SM_TRY(SM_DICT_RESERVE(&profile->frames, FUNCTIONS));
    return SM_DICT_RESERVE(&profile->stacks, STACKS);
}

sm_status sm_zend_walk(sm_zend_walker *walker, sm_zend_thread *thread, sm_stack_id *stack)
{
    bool is_filling =
        thread->is_paused && !walker->has_room && walker->code.profile->frames.count > FEW_FRAMES;
    walker->has_room |= is_filling;
    SM_TRY(is_filling ? make_room(&walker->code) : SM_OK);
    sm_status status = SM_ERR_FORMAT;
    uint32_t strings = walker->code.profile->strings.count;
    for (int attempt = 0; status == SM_ERR_FORMAT && attempt < ATTEMPTS; attempt++) {
        status = copy_calls(walker, thread);
        /* A copy that is the same again was not torn after all. */
        if (attempt && walker->code.profile->strings.count > strings)
            walker->has_read_torn |= status || count_confirmed(walker) < walker->earlier.count;
        if (!status && sm_zend_stack_memo_find(&walker->memo, thread, &walker->calls, stack))
            return SM_OK;
        status = status ? status : read_calls(walker, thread);
    }
    bool is_whole = !status;
    walker->has_read_torn |= !is_whole;
    walker->depth = 0;
    if (status == SM_ERR_FORMAT)
        status = walker->code.style == SM_ZEND_NATIVE ? descend_named(walker, SM_SLICE("[unreadable]"))
                                                      : descend_truncated(walker);
    else if (!status)
        status = descend_calls(walker, thread);
    SM_TRY(status);
    *stack = walker->depth ? walker->path.at[walker->depth - 1].stack : SM_STACK_ROOT;
    return is_whole ? sm_zend_stack_memo_add(&walker->memo, &walker->frameworks, *stack) : SM_OK;
}

bool sm_zend_walker_has_read_torn(const sm_zend_walker *walker)
{
    return walker->has_read_torn;
}
