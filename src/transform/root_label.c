/* Root frames from labels. */
#include "transform/root_label.h"

#include "model/labels.h"
#include "model/rewrite.h"
#include "model/secrets.h"

/* An old stack under a root frame. */
typedef struct placement {
    sm_stack_id stack;
    sm_string_id value;
} placement;

typedef struct rooting {
    sm_rewrite rewrite;
    sm_profile *profile;
    sm_slice key;
    sm_buffer text;
    sm_u32_vec path_of_run; /* if the key stands for the input */
    SM_DICT(placement) placements;
    sm_u32_vec placed; /* by placement: the new stack, or 0 */
    sm_u32_vec pending;
} rooting;

static bool is_main(const rooting *r, sm_frame_id frame)
{
    return !r->profile->frames.at[frame.row].level.row &&
           sm_slice_is(sm_profile_frame_name(r->profile, frame), "main()");
}

static sm_status find_value(rooting *r, sm_sum_key key, sm_string_id *value)
{
    if (key.run < r->path_of_run.count) {
        value->row = r->path_of_run.at[key.run];
        return SM_OK;
    }
    /* A frame's name would carry a URL into every export. */
    const sm_label *label = sm_profile_find_label(r->profile, key.labels, r->key);
    r->text.count = 0;
    if (label && label->text.row)
        sm_add_label_without_secrets(&r->text, r->key, sm_profile_text(r->profile, label->text));
    else
        sm_label_print(&r->text, r->profile, label);
    SM_TRY(r->text.status);
    return sm_profile_string(r->profile, r->text.count ? sm_buffer_slice(&r->text) : SM_SLICE("(none)"),
                             value);
}

static sm_status label_frame(rooting *r, sm_string_id value, bool under_main, sm_frame_id *frame)
{
    r->text.count = 0;
    sm_buffer_text(&r->text, under_main ? "__script::" : "");
    sm_buffer_add(&r->text, sm_profile_text(r->profile, value));
    SM_TRY(r->text.status);
    return sm_profile_frame_named(r->profile, sm_buffer_slice(&r->text), frame);
}

static sm_status extend(rooting *r, sm_string_id value, sm_frame_id frame, sm_stack_id *stack)
{
    if (stack->row)
        return sm_profile_stack(r->profile, *stack, frame, stack);
    sm_frame_id label;
    bool under_main = is_main(r, frame);
    SM_TRY(label_frame(r, value, under_main, &label));
    if (!frame.row)
        return sm_profile_stack(r->profile, SM_STACK_ROOT, label, stack);
    return sm_profile_pair(r->profile, under_main ? frame : label, under_main ? label : frame, stack);
}

static sm_status place_stack(rooting *r, sm_string_id value, sm_stack_id *stack)
{
    placement p = {*stack, value};
    uint32_t row;
    stack->row = 0;
    do {
        SM_TRY(SM_DICT_INTERN(&r->placements, &p, &row));
        SM_TRY(SM_VEC_COVER(&r->placed, (size_t)row + 1));
        stack->row = r->placed.at[row];
        if (!stack->row)
            SM_TRY(SM_VEC_PUSH(&r->pending, row));
        p.stack = r->profile->stacks.at[p.stack.row].parent;
    } while (!stack->row && p.stack.row);
    while (r->pending.count) {
        row = r->pending.at[--r->pending.count];
        SM_TRY(extend(r, value, sm_profile_leaf(r->profile, r->placements.at[row].stack), stack));
        r->placed.at[row] = stack->row;
    }
    return SM_OK;
}

static sm_status carry_to(rooting *r, sm_part from, uint32_t row, sm_part to, sm_frame_id caller,
                          sm_frame_id callee, unsigned carry)
{
    sm_sum_key key = r->rewrite.old[from].keys.at[row];
    SM_TRY(sm_profile_pair(r->profile, caller, callee, &key.stack));
    return sm_rewrite_carry(&r->rewrite, from, row, to, key, carry);
}

/* The label's frame takes over main()'s self cost and its callees. */
static sm_status place_graph_row(rooting *r, sm_part part, uint32_t row, sm_string_id value)
{
    const sm_frame_id none = {0};
    sm_stack_id stack = r->rewrite.old[part].keys.at[row].stack;
    sm_frame_id caller = sm_profile_caller(r->profile, stack), callee = sm_profile_leaf(r->profile, stack),
                label;
    bool under_main = is_main(r, caller.row ? caller : callee);
    if (!under_main && (caller.row || part == SM_PART_COSTS))
        return carry_to(r, part, row, part, caller, callee, SM_CARRY_ALL);
    SM_TRY(label_frame(r, value, under_main, &label));
    if (caller.row)
        return carry_to(r, part, row, part, label, callee, SM_CARRY_ALL);
    if (part == SM_PART_COSTS) {
        SM_TRY(carry_to(r, part, row, part, none, callee, SM_CARRY_CALLS));
        return carry_to(r, part, row, part, none, label, SM_CARRY_ALL);
    }
    SM_TRY(carry_to(r, part, row, part, none, under_main ? callee : label,
                    under_main ? SM_CARRY_ALL : SM_CARRY_COSTS));
    return carry_to(r, part, row, part, under_main ? callee : label, under_main ? label : callee,
                    SM_CARRY_ALL);
}

static sm_status place_rows(rooting *r)
{
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        for (uint32_t row = 0; row < r->rewrite.old[part].keys.count; row++) {
            sm_sum_key key = r->rewrite.old[part].keys.at[row];
            sm_string_id value;
            SM_TRY(find_value(r, key, &value));
            if (part != SM_PART_SAMPLES) {
                SM_TRY(place_graph_row(r, part, row, value));
                continue;
            }
            SM_TRY(place_stack(r, value, &key.stack));
            SM_TRY(sm_rewrite_carry(&r->rewrite, part, row, part, key, SM_CARRY_ALL));
        }
    }
    return SM_OK;
}

static sm_status check_key(rooting *r, sm_error *error)
{
    sm_status status = sm_labels_require(r->profile, r->key, error);
    if (!status || !sm_slice_is(r->key, "source"))
        return status;
    SM_TRY(SM_VEC_PUSH(&r->path_of_run, 0));
    for (size_t i = 0; i < r->profile->sources.count; i++) {
        for (uint32_t run = 0; run < r->profile->sources.at[i].runs; run++)
            SM_TRY(SM_VEC_PUSH(&r->path_of_run, r->profile->sources.at[i].path.row));
    }
    return SM_OK;
}

sm_status sm_profile_root_label(sm_profile *profile, sm_slice key, sm_error *error)
{
    rooting r = {.profile = profile, .key = key};
    sm_status status = check_key(&r, error);
    if (!status) {
        sm_rewrite_init(&r.rewrite, profile);
        status = place_rows(&r);
    }
    sm_rewrite_fini(&r.rewrite);
    sm_buffer_fini(&r.text);
    SM_VEC_FINI(&r.path_of_run);
    SM_DICT_FINI(&r.placements);
    SM_VEC_FINI(&r.placed);
    SM_VEC_FINI(&r.pending);
    return status;
}
