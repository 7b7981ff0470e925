/* Memory for yajl, which does not check its allocations. One that fails jumps out of yajl instead of
 * returning, and the blocks are listed here so that they can be freed in whatever state that leaves it. */
#ifndef SM_CODEC_JSON_HEAP_H
#define SM_CODEC_JSON_HEAP_H

#include <setjmp.h>
#include <yajl/yajl_common.h>

/* A parser holds at most seven blocks, and a message one more. */
enum { SM_JSON_HEAP_BLOCKS = 16 };

/* A zeroed heap is empty. Set `escape` before each call of yajl that can allocate. */
typedef struct sm_json_heap {
    jmp_buf escape;
    void *blocks[SM_JSON_HEAP_BLOCKS];
} sm_json_heap;

yajl_alloc_funcs sm_json_heap_functions(sm_json_heap *heap);
/* Takes the place of yajl_free(). */
void sm_json_heap_fini(sm_json_heap *heap);

#endif
