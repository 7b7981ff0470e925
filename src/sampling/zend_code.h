/* Reads PHP's functions and opcodes, and names them in a profile.
 *
 * Functions are named `func`, `Class::method`, `{closure:/file.php(12)}`, or by their path for a file's
 * top-level code. */
#ifndef SM_SAMPLING_ZEND_CODE_H
#define SM_SAMPLING_ZEND_CODE_H

#include "base/buffer.h"
#include "model/profile.h"
#include "sampling/zend_thread.h"

typedef enum sm_zend_style {
    /* Built-ins are frames, without a file. The root of a cut stack is `[truncated]`. */
    SM_ZEND_NATIVE,
    /* Built-ins and activities are left out, and the root of a cut stack is `excimer_truncated`. A function's
     * `module` is its class, its `link_name` is PHP's name for it, and its `column` is 1 if it is a closure.
     */
    SM_ZEND_EXCIMER
} sm_zend_style;

typedef struct sm_zend_code {
    sm_function_id function; /* none if the style does not show it */
    bool is_internal;
    bool is_placeholder; /* a built-in without a name */
    bool is_magic_call;  /* __call or __callStatic, which takes over the frame of the call that it answers */
    uint32_t declared_args, slots; /* `slots` are for variables and temporaries */
    uint32_t first_line, op_count;
    sm_address opcodes;
} sm_zend_code;

/* Where a call has got to. */
typedef struct sm_zend_position {
    sm_zend_code code;
    sm_frame_id frame;        /* with the line; none if it is not shown */
    sm_frame_id frameless;    /* the built-in that this opcode calls without a frame, if any */
    sm_frame_id above, below; /* around `frame`, if any: the template or the hook that it runs */
    uint32_t result_at;       /* of the opcode's result, in bytes from the start of the call */
    bool is_call;             /* the opcode starts a call with a frame */
    bool unpacks;             /* and that frame may have grown for `...$arguments` */
} sm_zend_position;

typedef struct sm_zend_place {
    sm_address func, opline;
} sm_zend_place;

/* A place in code that can be freed. A closure has a copy of its function, but shares the opcodes. */
typedef struct sm_zend_loose_place {
    sm_address opcodes, opline, function_name, scope;
} sm_zend_loose_place;

/* Zero it, and fill in the first two fields. */
typedef struct sm_zend_code_cache {
    sm_profile *profile;
    sm_zend_style style;

    /* Named functions and their opcodes, which stay where they are until the request ends. Closures and
     * top-level code are freed and their addresses used again, so they are read each time, unless
     * the thread has a `code_epoch`. */
    SM_DICT(sm_address) functions;
    SM_VEC(sm_zend_code) code_of_function;
    SM_DICT(sm_zend_place) places;
    SM_VEC(sm_zend_position) position_of_place;
    uint64_t code_epoch;
    SM_DICT(sm_zend_loose_place) loose_places;
    SM_VEC(sm_zend_position) position_of_loose_place;
    SM_DICT(sm_address) texts; /* the names of those functions' files, and their classes */
    SM_VEC(sm_string_id) string_of_text;
    /* Set when code that can be freed gives a new file name that is not plainly one. If the name was freed
     * too, that is now any string of the application's. */
    bool has_doubtful_file;
    sm_buffer copies[3], name; /* scratch */
} sm_zend_code_cache;

/* For sm_zend_find_position(). */
sm_status sm_zend_find_new_position(sm_zend_code_cache *cache, sm_zend_thread *thread,
                                    const sm_zend_call *call, sm_zend_position *position);

/* SM_ERR_FORMAT if there is no function at that address, as when it has just been freed. An opline that is
 * not one of the function's stands for its start: a call that has only begun has not stored one. */
static inline sm_status sm_zend_find_position(sm_zend_code_cache *cache, sm_zend_thread *thread,
                                              const sm_zend_call *call, sm_zend_position *position)
{
    uint32_t row = SM_DICT_FIND(&cache->places, (&(sm_zend_place){call->func, call->opline}));
    if (row == SM_DICT_MISSING)
        return sm_zend_find_new_position(cache, thread, call, position);
    *position = cache->position_of_place.at[row];
    return SM_OK;
}

void sm_zend_code_cache_clear(sm_zend_code_cache *cache);
void sm_zend_code_cache_fini(sm_zend_code_cache *cache);
size_t sm_zend_code_cache_size_bytes(const sm_zend_code_cache *cache);

#endif
