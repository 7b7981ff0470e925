/* Frames, stacks and labels from what a file says. Detail that the options do not keep is dropped here. */
#ifndef SM_READ_SINK_FRAMES_H
#define SM_READ_SINK_FRAMES_H

#include "read/sink.h"

/* What is not known is zeroed. */
typedef struct sm_frame_text {
    sm_slice name, file, module;
    uint32_t start_line; /* of the function */
    uint32_t line;       /* that was running, in `file` */
    uint64_t address;
    bool is_inlined;
} sm_frame_text;

/* Code without a name is called after its module, as in "[libc.so]", or else "[unknown]". */
sm_status sm_sink_frame(sm_sink *sink, const sm_frame_text *text, sm_frame_id *id);
/* The same from interned strings. The function of `frame` is ignored. */
sm_status sm_sink_frame_in(sm_sink *sink, sm_function function, sm_frame frame, sm_frame_id *id);

/* A stack is built by pushing its frames and then taking it. */
static inline sm_status sm_sink_push(sm_sink *sink, sm_frame_id frame)
{
    SM_TRY(sm_sink_check_depth(sink, sink->frames.count + 1));
    return SM_VEC_PUSH(&sink->frames, frame.row);
}

sm_status sm_sink_push_text(sm_sink *sink, const sm_frame_text *text);

/* For a frame that is one piece of text. Each distinct text is parsed only once, so `parse` must always be
 * the same. If that fails, it pushes nothing and gives SM_ERR_FORMAT, without a message. */
sm_status sm_sink_push_parsed(sm_sink *sink, sm_slice text,
                              bool (*parse)(sm_slice text, sm_frame_text *frame));

typedef enum sm_frame_order { SM_ROOT_FIRST, SM_LEAF_FIRST } sm_frame_order;

sm_status sm_sink_take_stack(sm_sink *sink, sm_frame_order order, sm_stack_id *stack);

/* For a reader that knows its repeated stacks by itself: the very next sample must use this one, and later
 * ones may. A shard then keeps no tree of its own. `frames` are rows, outermost first. */
sm_status sm_sink_new_stack(sm_sink *sink, const uint32_t *frames, size_t count, sm_stack_id *stack);

/* A label that is left out if its text is empty and its number is SM_NULL. */
typedef struct sm_label_text {
    const char *key;
    sm_slice text;
    int64_t number;
} sm_label_text;

#define SM_TEXT_LABEL(key, text) ((sm_label_text){key, text, SM_NULL})
#define SM_NUMBER_LABEL(key, number) ((sm_label_text){key, {"", 0}, number})

/* SM_SINK_LABELS(sink, &id, SM_NUMBER_LABEL("pid", pid), ...). The set is empty unless labels are wanted. */
#define SM_SINK_LABELS(sink, id, ...) \
    sm_sink_labels(sink, (sm_label_text[]){__VA_ARGS__}, SM_COUNT(((sm_label_text[]){__VA_ARGS__})), id)
sm_status sm_sink_labels(sm_sink *sink, const sm_label_text *labels, size_t count, sm_labels_id *id);

#endif
